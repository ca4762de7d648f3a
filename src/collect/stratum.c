// SPDX-License-Identifier: BSD-2-Clause
#include "collect/stratum.h"

#include <math.h>

/* The scheduler starts a task's clock at its wake-up, this much before the switch at most. */
#define WAKE_UP_NS 20000

/* Over all of the stratum. */
struct whole {
	double on_cpu_ns;
	double runqueue_ns;
	double switches;
};

struct event_sum {
	struct count seen;
	double estimate;   /* for the gaps, of the threads that have a rate */
	double unrated_ns; /* the time in the gaps of those that have none */
};

struct row_sum {
	enum cacheblame_kind kind;
	bool of_cpu;
	struct whole whole;
	QUANTITY_FIELDS; /* as seen */
	struct event_sum events[];
};

DEFINE_DICT(row_sums, struct usage *, struct row_sum);

int stratum_add(struct stratum *stratum, struct stratum_part part)
{
	if (part.seen && !array_append(&stratum->parts, part))
		return 0;
	free(part.seen);
	return -ENOMEM;
}

void stratum_free(struct stratum *stratum)
{
	array_for_each(part, &stratum->parts)
		free(part->seen);
	array_free(&stratum->parts);
}

/*
 * How long the thread would have run had it always been counted. The programs lengthen each slice,
 * so where slices are short, it is their number that says how much work was done.
 */
static double time_if_counted(const struct usage *seen, struct whole whole, double switch_ns)
{
	double most_ns = 4 * switch_ns + WAKE_UP_NS, added_ns;

	if (!seen->switches || !(whole.switches > 0))
		return whole.on_cpu_ns + whole.switches * switch_ns;
	added_ns =
		(double)seen->on_cpu_ns / (double)seen->switches - whole.on_cpu_ns / whole.switches;
	return whole.on_cpu_ns + whole.switches * fmax(fmin(added_ns, most_ns), -most_ns);
}

static bool counts_time(const struct event_info *event)
{
	return event->nanoseconds || event->role == ROLE_CYCLES;
}

static double rate_of(const struct count *count)
{
	return (double)count->raw / (double)count->covered_ns;
}

/* Where slices are shared, a thread may have been charged more than it ran. The row's sum holds. */
static void add_thread(struct row_sum *sum, const struct stratum_part *part,
		       const struct stratum_facts *facts, const struct snapshot *snapshot)
{
	const struct whole whole = { (double)part->kernel.runtime_ns * facts->stretch,
				     (double)part->kernel.queued_ns,
				     (double)part->kernel.switches };
	double if_counted_ns = time_if_counted(part->seen, whole, facts->switch_ns);

	sum->whole.on_cpu_ns += whole.on_cpu_ns;
	sum->whole.runqueue_ns += whole.runqueue_ns;
	sum->whole.switches += whole.switches;
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		const struct count *count = &part->seen->counts[i];
		double gap_ns =
			(counts_time(&snapshot->events[i]) ? whole.on_cpu_ns : if_counted_ns) -
			(double)part->seen->on_cpu_ns;

		if (count->covered_ns)
			sum->events[i].estimate += rate_of(count) * gap_ns;
		else
			sum->events[i].unrated_ns += gap_ns;
	}
}

static struct row_sum *get_sum(struct row_sums *sums, struct usage *row, size_t nr_events)
{
	return row ? dict_get_sized(sums, &row,
				    sizeof(struct row_sum) + nr_events * sizeof(struct event_sum))
		   : NULL;
}

static bool is_of_threads(const struct row_sum *sum)
{
	return sum->kind == CACHEBLAME_KIND_TASK && !sum->of_cpu;
}

