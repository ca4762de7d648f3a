// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/findings.h"

#include <math.h>

#include "analysis/interrupts.h"
#include "analysis/pressure.h"
#include "analysis/victims.h"
#include "base/append.h"

/* A finding rests on this many samples, and a reload on this many standard errors. */
#define LEAST_SAMPLES 100
#define LEAST_ERRORS 4

/* Below these shares a thing may be true, but is not the first thing to know. */
#define LEAST_RELOAD 0.10     /* of the process's misses */
#define LEAST_PROCESS 0.01    /* of all misses */
#define LEAST_BLAME 0.30      /* of that reload */
#define LEAST_PRESSURE 0.50   /* of a cache's misses */
#define LEAST_INTERRUPTS 0.05 /* of the process's samples */
#define LEAST_FUNCTION 0.20   /* of all samples */
#define RELOAD_FINDINGS 3

#define WHO_SIZE 160

/* Rounded, but never up to all of it. */
static int percent(double share)
{
	return share >= 1 ? 100 : (int)MIN(whole_number(100 * share), 99);
}

/* "web (pid 12)" */
static const char *who(const struct owner *owner, char text[WHO_SIZE])
{
	snprintf(text, WHO_SIZE, "%.64s", owner->comm ?: "a task");
	if (owner->pid != NO_ID)
		append(text, WHO_SIZE, " (pid %d)", owner->pid);
	return text;
}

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

/* Blame tells preemption from the rest; for another cause, the share is of all reload. */
static double blame_share(const struct victim *victim, const struct evictor *evictor)
{
	if (main_cause(victim) != CAUSE_PREEMPTED)
		return evictor->share;
	return (double)evictor->after_preemption.value /
	       (double)victim->after[CAUSE_PREEMPTED].value;
}

static void describe_blame(const struct victim *victim, char *text, size_t size)
{
	const struct evictor *most = victim_main_evictor(victim);
	char name[WHO_SIZE];

	*text = '\0';
	array_for_each(evictor, &victim->evictors) {
		if (blame_share(victim, evictor) > blame_share(victim, most))
			most = evictor;
	}
	if (most && most->owner.kind == CACHEBLAME_KIND_TASK &&
	    blame_share(victim, most) >= LEAST_BLAME)
		snprintf(text, size, "; %d%% of %s is blamed on %s",
			 percent(blame_share(victim, most)),
			 main_cause(victim) == CAUSE_PREEMPTED ? "that" : "its reload",
			 owner_compare(&most->owner, &victim->owner) ? who(&most->owner, name)
								     : "its own other threads");
}

static int add_reload(struct warnings *findings, const struct event_info *event,
		      const struct victim *victim)
{
	static const char *const causes[] = {
		[CAUSE_SLEPT] = "sleep",
		[CAUSE_PREEMPTED] = "preemption",
		[CAUSE_MIGRATED] = "migration",
	};
	char name[WHO_SIZE], blame[WHO_SIZE + 64];

	describe_blame(victim, blame, sizeof(blame));
	return warnings_add(findings, "reload", "%s %d%% of the %s of %s are reload after %s%s.",
			    victim->reload.state == FIGURE_LOWER_BOUND ? "At least" : "About",
			    percent(main_cause_share(victim)), event->name,
			    who(&victim->owner, name), causes[main_cause(victim)], blame);
}

/* A share of n samples, less a warm rate taken from a quarter of them, errs by about 2/sqrt(n). */
static bool is_notable(const struct victim *victim, uint64_t total)
{
	double misses = (double)victim->misses.value, share, steady;

	if (victim->owner.kind != CACHEBLAME_KIND_TASK || victim->samples < LEAST_SAMPLES ||
	    !victim->reload.value)
		return false;
	share = main_cause_share(victim);
	steady = (double)victim->steady.value / misses;
	return misses >= LEAST_PROCESS * (double)total && share >= LEAST_RELOAD &&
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
	return excess > LEAST_RELOAD / 2 * misses;
}

