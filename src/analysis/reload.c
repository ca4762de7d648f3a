// SPDX-License-Identifier: BSD-2-Clause
/* Warm rates, and the misses above them. blame.c shares those out. */
#include "analysis/reload.h"

#include <math.h>

/* Samples after waits, below which a process's reload is unknown. */
#define FEWEST_SAMPLES 50

/* The warm rate comes from the oldest ages that hold this share of the time... */
#define WARM_SHARE 0.25
/* ...leaving out the very oldest, up to this share: slices that an interrupt or the host stretched.
 */
#define RARE_SHARE 0.10
/* Up to this share, if slices on average fill less than THIN of those ages. */
#define THIN_SHARE 0.40
#define THIN 0.15
/* From this bucket on (131 us), the quiet microseconds at a slice's end do not matter. */
#define FIRST_LONG_BUCKET 4

/* The sums over a run of ages. */
struct stretch {
	double time_ns;
	double misses;
	double samples;
};

static struct stretch stretch_of(const struct curve *curve, int from, int to)
{
	struct stretch sum = {};

	for (int age = from; age < to; age++) {
		sum.time_ns += (double)curve->time_ns[age];
		sum.misses += (double)curve->misses[age];
		sum.samples += (double)curve->samples[age];
	}
	return sum;
}

static double rate_of(struct stretch stretch)
{
	return stretch.time_ns > 0 ? stretch.misses / stretch.time_ns : 0;
}

/* Whether `young` misses `factor` times as fast as `old`, by more than chance would have it. */
static bool is_colder(struct stretch young, struct stretch old, double factor)
{
	double samples = young.samples + old.samples;
	double share = young.time_ns / (young.time_ns + old.time_ns);

	if (young.time_ns <= 0 || old.time_ns <= 0 || rate_of(young) <= factor * rate_of(old))
		return false;
	return young.samples - samples * share > 3 * sqrt(samples * share * (1 - share));
}

/* How much of the bucket a slice fills on average. Nearly every slice fills the first. */
static double fill_of(const struct curve *curve, int age)
{
	double width_ns = (double)age_bucket_start_ns(MAX(age, 1));

	if (!curve->time_ns[0])
		return 1;
	return (double)curve->time_ns[age] / width_ns /
	       ((double)curve->time_ns[0] / (double)age_bucket_start_ns(1));
}

static bool is_rare(const struct curve *curve, int age, double all_ns)
{
	double share = stretch_of(curve, age, AGE_BUCKETS).time_ns / all_ns;

	return share < (fill_of(curve, age) < THIN ? THIN_SHARE : RARE_SHARE);
}

/* An error in the warm rate matters only if the misses called warm are many beside the reload. */
static bool warm_misses_matter(const struct curve *curve, struct warm_rate warm_rate)
{
	return warm_rate.misses_per_ns * stretch_of(curve, 0, AGE_BUCKETS).time_ns >
	       0.1 * (double)reload_above(curve, warm_rate);
}

/* A curve that is falling at its last step, which ends at `to`, may fall further. */
static bool is_still_falling(const struct curve *curve, struct warm_rate warm_rate, int to)
{
	int step = MIN(warm_rate.from_bucket + 1, to - 1);

	return is_colder(stretch_of(curve, step - 1, step), stretch_of(curve, step, to), 1.25) &&
	       warm_misses_matter(curve, warm_rate);
}

/*
 * A cold task gets less done, and so has fewer of its steady misses than the warm rate takes off.
 * The shortfall can be as large as the warm rate's share of the cold one.
 */
static bool is_slowed_by_misses(const struct curve *curve, struct warm_rate warm_rate,
				struct stretch warm)
{
	for (int to = 1; to <= warm_rate.from_bucket; to++) {
		if (is_colder(stretch_of(curve, 0, to), warm, 3))
			return false;
	}
	return is_colder(stretch_of(curve, 0, warm_rate.from_bucket), warm, 1.05);
}

/* Slices that end in mid-burst leave a curve that rises, or that is over within microseconds. */
static bool was_never_seen_warm(const struct curve *curve, struct warm_rate warm_rate,
				struct stretch warm)
{
	return warm_rate.from_bucket == 0 ||
	       is_colder(warm, stretch_of(curve, 0, warm_rate.from_bucket), 1.25) ||
	       (warm_rate.from_bucket < FIRST_LONG_BUCKET && warm_misses_matter(curve, warm_rate));
}

