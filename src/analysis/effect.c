// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/effect.h"

#include <math.h>

#include "analysis/student.h"

/* The two-sided risk of an accusation by chance: for one pair, and for all of a report's. */
#define PAIR_RISK 0.001
#define REPORT_RISK 0.01
#define LEAST_SHARE 0.02
/* What no number of windows removes: a control is never quite the victim without the neighbour. */
#define RELATIVE_BIAS 0.05
#define ABSOLUTE_BIAS 0.01
/* An age of quiet gives a miss rate if it has this share of the work of them all. */
#define LEAST_AGE_WORK 0.05

const char *const evidence_names[] = {
	[CACHEBLAME_EVIDENCE_POSSIBLE] = "possible",
	[CACHEBLAME_EVIDENCE_OBSERVED] = "observed",
	[CACHEBLAME_EVIDENCE_NOT_SEEN] = "not-seen",
};

static double clamp(double value, double least, double most)
{
	return fmax(least, fmin(value, most));
}

/* That of a ratio estimator, with each window as one observation. */
static double standard_error(const struct contrast *contrast, double sum, struct moments moments)
{
	double rate = sum / contrast->matched.work;
	double squares =
		moments.squares - 2 * rate * moments.by_work + rate * rate * contrast->work_squares;

	return sqrt(fmax(squares, 0) * contrast->windows / (contrast->windows - 1));
}

/*
 * The excess varies between windows mostly because the neighbour does, which is no error in their
 * total. That error is the victim's own variation, which the controls show, in both arms.
 */
static double error_of_total(const struct contrast *contrast, const struct excess *excess,
			     double cost)
{
	return fmin(standard_error(contrast, excess->sum, excess->moments),
		    2 * standard_error(contrast, cost - excess->sum, excess->predicted));
}

/*
 * Carries an excess over to the active slots that had no control: by their work, by the neighbour's
 * misses, and by the controls' miss rate. Each can be wrong, so the interval spans all three.
 */
static struct interval extrapolate(const struct contrast *contrast, double excess)
{
	const struct activity *matched = &contrast->matched;
	double misses = contrast->exposed.misses - matched->misses;
	double work = (contrast->exposed.work - matched->work) / matched->work;
	double dose = contrast->matched_dose > 0
			      ? contrast->exposed_dose / contrast->matched_dose - 1
			      : work;
	double a = clamp(excess * work, 0, misses), b = clamp(excess * dose, 0, misses);
	double c = clamp(misses - work * (matched->misses - excess), 0, misses);

	return (struct interval){ excess + clamp(c, fmin(a, b), fmax(a, b)),
				  excess + fmin(c, fmin(a, b)), excess + fmax(c, fmax(a, b)) };
}

static struct interval share_caused(const struct contrast *contrast, double margin, double examined,
				    double misses)
{
	double excess = contrast->misses.sum;
	double estimate = clamp(extrapolate(contrast, excess).estimate / examined, 0, 1);
	double low = extrapolate(contrast, excess - margin).low / examined;
	double high = (extrapolate(contrast, fmax(excess, 0) + margin).high + contrast->residual) /
		      examined;
	double bias = RELATIVE_BIAS * estimate + ABSOLUTE_BIAS;
	/* Any part of the misses that were not examined may be its doing. */
	double coverage = examined / fmax(examined, misses);

	return (struct interval){ estimate, clamp((low - bias) * coverage, 0, estimate),
				  clamp((high + bias) * coverage + 1 - coverage, estimate, 1) };
}

/* What the controls still miss because the victim is refilling from the neighbour's last turn. */
struct refill {
	double share;	/* of the examined misses, that this hides */
	bool is_clear;	/* beyond chance */
	bool may_go_on; /* beyond the longest quiet spells */
};

static double miss_rate(const struct activity *activity)
{
	return activity->misses / activity->work;
}

static bool falls(const struct activity *earlier, const struct activity *later, double deviation)
{
	return miss_rate(earlier) - miss_rate(later) >
	       fmax(2 * deviation * sqrt(1 / earlier->work + 1 / later->work),
		    RELATIVE_BIAS * miss_rate(later));
}

static struct refill find_refill(const struct contrast *contrast, double examined)
{
	const struct activity *matched = &contrast->matched, *ages[QUIET_AGES];
	double predicted = matched->misses - contrast->misses.sum, deviation, hidden, last_fall;
	struct activity quiet = {};
	struct refill refill;
	int count = 0;

	for (int age = 0; age < QUIET_AGES; age++)
		activity_add(&quiet, &contrast->quiet[age]);
	for (int age = 0; age < QUIET_AGES; age++) {
		if (contrast->quiet[age].work > fmax(LEAST_AGE_WORK * quiet.work, 0))
			ages[count++] = &contrast->quiet[age];
	}
	if (count < 2)
		return (struct refill){ .may_go_on = true };
	/* Of the controls' miss rate over one unit of work. */
	deviation = fmax(standard_error(contrast, predicted, contrast->misses.predicted),
			 sqrt(fmax(predicted, 0))) /
		    sqrt(matched->work) * sqrt(fmin(quiet.work / matched->work, 1));
	hidden = (predicted / matched->work - miss_rate(ages[count - 1])) * contrast->exposed.work +
		 quiet.misses - miss_rate(ages[count - 1]) * quiet.work;
	refill.share = clamp(hidden / examined, 0, 1);
	refill.is_clear = falls(ages[0], ages[count - 1], deviation);
	/* The longest spells are few, so a curve that fell is not flat just for lack of proof. */
	last_fall = (miss_rate(ages[count - 2]) - miss_rate(ages[count - 1])) *
		    (contrast->exposed.work + quiet.work);
	if (falls(ages[count - 2], ages[count - 1], deviation))
		refill.may_go_on = last_fall > LEAST_SHARE * examined;
	else
		refill.may_go_on = refill.is_clear && last_fall > RELATIVE_BIAS * examined;
	return refill;
}

