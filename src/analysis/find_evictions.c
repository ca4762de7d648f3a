// SPDX-License-Identifier: BSD-2-Clause
/* Findings about whose misses a neighbour causes, or may. */
#include <math.h>

#include "analysis/finders.h"
#include "analysis/pressure.h"
#include "analysis/victims.h"
#include "base/duration.h"

/* Misses after waking rest on this many standard errors. */
#define LEAST_ERRORS 4
#define LEAST_MISSES 1000

/* Below these shares a thing may be true, but is not the first thing to know. */
#define LEAST_CAUSED 0.05   /* of the process's misses */
#define LEAST_BLAME 0.30    /* of the misses after waking, where nothing else is known */
#define LEAST_PRESSURE 0.50 /* of a cache's misses */
/* Of all misses. It is low because a thrasher in the target has most of them. */
#define LEAST_VICTIM 0.001
#define VICTIM_FINDINGS 3

/* What there is to say of one victim. */
struct complaint {
	const struct victim *victim;
	const struct evictor *suspect; /* may be NULL */
	bool after_waking;
	size_t nr_alike; /* other victims that it stands for */
	double share;	 /* of all misses, with theirs */
};

/* The kind of wait that the largest part of its reload followed. */
static enum wait_cause main_cause(const struct victim *victim)
{
	enum wait_cause most = CAUSE_SLEPT;

	for (int cause = 0; cause < WAIT_CAUSES; cause++) {
		if (victim->after[cause].value > victim->after[most].value)
			most = cause;
	}
	return most;
}

static double main_cause_share(const struct victim *victim)
{
	return (double)victim->after[main_cause(victim)].value / (double)victim->misses.value;
}

/* A share of n samples, less a warm rate taken from a quarter of them, errs by about 2/sqrt(n). */
static bool has_misses_after_waking(const struct victim *victim)
{
	double misses = (double)victim->misses.value, share, steady;

	if (victim->samples < LEAST_SAMPLES || !victim->reload.value)
		return false;
	share = main_cause_share(victim);
	steady = (double)victim->steady.value / misses;
	return share >= NOTABLE_RELOAD &&
	       share >= LEAST_ERRORS * 2 * sqrt(steady / (double)victim->samples);
}

static double rate_at(const struct curve *curve, int age)
{
	return curve->time_ns[age] ? (double)curve->misses[age] / (double)curve->time_ns[age] : 0;
}

/* The age with the rate that the process stays at or under for half of its time. */
static int median_age(const struct curve *curve)
{
	int median = -1;

	for (int age = 0; age < AGE_BUCKETS; age++) {
		double balance = 0;

		for (int other = 0; other < AGE_BUCKETS; other++)
			balance += (rate_at(curve, other) <= rate_at(curve, age) ? 1 : -1) *
				   (double)curve->time_ns[other];
		if (curve->time_ns[age] && balance >= 0 &&
		    (median < 0 || rate_at(curve, age) <= rate_at(curve, median)))
			median = age;
	}
	return median;
}

/* A quiet tail, as of slices that the host stalled, lowers the warm rate but not the median. */
static bool starts_cold(const struct curve *curve)
{
	int median = curve ? median_age(curve) : -1;
	double excess = 0, misses = 0;

	for (int age = 0; median >= 0 && age < AGE_BUCKETS; age++) {
		misses += (double)curve->misses[age];
		if (age < median)
			excess += (double)curve->misses[age] -
				  rate_at(curve, median) * (double)curve->time_ns[age];
	}
	return excess > NOTABLE_RELOAD / 2 * misses;
}

static bool is_observed(const struct evictor *evictor)
{
	return evictor && evictor->effect.evidence == CACHEBLAME_EVIDENCE_OBSERVED;
}

static const struct evictor *suspect_of(const struct complaint *complaint)
{
	const struct victim *victim = complaint->victim;
	const struct evictor *evictor = victim_main_evictor(victim);
	bool matters;

	if (!evictor || evictor->owner.kind != CACHEBLAME_KIND_TASK ||
	    owner_compare(&evictor->owner, &victim->owner) == 0)
		return NULL;
	if (is_observed(evictor))
		matters = evictor->effect.share.estimate >= LEAST_CAUSED;
	else if (victim->was_examined)
		matters = evictor->effect.suspicion >=
			  (complaint->after_waking ? LEAST_CAUSED : STRONG_SUSPICION);
	else
		matters = complaint->after_waking && evictor->share >= LEAST_BLAME;
	return matters ? evictor : NULL;
}

