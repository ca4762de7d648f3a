// SPDX-License-Identifier: BSD-2-Clause
#include "serve/profiles/profiler.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "app/run.h"
#include "serve/loop.h"
#include "session/encoded_profile.h"
#include "session/session.h"

struct profiler {
	struct event_base *base;
	int finished_fd;
	struct watch *finished;

	/* While a profile is under way: */
	struct run run;
	struct watch *work;
	struct profile_job job;
	bool on_thread; /* which alone touches the session and the result then */
	pthread_t thread;
	struct profile_result result;
};

static void finish(struct profiler *profiler)
{
	struct profile_job job = profiler->job;
	struct profile_result result;

	if (profiler->on_thread)
		pthread_join(profiler->thread, NULL);
	profiler->on_thread = false;
	result = profiler->result;
	if (profiler->run.session)
		result.cost = session_cost(profiler->run.session);
	watch_free(take(profiler->work));
	run_close(&profiler->run);
	job.done(job.context, &result);
	profile_free(result.profile);
	free(result.bytes);
	/* A profile takes much memory, and the next profile may be hours away. */
	malloc_trim(0);
}

static void abandon(struct profiler *profiler)
{
	if (!profiler->on_thread)
		error_set(&profiler->result.error, -ECANCELED, false, "the profile was abandoned");
	finish(profiler);
}

static void *encode(void *context)
{
	struct profiler *profiler = context;
	struct profile_result *result = &profiler->result;
	struct cacheblame_error err;
	struct encoded_profile file;
	int ret = session_encode_profile(profiler->run.session, NULL, profiler->job.names, &file,
					 &err);

	result->profile = file.profile;
	result->bytes = file.bytes;
	result->size = file.size;
	if (!ret && profiler->job.store)
		ret = profiler->job.store(profiler->job.context, result->bytes, result->size, &err);
	if (ret)
		result->error = err;
	eventfd_write(profiler->finished_fd, 1);
	return NULL;
}

static void on_finished(void *context)
{
	struct profiler *profiler = context;
	eventfd_t count;

	if (eventfd_read(profiler->finished_fd, &count) == 0)
		finish(profiler);
}

/* Once stopped, the session has given the counters back, and shares nothing that changes. */
static int start_encoding(void *context, struct cacheblame_error *err)
{
	struct profiler *profiler = context;
	int ret = pthread_create(&profiler->thread, NULL, encode, profiler);

	profiler->on_thread = !ret;
	return ret ? fail_errno(err, -ret, "cannot start a thread") : 0;
}

static void on_work(void *context)
{
	struct profiler *profiler = context;

	if (profiler->on_thread)
		watch_free(take(profiler->work));
	else if (run_result(&profiler->run, &profiler->result.error))
		finish(profiler);
	else if (profiler->job.abandoned && profiler->job.abandoned(profiler->job.context))
		abandon(profiler);
}

struct profiler *profiler_new(struct event_base *base)
{
	struct profiler *profiler = must(calloc(1, sizeof(*profiler)));

	profiler->base = base;
	profiler->finished_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (profiler->finished_fd >= 0)
		profiler->finished =
			watch_readable(base, profiler->finished_fd, on_finished, profiler);
	if (profiler->finished)
		return profiler;
	profiler_free(profiler);
	return NULL;
}

void profiler_free(struct profiler *profiler)
{
	if (!profiler)
		return;
	if (profiler->run.session)
		abandon(profiler);
	watch_free(profiler->finished);
	closep(&profiler->finished_fd);
	free(profiler);
}

static int begin(struct profiler *profiler, const struct cacheblame_session_opts *opts,
		 struct cacheblame_error *err)
{
	struct run *run = &profiler->run;
	int ret = run_open(run, *opts, err);

	if (ret)
		return ret;
	session_set_budget_share(run->session, profiler->job.budget_share);
	if (profiler->job.warning.code[0] &&
	    session_warn_in_profile(run->session, &profiler->job.warning))
		return fail_no_memory(err);
	ret = run_start(run, err);
	if (ret)
		return ret;
	profiler->work = watch_source(profiler->base, &run->source, on_work, profiler);
	return profiler->work ? 0 : fail_no_memory(err);
}

void profiler_start(struct profiler *profiler, const struct cacheblame_session_opts *opts,
		    const struct profile_job *job)
{
	struct cacheblame_error err;

	profiler->job = *job;
	profiler->result = (struct profile_result){};
	profiler->run = (struct run){ .outlives_target = true,
				      .duration_ns = job->duration_ns,
				      .on_interval = start_encoding,
				      .context = profiler };
	if (begin(profiler, opts, &err)) {
		profiler->result.error = err;
		finish(profiler);
	}
}

unsigned int profiler_busy_s(const struct profiler *profiler)
{
	const struct run *run = &profiler->run;

	return run->session ? sub_or_zero(run->began_ns + run->duration_ns, now_ns()) / NS_PER_S + 1
			    : 0;
}