static void add_refill(struct effect *effect, struct refill refill)
{
	struct interval *share = &effect->share;

	share->estimate = fmin(share->estimate + (refill.is_clear ? refill.share : 0), 1);
	share->high = fmin(share->high + refill.share, 1);
	/* Misses slow the victim, so counting them by its CPU time hides some too. */
	effect->is_lower_bound = refill.may_go_on || effect->unit == WORK_CPU_TIME;
	if (effect->is_lower_bound)
		share->high = 1;
}

static double slowdown_of(double extra_ns, double on_cpu_ns)
{
	double share = clamp(extra_ns / on_cpu_ns, -1, 0.99);

	return share / (1 - share);
}

/* Time is carried over to the whole run as the misses were. */
static void add_slowdown(struct effect *effect, const struct contrast *contrast,
			 const struct activity *examined, double t)
{
	double excess_ns = contrast->on_cpu_ns.sum;
	double margin_ns =
		t * error_of_total(contrast, &contrast->on_cpu_ns, contrast->matched.on_cpu_ns);
	double scale = examined->misses / contrast->misses.sum;
	double extra_ns = excess_ns * scale * effect->share.estimate;
	double low_ns = (excess_ns - margin_ns) * scale, high_ns = (excess_ns + margin_ns) * scale;

	low_ns *= low_ns > 0 ? effect->share.low : effect->share.high;
	high_ns *= high_ns > 0 ? effect->share.high : effect->share.low;
	effect->has_slowdown = true;
	effect->slowdown = (struct interval){ slowdown_of(extra_ns, examined->on_cpu_ns),
					      slowdown_of(low_ns, examined->on_cpu_ns),
					      slowdown_of(high_ns, examined->on_cpu_ns) };
	effect->ns_per_miss = clamp(extra_ns, 0, examined->on_cpu_ns) / examined->misses;
}

struct effect effect_of(const struct contrast *contrast, const struct contrast *whole,
			double misses, enum work_unit unit, size_t nr_pairs)
{
	const struct activity *examined = &whole->exposed;
	struct effect effect = { .unit = unit };
	double excess = contrast->misses.sum, error, t, unwatched;
	unsigned int freedom;
	struct interval share;
	struct refill refill;
	bool beyond_chance;

	if (!(examined->misses > 0) || !(examined->on_cpu_ns > 0))
		return effect;
	effect.dose = fmax(contrast->exposed_dose, 0) / examined->misses;
	effect.suspicion = clamp(MISSES_PER_LINE * effect.dose, 0,
				 fmin(contrast->exposed.misses / examined->misses, 1));
	if (contrast->windows < LEAST_WINDOWS || !(contrast->matched.work > 0))
		return effect;

	freedom = (unsigned int)fmin(contrast->windows - 1, UINT16_MAX);
	/* A few windows can agree by luck, but never better than counting allows. */
	error = fmax(standard_error(contrast, excess, contrast->misses.moments),
		     sqrt(contrast->matched.misses));
	t = student_limit(0.05, freedom);
	share = share_caused(contrast, t * error, examined->misses, misses);
	/* What it may have caused in windows where busier neighbours took every place. */
	unwatched = clamp((whole->crowded - contrast->crowded) / examined->misses, 0, 1);
	share.high = fmin(share.high + unwatched, 1);
	refill = find_refill(contrast, examined->misses);
	beyond_chance =
		excess > 0 && share.estimate >= LEAST_SHARE &&
		excess > error * student_limit(fmin(PAIR_RISK, REPORT_RISK / (double)nr_pairs),
					       freedom);
	if (beyond_chance)
		effect.suspicion = fmax(effect.suspicion, share.estimate);

	/* An excess far above the lines that it brought in may be a coincidence of timers. */
	if (beyond_chance && excess - t * error <= MISSES_PER_LINE * contrast->matched_dose)
		effect.evidence = CACHEBLAME_EVIDENCE_OBSERVED;
	else if (share.high <= NOT_SEEN_BOUND &&
		 !(refill.is_clear && refill.share > ABSOLUTE_BIAS &&
		   effect.suspicion > NOT_SEEN_BOUND))
		effect.evidence = CACHEBLAME_EVIDENCE_NOT_SEEN;
	if (!refill.is_clear)
		effect.suspicion = fmin(effect.suspicion, share.high);
	if (effect.evidence == CACHEBLAME_EVIDENCE_POSSIBLE)
		return effect;

	effect.share = share;
	if (effect.evidence != CACHEBLAME_EVIDENCE_OBSERVED)
		return effect;
	error = error_of_total(contrast, &contrast->misses, contrast->matched.misses);
	effect.share = share_caused(contrast, t * error, examined->misses, misses);
	effect.share.high += unwatched;
	refill.may_go_on |= unwatched > NOT_SEEN_BOUND;
	add_refill(&effect, refill);
	if (unit != WORK_CPU_TIME)
		add_slowdown(&effect, contrast, examined, t);
	return effect;
}
