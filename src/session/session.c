// SPDX-License-Identifier: BSD-2-Clause
/* The public face of a session: a collector, and for a profile a recorder behind it. */
#include "session/session.h"

#include <poll.h>

#include "base/clock.h"
#include "session/encoded_profile.h"
#include "session/memory_budget.h"
#include "session/options.h"
#include "session/view.h"
#include "symbols/symbol_cache.h"

struct cacheblame_session {
	struct collector *collector;
	struct recorder *recorder;   /* NULL unless a profile was asked for */
	struct memory_budget memory; /* of the recorder */
	struct recording recording;
	struct warnings callers_warnings; /* for the profile */
	enum cacheblame_by by;
	struct range unmask_code;
	struct symbol_cache *symbols; /* of the profiles that share its counters; or NULL */
};

const char *cacheblame_version(void)
{
	return CACHEBLAME_VERSION;
}

static int find_unmask_code(struct cacheblame_session *session,
			    const struct cacheblame_session *owner, struct cacheblame_error *err)
{
	CLEANUP(kernel_free) struct kernel kernel;
	struct range *code = &session->unmask_code;

	kernel_init(&kernel, "");
	*code = owner && owner->unmask_code.end
			? owner->unmask_code
			: kernel_function_range(&kernel, "finish_task_switch");
	return collector_set_unmask_code(session->collector, code->start, code->end)
		       ? fail_no_memory(err)
		       : 0;
}

int cacheblame_session_open(const struct cacheblame_session_opts *theirs,
			    struct cacheblame_session **opened, struct cacheblame_error *err)
{
	CLEANUP(cacheblame_session_closep) struct cacheblame_session *session = NULL;
	struct cacheblame_session_opts opts;
	int ret = options_import(&opts, theirs, err);

	*opened = NULL;
	if (ret)
		return ret;
	session = calloc(1, sizeof(*session));
	if (!session)
		return fail_no_memory(err);
	session->by = opts.by;
	ret = collector_open(&opts,
			     opts.share_counters_with ? opts.share_counters_with->collector : NULL,
			     &session->collector, err);
	if (!ret && collector_needs_unmask_code(session->collector))
		ret = find_unmask_code(session, opts.share_counters_with, err);
	if (!ret && opts.profile) {
		options_describe(&opts, &session->recording);
		session->recording.unwind = collector_unwinder(session->collector);
		ret = recorder_open(session->collector, &opts, &session->recorder, err);
		session->memory =
			(struct memory_budget){ session->recorder, session->collector,
						opts.max_memory ?: DEFAULT_MAX_MEMORY,
						.whole_process =
							opts.flags & CACHEBLAME_BILL_PROCESS };
	}
	if (!ret)
		*opened = take(session);
	return ret;
}

void cacheblame_session_close(struct cacheblame_session *session)
{
	if (!session)
		return;
	collector_free(session->collector);
	recorder_free(session->recorder);
	memory_budget_free(&session->memory);
	warnings_free(&session->callers_warnings);
	symbol_cache_free(session->symbols);
	free(session);
}

int session_prepare_profiles(const struct cacheblame_session_opts *opts,
			     struct cacheblame_error *err)
{
	struct cacheblame_session *owner = opts->share_counters_with, *trial;
	int ret;

	if (collector_keep_programs(owner->collector))
		return fail_no_memory(err);
	ret = symbol_cache_open(&owner->symbols, err) ?: cacheblame_session_open(opts, &trial, err);
	if (ret)
		return ret;
	cacheblame_session_close(trial);
	/* Now that it lists the trial's programs too. */
	symbol_cache_read_kernel(owner->symbols);
	return 0;
}

struct symbol_cache *session_symbol_cache(const struct cacheblame_session *session)
{
	return session ? session->symbols : NULL;
}

void session_set_budget_share(struct cacheblame_session *session, double share)
{
	collector_set_budget_share(session->collector, share);
}

struct cost session_cost(const struct cacheblame_session *session)
{
	struct self_stats stats;

	collector_read_stats(session->collector, &stats);
	return stats.cost;
}

int cacheblame_session_start(struct cacheblame_session *session, struct cacheblame_error *err)
{
	BILL_CALL(session->collector);

	return collector_start(session->collector, err);
}

