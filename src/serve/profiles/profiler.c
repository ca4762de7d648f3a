// SPDX-License-Identifier: BSD-2-Clause
#include "serve/profiles/profiler.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "serve/loop.h"
#include "session/session.h"

struct profiler {
	struct event_base *base;
	int finished_fd;
	struct watch *finished;

	/* While a profile is under way: */
	struct cacheblame_session *session;
	struct watch *work;
	struct watch *deadline;
	struct profile_job job;
	uint64_t end_ns;
	bool on_thread; /* which alone touches the session and the result then */
	pthread_t thread;
	struct profile_result result;
};

static void stop_watching(struct profiler *profiler)
{
	watch_free(take(profiler->work));
	watch_free(take(profiler->deadline));
}

static void finish(struct profiler *profiler)
{
	struct profile_job job = profiler->job;
	struct profile_result result;

	if (profiler->on_thread)
		pthread_join(profiler->thread, NULL);
	profiler->on_thread = false;
	result = profiler->result;
	stop_watching(profiler);
	cacheblame_session_close(take(profiler->session));
	job.done(job.context, &result);
	free(result.bytes);
	/* Symbol tables are large, and the next profile may be hours away. */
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
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct profiler *profiler = context;
	struct profile_result *result = &profiler->result;
	struct cacheblame_error err;
	int ret = session_profile(profiler->session, &profile, &err);

	if (!ret) {
		result->cost_counting_ns = profile->snapshot->cost_counting_ns;
		result->cost_sampling_ns = profile->snapshot->cost_sampling_ns;
		ret = pprof_encode_as(profile, profiler->job.names, &result->bytes, &result->size,
				      &err);
	}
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

static void on_work(void *context)
{
	struct profiler *profiler = context;

	if (profiler->job.abandoned && profiler->job.abandoned(profiler->job.context))
		abandon(profiler);
	else if (cacheblame_session_poll(profiler->session, 0, &profiler->result.error))
		finish(profiler);
}

/* Once stopped, the session has given the counters back, and shares nothing that changes. */
static void on_deadline(void *context)
{
	struct profiler *profiler = context;
	struct cacheblame_error *err = &profiler->result.error;
	int ret;

	stop_watching(profiler);
	if (cacheblame_session_stop(profiler->session, err) == 0) {
		ret = pthread_create(&profiler->thread, NULL, encode, profiler);
		profiler->on_thread = !ret;
		if (ret)
			error_set_errno(err, -ret, "cannot start a thread");
	}
	if (!profiler->on_thread)
		finish(profiler);
}

struct profiler *profiler_new(struct event_base *base)
{
	struct profiler *profiler = calloc(1, sizeof(*profiler));

	if (!profiler)
		return NULL;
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
	if (profiler->session)
		abandon(profiler);
	watch_free(profiler->finished);
	closep(&profiler->finished_fd);
	free(profiler);
}

int profiler_start(struct profiler *profiler, const struct cacheblame_session_opts *opts,
		   const struct profile_job *job, struct cacheblame_error *err)
{
	CLEANUP(cacheblame_session_closep) struct cacheblame_session *session = NULL;
	int ret = cacheblame_session_open(opts, &session, err)
			  ?: cacheblame_session_start(session, err);

	if (ret)
		return ret;
	profiler->work =
		watch_readable(profiler->base, cacheblame_session_fd(session), on_work, profiler);
	profiler->deadline = watch_every(profiler->base, job->duration_ns, on_deadline, profiler);
	if (!profiler->work || !profiler->deadline) {
		stop_watching(profiler);
		return fail_no_memory(err);
	}
	profiler->session = take(session);
	profiler->job = *job;
	profiler->end_ns = now_ns() + job->duration_ns;
	profiler->result = (struct profile_result){};
	return 0;
}

unsigned int profiler_busy_s(const struct profiler *profiler)
{
	return profiler->session ? sub_or_zero(profiler->end_ns, now_ns()) / NS_PER_S + 1 : 0;
}
