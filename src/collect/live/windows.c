// SPDX-License-Identifier: BSD-2-Clause
/* Counting in random windows, for as long as counting all the time would pass the budget. */
#include <inttypes.h>
#include <math.h>
#include <sys/timerfd.h>

#include "collect/live/state.h"
#include "collect/rows.h"
#include "events/diagnose.h"

#define SAMPLERS_SHARE 0.2
/* A CPU wakes the loader once it has spent its part of the budget for this long. */
#define ALARM_NS (2 * TICK_NS)
/* A stratum ends when the coverage has changed by this factor. That takes reading every task. */
#define STRATUM_SPREAD 1.5
#define SHORTEST_STRATUM_NS (500 * NS_PER_MS)
/* It also ends at this many parts, since each task that ends leaves one. */
#define MOST_PARTS 20000
#define GREATEST_STRETCH 2
/* A total is off if it misses the machine's own count by this share, and by this many events. */
#define TOLERATED_ERROR 0.1
#define TOLERATED_EVENTS 1000

static struct duty_budget budget_of(const struct collector *collector)
{
	return (struct duty_budget){
		.allowed = collector->max_overhead / 100 * (collector->budget_share ?: 1) *
			   (double)sysconf(_SC_NPROCESSORS_ONLN),
		.reserved = collector->samplers.len ? SAMPLERS_SHARE : 0,
	};
}

/* Samplers give way by themselves, as far as they can. */
static uint64_t fixed_cost_ns(const struct collector *collector, const struct cost *now)
{
	const struct windows *windows = &collector->windows;
	uint64_t loader_ns = now->loader_ns - windows->reviewed.loader_ns;

	if (collector->budget_share == 0)
		return 0;
	return sub_or_zero(loader_ns, windows->toggles_ns) +
	       (collector->slowdown >= GREATEST_SLOWDOWN
			? now->sampling_ns - windows->reviewed.sampling_ns
			: 0);
}

static void set_alarms(const struct collector *collector)
{
	double share = collector->max_overhead / 100;
	bool wanted = collector->windows.cycle.coverage == 1;

	cpu_list_for_each(id, &collector->counters->cpus) {
		volatile struct cpu_state *cpu = &collector->programs.cpus[id];

		cpu->alarm_ns =
			wanted ? cpu->timed_ns + whole_number(share * ALARM_NS / TIMED_SWITCH_GAP)
			       : UINT64_MAX;
	}
}

/* `open_ns` is the time in a window since the last review. */
static void review(struct collector *collector, uint64_t now, uint64_t open_ns)
{
	struct windows *windows = &collector->windows;
	struct self_stats stats;
	struct duty_period period = { now - windows->reviewed_ns, open_ns, 0, 0 };

	collector_read_stats(collector, &stats);
	period.counting_ns =
		stats.cost.counting_ns - windows->reviewed.counting_ns + windows->toggles_ns;
	period.fixed_ns = fixed_cost_ns(collector, &stats.cost);
	duty_cycle_review(&windows->cycle, budget_of(collector), &period);
	windows->reviewed = stats.cost;
	windows->reviewed_ns = now;
	windows->toggles_ns = 0;
	set_alarms(collector);
}

static void set_timer(struct windows *windows, uint64_t due_ns)
{
	const struct itimerspec once = { .it_value = { (time_t)(due_ns / NS_PER_S),
						       (long)(due_ns % NS_PER_S) } };

	windows->due_ns = due_ns;
	timerfd_settime(windows->timer_fd, TFD_TIMER_ABSTIME, &once, NULL);
}

void windows_start(struct collector *collector)
{
	struct windows *windows = &collector->windows;

	if (!collector->programs.config.windows)
		return;
	windows->cycle = duty_cycle_begin(budget_of(collector));
	windows->reviewed = collector->last_stats.cost;
	windows->reviewed_ns = windows->stratum_began_ns = collector->read_until_ns;
	memcpy(windows->random, &windows->reviewed_ns, sizeof(windows->random));
	set_alarms(collector);
}

void windows_stop(struct collector *collector)
{
	if (!collector->programs.config.windows)
		return;
	set_timer(&collector->windows, 0);
	collector->deltas.stratum = NULL;
}

static bool is_in_gap(const struct collector *collector)
{
	return collector->programs.control->unseen_until_ns == GAP_IS_OPEN;
}

/* The CPUs follow one by one, so on average they change halfway through. */
static int flush_all(struct collector *collector, enum flush_job job, struct cacheblame_error *err)
{
	uint64_t began_ns = now_ns();
	int ret = cpus_flush(collector, job, err);

	collector->windows.changed_ns = began_ns + (now_ns() - began_ns) / 2;
	return ret;
}