static void say_observed(struct finding *finding, const struct evictor *evictor, const char *event)
{
	static const char *const bases[WORK_UNITS] = {
		[WORK_INSTRUCTIONS] = "",
		[WORK_ACCESSES] =
			" Instructions were not counted, so its work is taken to be its accesses.",
		[WORK_CPU_TIME] =
			" Instructions were not counted, so its work is taken to be its CPU time, which hides some of the effect.",
	};
	const struct effect *effect = &evictor->effect;
	const char *about = effect->is_lower_bound ? "at least" : "about";

	finding_say(finding, "%s was observed to cause %s %d%%", who(finding, &evictor->owner),
		    about,
		    finding_percent(effect->is_lower_bound ? effect->share.low
							   : effect->share.estimate));
	if (!effect->is_lower_bound)
		finding_say(finding, " (%d%% to %d%%)", finding_percent(effect->share.low),
			    finding_percent(effect->share.high));
	finding_say(finding, " of the %s of %s", event, who(finding, &finding->victim));
	if (effect->has_slowdown && effect->slowdown.low > 0) {
		finding->lost_ns = evictor->extra_cpu_ns.value;
		finding_say(finding,
			    ", which needs %s %.0f%% more CPU time for each %s (about %s in all)",
			    about,
			    100 * (effect->is_lower_bound ? effect->slowdown.low
							  : effect->slowdown.estimate),
			    effect->unit == WORK_ACCESSES ? "access" : "instruction",
			    duration_text(finding->lost_ns));
	} else if (effect->has_slowdown) {
		finding_say(finding, ", with no clear cost in CPU time (at most %.0f%% more)",
			    100 * fmax(effect->slowdown.high, 0));
	}
	finding_say(finding, ".%s ", bases[effect->unit]);
}

static void say_after_waking(struct finding *finding, const struct complaint *complaint,
			     const char *event)
{
	static const char *const causes[] = {
		[CAUSE_SLEPT] = "sleep",
		[CAUSE_PREEMPTED] = "preemption",
		[CAUSE_MIGRATED] = "migration",
	};
	const struct victim *victim = complaint->victim;
	const char *cause = causes[main_cause(victim)];
	double share = main_cause_share(victim);
	double whole = (double)victim->reload.value / (double)victim->misses.value;
	bool is_bound = victim->reload.state == FIGURE_LOWER_BOUND;

	finding_say(finding, "%s %d%% of ", is_bound ? "At least" : "About",
		    finding_percent(share));
	/* It is reload only as far as the evidence goes. */
	if (is_observed(complaint->suspect) &&
	    share <= complaint->suspect->effect.share.estimate + LEAST_CAUSED)
		finding_say(finding, "its misses are reload after %s. ", cause);
	else
		finding_say(finding, "the %s of %s come after waking from %s: refill or new work. ",
			    event, who(finding, &victim->owner), cause);
	/* That is the figure which tables give. */
	if (whole - share >= LEAST_CAUSED)
		finding_say(finding, "With its other kinds of wait, %s %d%% come after waking. ",
			    is_bound ? "at least" : "about", finding_percent(whole));
}

static void say_possible(struct finding *finding, const struct complaint *complaint,
			 const char *event)
{
	const struct evictor *evictor = complaint->suspect;

	finding_say(finding, "%s is a possible cause", who(finding, &evictor->owner));
	if (!complaint->after_waking)
		finding_say(finding, " of the %s of %s", event, who(finding, &finding->victim));
	if (complaint->victim->was_examined)
		finding_say(finding, ": it missed %.*f times as often on that cache",
			    evictor->effect.dose < 1 ? 2 : evictor->effect.dose < 10,
			    evictor->effect.dose);
	else
		finding_say(finding, ": it had %d%% of the misses during those waits",
			    finding_percent(evictor->share));
	finding_say(finding, ", but no control shows whether it matters. ");
}

static uint64_t weight_of(const struct complaint *complaint)
{
	uint64_t after_waking = complaint->after_waking ? complaint->victim->reload.value : 0;

	return complaint->suspect ? MAX(whole_number(complaint->suspect->weight), after_waking)
				  : after_waking;
}

static bool are_alike(const struct complaint *a, const struct complaint *b)
{
	if (!are_namesakes(&a->victim->owner, &b->victim->owner) ||
	    a->after_waking != b->after_waking)
		return false;
	if (!a->suspect || !b->suspect)
		return a->suspect == b->suspect;
	return a->suspect->effect.evidence == b->suspect->effect.evidence &&
	       are_namesakes(&a->suspect->owner, &b->suspect->owner);
}