static int find_reload(struct warnings *findings, const struct snapshot *snapshot, size_t event)
{
	CLEANUP(victims_free) struct victims victims = {};
	int ret = victims_estimate(&victims, snapshot, event, CACHEBLAME_BY_PROCESS,
				   RELOAD_OF_COUNTS);
	int left = RELOAD_FINDINGS;

	for (size_t i = 0; !ret && left && i < victims.list.len; i++) {
		const struct victim *victim = victims.list.at[i];

		if (!is_notable(victim, victims.total.misses.value) || !starts_cold(victim->curve))
			continue;
		ret = add_reload(findings, &snapshot->events[event], victim);
		left--;
	}
	return ret;
}

/* A neighbour matters only where the event is of a cache that it shares with the target. */
static int find_pressure(struct warnings *findings, const struct snapshot *snapshot, size_t event)
{
	CLEANUP(pressures_free) struct pressures pressures = {};
	char name[WHO_SIZE];

	if (snapshot->events[event].level != LEVEL_LLC)
		return 0;
	if (pressures_build(&pressures, snapshot, event, CACHEBLAME_BY_PROCESS))
		return -ENOMEM;
	array_for_each(cache_user, &pressures.list) {
		const struct cache_load *cache = cache_user->cache;
		double share = (double)cache_user->sum.misses / (double)MAX(cache->misses, 1);

		if (cache_user->in_target || cache_user->owner.kind != CACHEBLAME_KIND_TASK ||
		    !cache->holds_target || cache_user->sum.samples < LEAST_SAMPLES ||
		    share < LEAST_PRESSURE)
			continue;
		return warnings_add(
			findings, "pressure",
			"A neighbour, %s, has %d%% of the %s on the cache of CPUs %.64s. That is pressure, not reload.",
			who(&cache_user->owner, name), percent(share), snapshot->events[event].name,
			cache->cpus);
	}
	return 0;
}

/* Names the process that was charged the most for them. */
static int find_interrupts(struct warnings *findings, const struct profile *profile, size_t event)
{
	CLEANUP(interrupts_free) struct interrupts interrupts = {};
	struct interrupt_share most = {};
	const struct owner *victim = NULL;
	char name[WHO_SIZE];

	if (!profile)
		return 0;
	if (interrupts_build(&interrupts, profile))
		return -ENOMEM;
	dict_for_each_key(owner, &interrupts.owners) {
		struct interrupt_share share = interrupt_share_of(&interrupts, owner, event);

		if (owner->kind != CACHEBLAME_KIND_TASK || share.share < LEAST_INTERRUPTS ||
		    share.sum.all.samples < LEAST_SAMPLES ||
		    (double)share.sum.all.weight <
			    LEAST_PROCESS * (double)interrupts.whole[event].all.weight ||
		    share.sum.inside.weight <= most.sum.inside.weight)
			continue;
		most = share;
		victim = owner;
	}
	if (!victim)
		return 0;
	return warnings_add(
		findings, "interrupts",
		"%s %d%% of the %s of %s came in interrupts and softirqs, whose work may be for other tasks.",
		most.state == FIGURE_LOWER_BOUND ? "At least" : "About", percent(most.share),
		profile->snapshot->events[event].name, who(victim, name));
}

static int find_function(struct warnings *findings, const struct weighted_stacks *weighted,
			 const struct hotspots *functions)
{
	const struct stack_value *value = &weighted->values[weighted->primary];
	const struct hotspot *top = functions->list.len ? functions->list.at[0] : NULL;
	double share;

	if (!top || !top->named || !value->whole.weight ||
	    top->self[weighted->primary].samples < LEAST_SAMPLES)
		return 0;
	share = (double)top->self[weighted->primary].weight / (double)value->whole.weight;
	if (share < LEAST_FUNCTION)
		return 0;
	return warnings_add(findings, "function", "%d%% of %s %s in %s%.200s%s.", percent(share),
			    value->name, value->is_time ? "is" : "are",
			    top->key->kernel ? "the kernel's " : "", top->key->function,
			    strlen(top->key->function) > 200 ? ".." : "");
}

int findings_collect(struct warnings *findings, const struct snapshot *snapshot, size_t event,
		     const struct weighted_stacks *weighted, const struct hotspots *functions)
{
	return find_reload(findings, snapshot, event)
		       ?: find_pressure(findings, snapshot, event)
		       ?: find_interrupts(findings, weighted->profile, event)
		       ?: find_function(findings, weighted, functions);
}