static int close_window(struct collector *collector, struct cacheblame_error *err)
{
	struct windows *windows = &collector->windows;
	uint64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int ret = flush_all(collector, FLUSH_CLOSE_WINDOW, err);

	collector->programs.control->unseen_until_ns = GAP_IS_OPEN;
	programs_set_hooks(&collector->programs, HOOKS_FOR_GAP);
	windows->toggles_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
	return ret;
}

/* A passing shortage only makes the gap longer. */
static int open_window(struct collector *collector, enum hooks hooks, struct cacheblame_error *err)
{
	struct windows *windows = &collector->windows;
	uint64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), closed_ns = windows->changed_ns;
	int ret = programs_set_hooks(&collector->programs, hooks);

	if (ret == -EMFILE || ret == -ENFILE || ret == -ENOMEM || ret == -EAGAIN) {
		set_timer(windows, now_ns() + TICK_NS);
		return 0;
	}
	if (ret)
		return diagnose_bpf("attach the BPF programs", ret, err);
	collector->programs.control->unseen_until_ns = now_ns();
	ret = flush_all(collector, FLUSH_OPEN_WINDOW, err);
	windows->gap_ns += windows->changed_ns - MAX(closed_ns, windows->stratum_began_ns);
	windows->toggles_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
	return ret;
}

static void plan_gap(struct windows *windows, uint64_t window_ns)
{
	set_timer(windows, windows->changed_ns + duty_cycle_gap_ns(&windows->cycle, window_ns,
								   erand48(windows->random)));
}

/* The first gap is a short one, so that a brief storm is not scaled from nothing. */
static int begin_windows(struct collector *collector, struct cacheblame_error *err)
{
	struct windows *windows = &collector->windows;
	int ret = report_catch_up(collector, err);

	collector->deltas.stratum = &windows->stratum;
	/* A neighbour that went unseen would pass for quiet. */
	activity_log_distrust(&collector->activity, INT64_MAX - 1);
	ret = ret ?: close_window(collector, err);
	plan_gap(windows, duty_cycle_window_ns(&windows->cycle, 0) / 4);
	return ret;
}

static int end_windows(struct collector *collector, struct cacheblame_error *err)
{
	struct windows *windows = &collector->windows;
	int ret = open_window(collector, HOOKS_ALL, err);

	if (ret || is_in_gap(collector))
		return ret;
	set_timer(windows, 0);
	ret = report_catch_up(collector, err);
	collector->deltas.stratum = NULL;
	activity_log_distrust(&collector->activity, now_ns() / ACTIVITY_SLOT_NS);
	return ret;
}

static bool stratum_is_over(const struct windows *windows)
{
	double change = fabs(log(windows->cycle.coverage / windows->stratum_coverage));

	return windows->changed_ns >= windows->stratum_began_ns + SHORTEST_STRATUM_NS &&
	       (change > log(STRATUM_SPREAD) || windows->stratum.parts.len > MOST_PARTS);
}

static int end_window(struct collector *collector, struct cacheblame_error *err)
{
	struct windows *windows = &collector->windows;
	uint64_t opened_ns = windows->changed_ns, window_ns;
	int ret = close_window(collector, err);

	window_ns = windows->changed_ns - opened_ns;
	windows->toggle_ns = windows->toggles_ns;
	review(collector, windows->changed_ns, window_ns);
	plan_gap(windows, window_ns);
	return ret ?: stratum_is_over(windows) ? report_catch_up(collector, err) : 0;
}

static int end_gap(struct collector *collector, struct cacheblame_error *err)
{
	struct windows *windows = &collector->windows;
	int ret;

	if (windows->cycle.coverage == 1)
		return end_windows(collector, err);
	ret = open_window(collector, HOOKS_FOR_WINDOW, err);
	if (!is_in_gap(collector))
		set_timer(windows, windows->changed_ns + duty_cycle_window_ns(&windows->cycle,
									      windows->toggle_ns));
	return ret;
}

int windows_work(struct collector *collector, struct cacheblame_error *err)
{
	struct windows *windows = &collector->windows;
	uint64_t now = now_ns();

	if (!collector->programs.config.windows)
		return 0;
	if (collector->deltas.stratum) {
		if (now < windows->due_ns)
			return 0;
		return is_in_gap(collector) ? end_gap(collector, err) : end_window(collector, err);
	}
	review(collector, now, now - windows->reviewed_ns);
	return windows->cycle.coverage < 1 ? begin_windows(collector, err) : 0;
}

double windows_coverage(const struct collector *collector)
{
	return collector->deltas.stratum ? collector->windows.stratum_coverage : 1;
}

bool windows_fall_short(const struct collector *collector)
{
	return duty_cycle_falls_short(&collector->windows.cycle, budget_of(collector));
}

static struct window_sums read_sums(const struct collector *collector)
{
	struct window_sums sums = {};