static int add_complaint(struct findings *findings, const struct complaint *complaint,
			 const char *event)
{
	struct finding *finding =
		finding_add(findings, complaint->after_waking ? FINDING_RELOAD : FINDING_PRESSURE,
			    &complaint->victim->owner);
	const struct evictor *suspect = complaint->suspect;

	if (!finding)
		return -ENOMEM;
	finding->share = complaint->share;
	if (suspect) {
		finding->neighbour = suspect->owner;
		finding->evidence = suspect->effect.evidence;
	}
	if (is_observed(suspect))
		say_observed(finding, suspect, event);
	if (complaint->after_waking)
		say_after_waking(finding, complaint, event);
	if (suspect && !is_observed(suspect))
		say_possible(finding, complaint, event);
	if (complaint->nr_alike)
		finding_say(finding, "The same was found for %zu more of that name. ",
			    complaint->nr_alike);
	finding->message[strlen(finding->message) - 1] = '\0';
	return 0;
}

static int gravest_first(const void *first, const void *second)
{
	const struct complaint *a = first, *b = second;

	return COMPARE(is_observed(b->suspect), is_observed(a->suspect)) ?:
	       COMPARE(weight_of(b), weight_of(a)) ?: owner_compare(&a->victim->owner, &b->victim->owner);
}

static int find_victims(struct findings *findings, const struct victims *victims,
			const struct event_info *event)
{
	CLEANUP(array_free) ARRAY(struct complaint) complaints = {};
	double total = (double)victims->total.misses.value;
	size_t nr_kept = 0;
	int ret = 0;

	array_for_each(victim, &victims->list) {
		struct complaint complaint = { .victim = *victim };
		double misses = (double)(*victim)->misses.value;

		if ((*victim)->owner.kind != CACHEBLAME_KIND_TASK)
			continue;
		complaint.after_waking = misses >= LEAST_PROCESS * total &&
					 has_misses_after_waking(*victim) &&
					 starts_cold((*victim)->curve);
		if (complaint.after_waking || misses >= fmax(LEAST_VICTIM * total, LEAST_MISSES))
			complaint.suspect = suspect_of(&complaint);
		if (!complaint.after_waking && !complaint.suspect)
			continue;
		complaint.share = (double)weight_of(&complaint) / total;
		if (array_append(&complaints, complaint))
			return -ENOMEM;
	}
	array_sort(&complaints, gravest_first);
	array_for_each(complaint, &complaints) {
		struct complaint *kept = complaints.at;

		while (kept < complaints.at + nr_kept && !are_alike(kept, complaint))
			kept++;
		if (kept < complaints.at + nr_kept) {
			kept->nr_alike++;
			kept->share += complaint->share;
		} else if (nr_kept < VICTIM_FINDINGS) {
			complaints.at[nr_kept++] = *complaint;
		}
	}
	for (size_t i = 0; !ret && i < nr_kept; i++)
		ret = add_complaint(findings, &complaints.at[i], event->name);
	return ret;
}

static bool is_named(const struct findings *findings, const struct owner *neighbour)
{
	array_for_each(finding, &findings->list) {
		if (owner_compare(&finding->neighbour, neighbour) == 0)
			return true;
	}
	return false;
}

/* All that can be said without contrasts, and only of a cache that is shared with the target. */
static int find_pressure(struct findings *findings, const struct snapshot *snapshot, size_t event)
{
	CLEANUP(pressures_free) struct pressures pressures = {};
	struct finding *finding;

	if (snapshot->events[event].level != LEVEL_LLC || dict_len(&snapshot->contrasts))
		return 0;
	if (pressures_build(&pressures, snapshot, event, CACHEBLAME_BY_PROCESS))
		return -ENOMEM;
	array_for_each(user, &pressures.list) {
		const struct cache_load *cache = user->cache;
		double share = (double)user->sum.misses / (double)MAX(cache->misses, 1);

		if (user->in_target || user->owner.kind != CACHEBLAME_KIND_TASK ||
		    !cache->holds_target || user->sum.samples < LEAST_SAMPLES ||
		    share < LEAST_PRESSURE || is_named(findings, &user->owner))
			continue;
		finding = finding_add(findings, FINDING_PRESSURE, NULL);
		if (!finding)
			return -ENOMEM;
		finding->neighbour = user->owner;
		finding_say(
			finding,
			"%s has %d%% of the %s on the cache of CPUs %.64s, and is a possible cause of the target's.",
			who(finding, &user->owner), finding_percent(share),
			snapshot->events[event].name, cache->cpus);
		break;
	}
	return 0;
}

int find_evictions(struct findings *findings, const struct snapshot *snapshot, size_t event)
{
	CLEANUP(victims_free) struct victims victims = {};

	/* Page faults after waking are nobody's doing, unless the user asked for blame. */
	if (snapshot->events[event].level == LEVEL_NONE && !snapshot->sampling[event].has_blame)
		return 0;
	return victims_estimate(&victims, snapshot, event, CACHEBLAME_BY_PROCESS, RELOAD_OF_COUNTS) ?:
	       find_victims(findings, &victims, &snapshot->events[event]) ?:
	       find_pressure(findings, snapshot, event);
}