static int add_up(struct row_sums *sums, const struct stratum *stratum,
		  const struct stratum_facts *facts, const struct snapshot *snapshot)
{
	array_for_each(part, &stratum->parts) {
		struct row_sum *sum = get_sum(sums, part->row, snapshot->nr_events);

		if (!sum)
			return -ENOMEM;
		sum->kind = part->kind;
		sum->of_cpu = part->of_cpu;
		for (int i = 0; i < NR_QUANTITIES; i++)
			sum->quantities[i] += part->seen->quantities[i];
		for (size_t i = 0; i < snapshot->nr_events; i++)
			count_add(&sum->events[i].seen, &part->seen->counts[i]);
		if (is_of_threads(sum))
			add_thread(sum, part, facts, snapshot);
	}
	return 0;
}

/* For a row of which the scheduler has no sums. */
static void assume_whole(struct row_sum *sum, struct whole whole, size_t nr_events)
{
	sum->whole = whole;
	for (size_t i = 0; i < nr_events; i++)
		sum->events[i].unrated_ns = whole.on_cpu_ns - (double)sum->on_cpu_ns;
}

static void assume_time(struct row_sum *sum, double on_cpu_ns, size_t nr_events)
{
	double switches = (double)sum->switches * on_cpu_ns / (double)MAX(sum->on_cpu_ns, 1);

	assume_whole(sum, (struct whole){ on_cpu_ns, (double)sum->runqueue_ns, switches },
		     nr_events);
}

static double unseen_ns_of(const struct row_sum *sum)
{
	return fmax(sum->whole.on_cpu_ns - (double)sum->on_cpu_ns, 0);
}

/* The overflow row did in the gaps as in the windows, and idle had the time that is left. */
static int complete_overflow_and_idle(struct row_sums *sums, const struct stratum_facts *facts,
				      struct snapshot *snapshot)
{
	double open_ns = (double)MAX(facts->duration_ns - facts->gap_ns, 1);
	double left_ns = (double)facts->gap_ns * snapshot->nr_cpus;
	struct row_sum *idle;

	dict_for_each(sum, sums) {
		if (sum->kind == CACHEBLAME_KIND_OVERFLOW)
			assume_time(sum,
				    (double)sum->on_cpu_ns * (double)facts->duration_ns / open_ns,
				    snapshot->nr_events);
		left_ns -= unseen_ns_of(sum);
	}
	if (!snapshot->whole_machine)
		return 0;
	idle = get_sum(sums, snapshot_task(snapshot, owner_of_kind(CACHEBLAME_KIND_IDLE)),
		       snapshot->nr_events);
	if (!idle)
		return -ENOMEM;
	idle->kind = CACHEBLAME_KIND_IDLE;
	assume_time(idle, (double)idle->on_cpu_ns + fmax(left_ns, 0), snapshot->nr_events);
	return 0;
}

static double estimate_of(const struct event_sum *sum)
{
	return sum->estimate + rate_of(&sum->seen) * sum->unrated_ns;
}

/* Only the threads' estimates allow for what the programs slowed down, so the CPUs share those. */
static void share_estimates(const struct row_sums *sums, bool idle, size_t event)
{
	double estimate = 0, unrated_ns = 0, seen = 0, cpus_ns = 0;

	dict_for_each(sum, sums) {
		const struct event_sum *own = &sum->events[event];

		if ((sum->kind == CACHEBLAME_KIND_IDLE) != idle)
			continue;
		if (sum->of_cpu) {
			seen += (double)own->seen.raw;
			cpus_ns += sum->whole.on_cpu_ns;
		} else if (own->seen.covered_ns) {
			estimate += estimate_of(own);
		} else {
			unrated_ns += own->unrated_ns;
		}
	}
	dict_for_each(sum, sums) {
		struct event_sum *own = &sum->events[event];

		if (!sum->of_cpu || (sum->kind == CACHEBLAME_KIND_IDLE) != idle)
			continue;
		own->estimate = estimate * (double)own->seen.raw / fmax(seen, 1);
		own->unrated_ns = unrated_ns * sum->whole.on_cpu_ns / fmax(cpus_ns, 1);
	}
}

