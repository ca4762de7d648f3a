// SPDX-License-Identifier: BSD-2-Clause
#include "cli/record_simulated.h"

#include <signal.h>

#include "app/messages.h"
#include "base/duration.h"
#include "session/options.h"

#define PROGRESS_GAP_NS (200 * NS_PER_MS)

static const char *first_unfit_option(const struct measure_settings *settings)
{
	const struct {
		bool given;
		const char *flag;
	} options[] = {
		{ measure_has_target(settings) || settings->cpus || settings->hierarchy,
		  "a target other than its command" },
		{ settings->delay_ns, "--delay" },
		{ settings->period, "-c" },
		{ settings->frequency, "-F" },
		{ settings->max_overhead != 0, "--max-overhead" },
		{ settings->blame == CACHEBLAME_BLAME_ALWAYS, "--blame always" },
		{ settings->mode == CACHEBLAME_MODE_OFF_CPU, "--mode off-cpu" },
		{ settings->unwind != CACHEBLAME_UNWIND_AUTO, "--unwind" },
		{ settings->stack_bytes, "--stack-size" },
		{ settings->max_stacks, "--max-stacks" },
		{ settings->max_memory, "--max-memory" },
		{ settings->max_tasks, "--max-tasks" },
		{ settings->data, "--data" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (options[i].given)
			return options[i].flag;
	}
	return NULL;
}

/* So that a mistyped command gets the message and status that it gets without --simulate. */
static int find_command(struct foreground *foreground, struct cacheblame_error *err)
{
	int result = launch_hold(&foreground->launch, foreground->command,
				 &foreground->settings->launch, NULL, err);

	if (!result)
		launch_close(&foreground->launch);
	return result;
}

int simulated_run_open(struct foreground *foreground, struct simulation *simulation,
		       const struct simulation_settings *settings, bool result_on_stdout,
		       struct cacheblame_error *err)
{
	const struct measure_settings *measure = foreground->settings;
	const char *unfit = first_unfit_option(measure);
	int result;

	if (unfit)
		return with_remedy(
			err, fail_usage(err, "--simulate does not take %s", unfit),
			"it counts every event of a command that it starts, and no waits");
	if (!foreground->command)
		return with_remedy(err, fail_usage(err, "--simulate needs a command"),
				   "try: cacheblame record --simulate -- ./program");
	result = simulation_open(simulation, settings, measure->events, foreground->command,
				 measure->launch.user, err)
			 ?: find_command(foreground, err);
	if (result)
		return result;
	if (!foreground_hold(foreground, simulation->valgrind.argv, result_on_stdout, err))
		return 0;
	/* The status for a command that was not found is not for Valgrind. */
	foreground->launch.never_ran = false;
	return valgrind_fail_launch(err, *err);
}

/* The counts come only at the command's end, so the first signal is passed on and waited out. */
static int await_command(struct foreground *foreground, struct dump_watch *watch, uint64_t began_ns)
{
	uint64_t duration_ns = foreground->settings->duration_ns;
	uint64_t end_ns = duration_ns ? began_ns + duration_ns : NEVER;
	struct launch *launch = &foreground->launch;
	bool passed_on = false;
	int result = 0;

	while (!result && launch_runs(launch) && foreground->nr_stop_signals < 2) {
		foreground_sleep(foreground, watch->fd, now_ns() + PROGRESS_GAP_NS);
		result = dump_watch_update(watch);
		if (foreground->stop_signal && !passed_on && !foreground->stop_signal_sent)
			launch_signal(launch, foreground->stop_signal);
		passed_on = foreground->stop_signal;
		if (now_ns() >= end_ns)
			launch_terminate(launch);
		if (foreground->shows_progress)
			say_progress_aside(passed_on || launch->terminated
						   ? "[%.1f s, waiting for the command to end]"
						   : "[%.1f s, simulating]",
					   (double)(now_ns() - began_ns) / NS_PER_S);
	}
	return result ?: dump_watch_update(watch);
}

/* A program may try an instruction and handle its failure, so the log alone does not decide. */
static int check_ending(struct foreground *foreground, const struct dump_watch *watch,
			struct cacheblame_error *err)
{
	const struct simulated_process *first = dict_first(&watch->processes);
	struct launch *launch = &foreground->launch;
	const char *program = foreground->command[0];
	CLEANUP(fclosep) FILE *log = dump_watch_log(watch, launch->pid);
	int result;

	if (first && first->exited && launch->status != STATUS_SIGNALLED + SIGILL)
		return 0;
	result = valgrind_check_log(log, program, err);
	if (result || watch->dumps.len)
		return result;
	if (launch_runs(launch) || launch->status == STATUS_SIGNALLED + SIGKILL)
		return with_remedy(
			err, fail(err, -ENODATA, "there are no counts of %.200s", program),
			"they are written when it ends, by itself or by a signal other than SIGKILL");
	if (log)
		show_tail(log);
	return with_remedy(
		err,
		fail(err, -ENOEXEC, "Valgrind cannot run %.200s, and ended with status %d", program,
		     launch->status),
		"its own message is above; `record` without --simulate can run any program");
}

int simulated_run(struct foreground *foreground, struct simulation *simulation,
		  struct profile **profile, struct cacheblame_error *err)
{
	const struct cacheblame_session_opts opts = { .mode = CACHEBLAME_MODE_ON_CPU };
	uint64_t began_ns = now_ns(), wall_ns = clock_ns(CLOCK_REALTIME), duration_ns;
	int result = launch_release(&foreground->launch, err);

	if (result)
		return result;
	if (await_command(foreground, &simulation->watch, began_ns))
		return fail_no_memory(err);
	duration_ns = now_ns() - began_ns;
	result = check_ending(foreground, &simulation->watch, err);
	if (result)
		return result;

	if (foreground->shows_progress)
		say_progress("naming the functions");
	result = simulation_profile(simulation, foreground->settings->debuginfod, profile, err);
	clear_progress();
	if (result)
		return result;
	if (foreground->settings->verbose)
		say("the simulation took %s, and reading its output %s", duration_text(duration_ns),
		    duration_text(now_ns() - began_ns - duration_ns));
	options_describe(&opts, &(*profile)->recording);
	(*profile)->snapshot->wall_ns = wall_ns;
	(*profile)->snapshot->duration_ns = duration_ns;
	return 0;
}