/*
 * A slice ends with microseconds of going to sleep, which can be as long as the first age and miss
 * little. In short slices they would dilute the warm rate, and steady misses would pass for reload.
 */
static struct stretch without_tails(const struct curve *curve, struct stretch warm)
{
	warm.time_ns -= fmin((double)curve->time_ns[0], warm.time_ns / 2);
	return warm;
}

static struct warm_rate find_warm_rate(const struct curve *curve)
{
	struct stretch all = stretch_of(curve, 0, AGE_BUCKETS), warm;
	struct warm_rate warm_rate = { .state = FIGURE_ESTIMATE };
	int from, to = AGE_BUCKETS;

	if (all.samples < FEWEST_SAMPLES || all.time_ns <= 0)
		return (struct warm_rate){ .state = FIGURE_UNKNOWN };
	while (is_rare(curve, to - 1, all.time_ns))
		to--;
	from = to - 1;
	while (from > 0 && stretch_of(curve, from, to).time_ns < WARM_SHARE * all.time_ns)
		from--;

	/* Where the youngest of those ages is plainly still cold, the rest say more by themselves.
	 */
	while (from + 1 < to && from + 1 >= FIRST_LONG_BUCKET &&
	       fill_of(curve, from + 1) > 2 * THIN &&
	       is_colder(stretch_of(curve, from, from + 1), stretch_of(curve, from + 1, to), 1.5))
		from++;

	warm = stretch_of(curve, from, to);
	warm_rate.from_bucket = from;
	warm_rate.misses_per_ns =
		rate_of(from < FIRST_LONG_BUCKET ? without_tails(curve, warm) : warm);

	if (was_never_seen_warm(curve, warm_rate, warm) || is_still_falling(curve, warm_rate, to) ||
	    is_slowed_by_misses(curve, warm_rate, warm))
		warm_rate.state = FIGURE_LOWER_BOUND;
	return warm_rate;
}

uint64_t reload_above(const struct curve *curve, struct warm_rate warm_rate)
{
	struct stretch young = stretch_of(curve, 0, warm_rate.from_bucket);
	double excess = young.misses - warm_rate.misses_per_ns * young.time_ns;

	return whole_number(excess);
}

static int gather_curves(struct reload_report *report, const struct snapshot *snapshot,
			 size_t event)
{
	dict_for_each_entry(key, curve, &snapshot->curves) {
		struct reload_process *process;

		if (key->event != event || key->wait_class >= WAIT_CLASSES)
			continue;
		process = dict_get(&report->processes, &key->owner);
		if (!process)
			return -ENOMEM;
		process->classes[key->wait_class] = curve;
		/* A new task's first slice is a cold start, which is neither reload nor steady
		 * running. */
		if (key->wait_class != WAIT_UNSEEN)
			curve_add(&process->after_waits, curve);
	}
	return 0;
}

static void estimate_process(struct reload_process *process)
{
	process->warm_rate = find_warm_rate(&process->after_waits);
	for (int wait_class = 0; wait_class < WAIT_CLASSES; wait_class++) {
		const struct curve *curve = process->classes[wait_class];

		for (int age = 0; curve && age < AGE_BUCKETS; age++) {
			process->misses += curve->misses[age];
			process->samples += curve->samples[age];
		}
		if (curve && wait_class != WAIT_UNSEEN)
			process->after[wait_cause_of(wait_class)] +=
				reload_above(curve, process->warm_rate);
	}
	/* With samples enough, and hardly any after a wait, it is known to have no reload. */
	if (process->warm_rate.state == FIGURE_UNKNOWN &&
	    (double)process->samples >=
		    MAX(FEWEST_SAMPLES,
			100 * stretch_of(&process->after_waits, 0, AGE_BUCKETS).samples))
		process->warm_rate.state = FIGURE_ESTIMATE;
}

int reload_estimate(struct reload_report *report, const struct snapshot *snapshot, size_t event)
{
	*report = (struct reload_report){};
	if (gather_curves(report, snapshot, event))
		return -ENOMEM;
	dict_for_each(process, &report->processes) {
		estimate_process(process);
		if (snapshot->sampling[event].lacks_waits && state_known(process->warm_rate.state))
			process->warm_rate.state = FIGURE_LOWER_BOUND;
	}
	return blame_estimate(report, snapshot, event);
}

void reload_report_free(struct reload_report *report)
{
	dict_free(&report->processes);
	array_free(&report->blame);
}
