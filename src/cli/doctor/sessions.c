// SPDX-License-Identifier: BSD-2-Clause
/* Each feature in a real session on this thread. Page faults give a known count on any machine. */
#include <inttypes.h>

#include "base/clock.h"
#include "cli/doctor/checks.h"
#include "cli/doctor/own_thread.h"
#include "events/chase.h"

#define PAGES 2000
/* The session's own faults. */
#define PAGE_SLACK 1000
/* Long enough to be kept, and not sampled, as a wait. */
#define SLEEP_NS (20 * NS_PER_MS)
#define CHASE_BYTES (32 << 20)
#define CHASE_STEPS 500000

struct session_trial {
	const char *name;
	const char *proves;
	struct cacheblame_session_opts opts;
	enum check_status if_refused;
	bool on_cache;		   /* it samples cache misses, and not page faults */
	const char *fallback_code; /* of the warning with which a session goes on with less */
};

/* clang-format off */
#define SAMPLING(event, every, how, stacks) {					\
	.events = (event), .period = (every), .profile = true,			\
	.mode = CACHEBLAME_MODE_##how, .unwind = CACHEBLAME_UNWIND_##stacks }

static const struct session_trial trials[] = {
	{ "sampling", "with frame-pointer stacks", SAMPLING("page-faults", 101, ON_CPU, FP),
	  .if_refused = CHECK_FAIL },
	{ "dwarf", "with stacks for DWARF unwinding", SAMPLING("page-faults", 101, ON_CPU, DWARF),
	  .if_refused = CHECK_WARN, .fallback_code = "dwarf-unavailable" },
	{ "off-cpu", "while waits are followed", SAMPLING("page-faults", 101, BOTH, FP),
	  .if_refused = CHECK_WARN },
	{ "pmu-sampling", "from the PMU's interrupt", SAMPLING("default", 1009, ON_CPU, FP),
	  .if_refused = CHECK_FAIL, .on_cache = true },
	{ "lbr", "with stacks from the branch recorder", SAMPLING("default", 1009, ON_CPU, LBR),
	  .if_refused = CHECK_SKIP, .on_cache = true, .fallback_code = "lbr-wiped" },
};
/* clang-format on */

static int work(bool on_cache, struct cacheblame_error *err)
{
	CLEANUP(chase_free) struct chase chase = {};
	int ret = on_cache ? chase_make(&chase, CHASE_BYTES, MAP_PRIVATE, err)
			   : touch_fresh_pages(PAGES, err);

	if (!ret && on_cache) {
		chase_evict(&chase);
		chase_run(&chase, CHASE_STEPS);
	}
	nanosleep(&(struct timespec){ .tv_nsec = SLEEP_NS }, NULL);
	return ret;
}

/* With a code that no refusal has. */
static int refuse_fallback(const struct cacheblame_session *session, const char *code,
			   struct cacheblame_error *err)
{
	array_for_each(warning, &session_warnings(session)->list) {
		if (code && streq(warning->code, code))
			return with_remedy(err, fail(err, -EPROTONOSUPPORT, "%s", warning->message),
					   "for this feature, boot a newer kernel");
	}
	return 0;
}

static int measure(const struct session_trial *trial, struct own_result *result,
		   struct cacheblame_error *err)
{
	CLEANUP(cacheblame_session_closep) struct cacheblame_session *session = NULL;
	int ret = own_session_start(trial->opts, &session, err);

	ret = ret ?: refuse_fallback(session, trial->fallback_code, err);
	ret = ret ?: work(trial->on_cache, err);
	ret = ret ?: cacheblame_session_stop(session, err);
	return ret ?: own_session_read(session, result, err);
}

static bool check_counting(struct checkup *checkup)
{
	const struct session_trial trial = { .opts.events = "page-faults" };
	struct cacheblame_error err;
	struct own_result result;
	bool right;

	if (measure(&trial, &result, &err)) {
		check_add_error(checkup, "bpf", CHECK_FAIL, &err);
		return false;
	}
	if (!figure_known(result.figure)) {
		check_add(checkup, "bpf", CHECK_FAIL, NULL,
			  "the programs load, but counted nothing");
		return false;
	}
	right = result.figure.value >= PAGES && result.figure.value <= PAGES + PAGE_SLACK;
	check_add(checkup, "bpf", right ? CHECK_OK : CHECK_FAIL, NULL,
		  "the programs load, %s counted %" PRIu64 " faults for %d fresh pages",
		  right ? "and" : "but", result.figure.value, PAGES);
	return right;
}

static void check_sampling(struct checkup *checkup, const struct session_trial *trial)
{
	struct cacheblame_error err;
	struct own_result result;

	if (measure(trial, &result, &err))
		check_add_error(checkup, trial->name,
				err.code == -EPROTONOSUPPORT ? CHECK_WARN : trial->if_refused,
				&err);
	else if (!result.sampling.samples)
		check_add(checkup, trial->name, trial->if_refused,
			  "count with cacheblame stat, which takes no samples",
			  "no sample arrived %s, although the count rose by %" PRIu64,
			  trial->proves, result.figure.value);
	else if (trial->opts.mode & CACHEBLAME_MODE_OFF_CPU && !result.waits)
		check_add(checkup, trial->name, trial->if_refused, NULL,
			  "the programs load, but did not see this thread sleep");
	else
		check_add(checkup, trial->name, CHECK_OK, NULL, "%" PRIu64 " samples arrived %s",
			  result.sampling.samples, trial->proves);
}

void check_sessions(struct checkup *checkup, int cache_counters)
{
	bool counts = check_counting(checkup);

	for (size_t i = 0; i < ARRAY_SIZE(trials); i++) {
		if (!counts)
			check_add(checkup, trials[i].name, CHECK_SKIP, NULL,
				  "needs the BPF programs");
		else if (trials[i].on_cache && !cache_counters)
			check_add(checkup, trials[i].name, CHECK_SKIP, NULL,
				  "needs a cache event that counts");
		else if (trials[i].on_cache && cache_counters < 2)
			check_add(checkup, trials[i].name, CHECK_SKIP, NULL,
				  "needs two free counters");
		else
			check_sampling(checkup, &trials[i]);
	}
}