/* The CPUs share the tasks' time as they did in the windows, or equally if those saw none. */
static void complete_cpus(const struct row_sums *sums, bool idle, size_t nr_events)
{
	struct whole whole = {}, seen = {};

	dict_for_each(sum, sums) {
		if ((sum->kind == CACHEBLAME_KIND_IDLE) != idle)
			continue;
		whole.on_cpu_ns += sum->of_cpu ? 0 : sum->whole.on_cpu_ns;
		whole.runqueue_ns += sum->of_cpu ? 0 : sum->whole.runqueue_ns;
		whole.switches += sum->of_cpu ? 0 : sum->whole.switches;
		seen.on_cpu_ns += sum->of_cpu ? (double)sum->on_cpu_ns + 1 : 0;
		seen.switches += sum->of_cpu ? (double)sum->switches + 1 : 0;
	}
	dict_for_each(sum, sums) {
		double of_time, of_switches;

		if (!sum->of_cpu || (sum->kind == CACHEBLAME_KIND_IDLE) != idle)
			continue;
		of_time = ((double)sum->on_cpu_ns + 1) / seen.on_cpu_ns;
		of_switches = ((double)sum->switches + 1) / seen.switches;
		assume_whole(sum,
			     (struct whole){ whole.on_cpu_ns * of_time, whole.runqueue_ns * of_time,
					     whole.switches * of_switches },
			     nr_events);
	}
	for (size_t i = 0; i < nr_events; i++)
		share_estimates(sums, idle, i);
}

/* A row that no window saw is left to scaling.c, like one that multiplexing missed. */
static void fill_count(struct count *count, const struct event_sum *sum, uint64_t unseen_ns)
{
	count->uncovered_ns += unseen_ns;
	if (!unseen_ns)
		return;
	if (!sum->seen.covered_ns) {
		count->slowed_ns += whole_number(sum->unrated_ns - (double)unseen_ns);
		return;
	}
	count->filled += whole_number(estimate_of(sum));
	count->filled_ns += unseen_ns;
}

static void fill_row(struct usage *row, const struct row_sum *sum,
		     const struct stratum_facts *facts, struct snapshot *snapshot)
{
	uint64_t switches = whole_number(sum->whole.switches - (double)sum->switches);
	/* A task that switched has run, however far the scheduler's sum of that lags behind. */
	uint64_t unseen_ns = MAX(whole_number(unseen_ns_of(sum)), switches || sum->of_cpu);
	uint64_t waited_ns = sub_or_zero(sum->off_cpu_ns, unseen_ns);

	row->on_cpu_ns += unseen_ns;
	row->switches += switches;
	if (!facts->shares_slices) {
		row->off_cpu_ns -= sum->off_cpu_ns - waited_ns;
		row->runqueue_ns -= sum->runqueue_ns;
		row->runqueue_ns += MIN(whole_number(sum->whole.runqueue_ns), waited_ns);
	}
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (snapshot->events[i].presence == EVENT_PRESENT)
			fill_count(&row->counts[i], &sum->events[i], unseen_ns);
	}
	if (!sum->of_cpu && sum->kind != CACHEBLAME_KIND_IDLE)
		snapshot->unseen_ns += unseen_ns;
}

static int fill_gaps(const struct stratum *stratum, const struct stratum_facts *facts,
		     struct snapshot *snapshot)
{
	CLEANUP(dict_free) struct row_sums sums = {};

	if (add_up(&sums, stratum, facts, snapshot) ||
	    complete_overflow_and_idle(&sums, facts, snapshot))
		return -ENOMEM;
	complete_cpus(&sums, false, snapshot->nr_events);
	complete_cpus(&sums, true, snapshot->nr_events);
	dict_for_each_entry(row, sum, &sums)
		fill_row(*row, sum, facts, snapshot);

	snapshot->gap_ns += facts->gap_ns;
	for (size_t i = 0; i < snapshot->nr_events; i++)
		snapshot->sampling[i].lacks_waits = true;
	return 0;
}

int stratum_close(struct stratum *stratum, const struct stratum_facts *facts,
		  struct snapshot *snapshot)
{
	int ret = facts->gap_ns ? fill_gaps(stratum, facts, snapshot) : 0;

	stratum_free(stratum);
	return ret;
}