/* Mappings come first, since the files of a process that lives for a moment must be opened now. */
static int update_mappings(struct cacheblame_session *session, struct cacheblame_error *err)
{
	int ret = session->recorder ? recorder_update(session->recorder) : 0;

	return ret ? fail_errno(err, ret, "cannot follow the processes' mappings") : 0;
}

static int review_memory(struct cacheblame_session *session, struct cacheblame_error *err)
{
	return session->recorder ? memory_budget_review(&session->memory, false, err) : 0;
}

int cacheblame_session_stop(struct cacheblame_session *session, struct cacheblame_error *err)
{
	BILL_CALL(session->collector);
	int ret = collector_stop(session->collector, err);

	if (!ret && session->recorder)
		session->recorder->has_stopped = true;
	return ret;
}

int cacheblame_session_fd(const struct cacheblame_session *session)
{
	return collector_fd(session->collector);
}

int cacheblame_session_poll(struct cacheblame_session *session, int timeout_ms,
			    struct cacheblame_error *err)
{
	BILL_CALL(session->collector);
	struct pollfd work = { .fd = cacheblame_session_fd(session), .events = POLLIN };
	uint64_t end_ns = now_ns() + MAX(timeout_ms, 0) * NS_PER_MS;

	for (;;) {
		int ret = update_mappings(session, err) ?: collector_work(session->collector, err) ?: review_memory(session, err);
		uint64_t left_ns = sub_or_zero(end_ns, now_ns());

		if (ret || !left_ns)
			return ret;
		if (poll(&work, 1, (int)howmany(left_ns, NS_PER_MS)) < 0)
			return fail_errno(err, -errno, "cannot wait for the session");
	}
}

int cacheblame_session_snapshot(struct cacheblame_session *session,
				struct cacheblame_snapshot **snapshot, struct cacheblame_error *err)
{
	BILL_CALL(session->collector);
	struct snapshot *model;
	int ret = collector_snapshot(session->collector, &model, err);

	*snapshot = ret ? NULL : view_new(model, session->by);
	return ret ?: *snapshot ? 0 : fail_no_memory(err);
}

int session_profile(struct cacheblame_session *session, struct profile **profile,
		    struct cacheblame_error *err)
{
	BILL_CALL(session->collector);
	int ret;

	if (!session->recorder)
		return with_remedy(err, fail_usage(err, "this session takes no stacks"),
				   "open it with the option `profile`");
	ret = memory_budget_review(&session->memory, true, err)
		      ?: recorder_profile(session->recorder, session->collector, profile, err);
	if (ret)
		return ret;
	(*profile)->recording = session->recording;
	if (!warnings_merge(&(*profile)->snapshot->warnings, &session->memory.warnings) &&
	    !warnings_merge(&(*profile)->snapshot->warnings, &session->callers_warnings))
		return 0;
	profile_free(take(*profile));
	return fail_no_memory(err);
}

bool session_shed_after(struct cacheblame_session *session, int failure)
{
	BILL_CALL(session->collector);

	return failure && session->recorder && memory_budget_halve(&session->memory, failure);
}

int cacheblame_session_write_profile(struct cacheblame_session *session, const char *path,
				     struct cacheblame_error *err)
{
	BILL_CALL(session->collector);
	CLEANUP(encoded_profile_free) struct encoded_profile file = {};

	return session_encode_profile(session, NULL, NAMES_OWN, &file, err)
		       ?: pprof_write_bytes(file.bytes, file.size, path, err);
}

const struct warnings *session_warnings(const struct cacheblame_session *session)
{
	return collector_warnings(session->collector);
}

int session_warn_in_profile(struct cacheblame_session *session, const struct warning *warning)
{
	return warnings_add(&session->callers_warnings, warning->code, "%s", warning->message);
}

const struct event_info *session_events(const struct cacheblame_session *session, size_t *nr_events)
{
	return collector_events(session->collector, nr_events);
}

bool cacheblame_session_target_gone(struct cacheblame_session *session)
{
	BILL_CALL(session->collector);

	return collector_target_gone(session->collector);
}

struct session_progress session_progress(const struct cacheblame_session *session)
{
	struct session_progress progress = {};
	struct self_stats stats;

	collector_read_stats(session->collector, &stats);
	for (size_t i = 0; i < ARRAY_SIZE(stats.samples); i++)
		progress.samples += stats.samples[i];
	for (size_t i = 0; i < ARRAY_SIZE(stats.lost); i++)
		progress.lost += stats.lost[i];
	progress.waits = stats.waits;
	return progress;
}
