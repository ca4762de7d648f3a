// SPDX-License-Identifier: BSD-2-Clause
/* The live view's session, from its start to its end. */
#include "tui/live/state.h"

static int on_interval(void *context, struct cacheblame_error *err)
{
	CLEANUP(cacheblame_snapshot_freep) struct cacheblame_snapshot *taken = NULL;
	struct live *live = context;
	int result = cacheblame_session_snapshot(live->run.session, &taken, err);

	if (result || live->paused)
		return result;
	live_table_clear(&live->table);
	live->stale = true;
	recent_add(&live->recent, session_snapshot_model(taken));
	if (live->recent.intervals == live->request->intervals)
		terminal_quit();
	return 0;
}

struct cacheblame_session_opts live_session_opts(const struct live *live)
{
	struct cacheblame_session_opts opts = measure_session_opts(live->request->settings);

	opts.events = *live->events.text ? live->events.text : NULL;
	opts.by = CACHEBLAME_BY_CPU;
	opts.mode = CACHEBLAME_MODE_OFF_CPU;
	opts.leave_a_counter = true;
	return opts;
}

static int open_session(struct live *live, struct cacheblame_error *err)
{
	int result;

	draw_busy("Starting to count");
	result = run_open(&live->run, live_session_opts(live), err) ?: run_start(&live->run, err);
	live->run.delay_ns = 0;
	if (result) {
		run_close(&live->run);
	} else {
		live_table_clear(&live->table);
		recent_free(&live->recent);
	}
	return result;
}

void live_rest(struct live *live)
{
	/* One that is over holds no samplers, and its last figures are to stay. */
	if (live->run.phase != RUN_OVER)
		run_close(&live->run);
}

int live_resume(struct live *live, struct cacheblame_error *err)
{
	int result = 0;

	live->paused = false;
	if (live->run.phase == RUN_CLOSED && !terminal_quitting())
		result = open_session(live, &live->run.failure);
	if (result)
		run_result(&live->run, err);
	return result;
}

static bool quit_now(void *context UNUSED)
{
	terminal_quit();
	return true;
}

static int set_up(struct live *live, struct cacheblame_error *err)
{
	const struct live_request *request = live->request;
	const struct measure_settings *settings = request->settings;
	int result = 0;

	measure_describe(settings, request->command, live->target, sizeof(live->target));
	live->table.by = settings->by;
	live->table.limit = request->top;
	snprintf(live->table.sort, sizeof(live->table.sort), "%s", request->sort ?: "");
	if (!field_set(&live->events, settings->events ?: ""))
		return fail_usage(err, "the list of events is longer than %d bytes",
				  FIELD_SIZE - 1);
	live->run = (struct run){
		.command = request->command ? &live->job.launch : NULL,
		.targets_command = request->command && !measure_has_target(settings),
		.delay_ns = settings->delay_ns,
		.interval_ns = request->interval_ns,
		.on_interval = on_interval,
		.context = live,
	};
	if (request->command)
		result = job_hold(&live->job, request->command, &settings->launch, err);
	result = result ?: open_session(live, err);
	if (!result && request->sort)
		result = measure_check_sort(live->run.session, settings->by, request->sort, err);
	if (result)
		return result;
	terminal_add_source(&live->run.source);
	/* Not the run's own duration, since the view may close its run and open another. */
	live->deadline =
		(struct poll_source){ -1, now_ns() + settings->delay_ns + settings->duration_ns,
				      quit_now, NULL };
	if (settings->duration_ns)
		terminal_add_source(&live->deadline);
	return 0;
}

int live_run(const struct live_request *request, int *status, struct cacheblame_error *err)
{
	struct live live = { .request = request };
	int result = set_up(&live, err);

	for (int key = KEY_REDRAW; !result && !terminal_quitting(); key = terminal_key()) {
		live_update(&live);
		live_key(&live, key);
		live_draw(&live);
	}
	result = result ?: run_result(&live.run, err);
	*status = launch_ended(&live.job.launch) ? live.job.launch.status : 0;
	terminal_remove_source(&live.deadline);
	terminal_remove_source(&live.run.source);
	run_close(&live.run);
	job_close(&live.job);
	live_table_clear(&live.table);
	dict_free(&live.table.tags);
	recent_free(&live.recent);
	return result;
}