	cpu_list_for_each(id, &collector->counters->cpus) {
		const volatile struct cpu_state *cpu = &collector->programs.cpus[id];

		sums.timed_ns += cpu->timed_ns + cpu->timed_switches * collector->dispatch_ns;
		sums.timed_switches += cpu->timed_switches;
		sums.busy_ns += cpu->busy_ns;
		sums.hidden_ns += cpu->hidden_ns;
	}
	return sums;
}

/* A stratum that timed none takes the last one's figure. */
static double switch_ns_since(const struct windows *windows, const struct window_sums *now)
{
	uint64_t timed = now->timed_switches - windows->sums.timed_switches;

	return timed ? (double)(now->timed_ns - windows->sums.timed_ns) / (double)timed
		     : windows->switch_ns;
}

int windows_end_stratum(struct collector *collector)
{
	struct windows *windows = &collector->windows;
	const struct window_sums before = windows->sums, now = read_sums(collector);
	uint64_t ended_ns = collector->read_until_ns, busy_ns = now.busy_ns - before.busy_ns;
	uint64_t runtime_ns = sub_or_zero(busy_ns, now.hidden_ns - before.hidden_ns);
	struct stratum_facts facts = {
		.duration_ns = ended_ns - windows->stratum_began_ns,
		.gap_ns = windows->gap_ns,
		.stretch = runtime_ns ? fmin((double)busy_ns / (double)runtime_ns, GREATEST_STRETCH)
				      : 1,
		.switch_ns = switch_ns_since(windows, &now),
		.shares_slices = collector->programs.control->shares_slices,
	};

	if (!collector->programs.config.windows)
		return 0;
	if (is_in_gap(collector))
		facts.gap_ns += ended_ns - MAX(windows->changed_ns, windows->stratum_began_ns);
	windows->sums = now;
	windows->switch_ns = facts.switch_ns;
	windows->gap_ns = 0;
	windows->stratum_began_ns = ended_ns;
	windows->stratum_coverage = windows->cycle.coverage;
	return stratum_close(&windows->stratum, &facts, collector->pending);
}

/* What the counter has moved by in the gaps, for the whole machine, since the last call. */
static struct counter_total take_gap_count(struct collector *collector, size_t counter)
{
	struct counter_total *before = &collector->windows.gap_counts[counter], now = {}, delta;

	cpu_list_for_each(id, &collector->counters->cpus) {
		now.count += collector->programs.cpus[id].gaps.counters[counter].count;
		now.uncovered_ns +=
			collector->programs.cpus[id].gaps.counters[counter].uncovered_ns;
	}
	delta = (struct counter_total){ .count = now.count - before->count,
					.uncovered_ns = now.uncovered_ns - before->uncovered_ns };
	*before = now;
	return delta;
}

/* The counters run on in the gaps, so the whole machine's true count is known, though not whose. */
static int check_total(struct collector *collector, size_t counter)
{
	struct snapshot *pending = collector->pending;
	struct counter_total in_gaps = take_gap_count(collector, counter);
	size_t event = collector->counters->event_of[counter];
	struct count sum;
	struct figure total = snapshot_total(pending, event, &sum);
	uint64_t truth = sum.raw + in_gaps.count;

	if (in_gaps.uncovered_ns || !figure_known(total) ||
	    fabs((double)total.value - (double)truth) <=
		    fmax(TOLERATED_ERROR * (double)truth, TOLERATED_EVENTS))
		return 0;
	return warnings_add(
		&pending->warnings, "windows-off",
		"the machine had %" PRIu64 " %s, and the rows are scaled to %" PRIu64
		": the events came in bursts, which windows miss or make too much of; measure for longer, or raise `max_overhead`",
		truth, pending->events[event].name, total.value);
}

int windows_warn(struct collector *collector)
{
	struct snapshot *pending = collector->pending;
	int ret;

	if (!pending->gap_ns)
		return 0;
	ret = warnings_add(
		&pending->warnings, "windows",
		"to stay within %g%% of the machine (`max_overhead`), counting ran in random windows, for %.2g%% of the time. Counts are scaled up, and a row that no window saw has none; times and switches rest on the scheduler's own sums",
		collector->max_overhead, fmin(100 * snapshot_window_coverage(pending), 99));
	if (!ret && collector->programs.config.reload_samplers)
		ret = warnings_add(
			&pending->warnings, "blame-in-windows",
			"a wait that began between two windows is not seen, so reload is a lower bound and its delay is put down to [overflow]; and windows are too short to compare neighbours in, so they give no evidence. For both, raise `max_overhead`");
	for (size_t i = 0; !ret && pending->whole_machine && i < collector->counters->nr_counters;
	     i++)
		ret = check_total(collector, i);
	return ret;
}
