// SPDX-License-Identifier: BSD-2-Clause
/* Findings about who waited for a CPU, and behind whom. */
#include "analysis/delays.h"
#include "analysis/finders.h"
#include "base/duration.h"

/* Below these a wait is no news. */
#define LEAST_DELAY_NS (100 * NS_PER_MS)
#define LEAST_OF_RUN 0.02    /* the share of the measurement */
#define LEAST_OF_DEMAND 0.10 /* and of the time that it wanted a CPU for */
#define LEAST_HELD 0.30	     /* of the wait, for a holder to be named */
#define DELAY_FINDINGS 2

static bool is_notable(const struct holder *holder, const struct snapshot *snapshot)
{
	double waited = (double)holder->runqueue_ns;

	if (holder->victim.kind != CACHEBLAME_KIND_TASK)
		return false;
	/* An idle CPU takes a moment to wake, which is nobody's fault. */
	for (const struct holder *each = holder; each; each = each->next)
		waited -=
			each->owner.kind == CACHEBLAME_KIND_IDLE ? (double)each->delay_ns.value : 0;
	return waited >= LEAST_DELAY_NS && waited >= LEAST_OF_RUN * (double)snapshot->duration_ns &&
	       waited >= LEAST_OF_DEMAND * (waited + (double)holder->on_cpu_ns);
}

/* The longest holder that something can be done about, unless it had too little of the wait. */
static const struct holder *main_cause(const struct holder *longest)
{
	for (const struct holder *each = longest; each; each = each->next) {
		if (each->owner.kind == CACHEBLAME_KIND_TASK ||
		    each->owner.kind == CACHEBLAME_KIND_THROTTLE)
			return each->share >= LEAST_HELD ? each : NULL;
	}
	return NULL;
}

static int add_delay(struct findings *findings, const struct holder *longest)
{
	struct finding *finding = finding_add(findings, FINDING_DELAY, &longest->victim);
	const struct holder *holder = main_cause(longest);

	if (!finding)
		return -ENOMEM;
	finding->lost_ns = longest->runqueue_ns;
	finding_say(finding, "%s waited %s for a CPU, and ran for %s%s",
		    who(finding, &longest->victim), duration_text(longest->runqueue_ns),
		    duration_text(longest->on_cpu_ns), holder ? "; " : ".");
	if (!holder)
		return 0;
	if (holder->owner.kind == CACHEBLAME_KIND_THROTTLE) {
		finding->neighbour = holder->owner;
		finding_say(finding, "its cgroup's CPU limit stopped it");
	} else if (owner_compare(&holder->owner, &holder->victim) == 0) {
		finding_say(finding, "its own other threads held the CPU");
	} else {
		finding->neighbour = holder->owner;
		finding->evidence = CACHEBLAME_EVIDENCE_OBSERVED;
		finding_say(finding, "%s was observed to hold the CPU",
			    who(finding, &holder->owner));
	}
	finding_say(finding, " for %s %d%% of that wait.",
		    holder->delay_ns.state == FIGURE_LOWER_BOUND ? "at least" : "about",
		    finding_percent(holder->share));
	return 0;
}

static int longest_wait_first(const void *first, const void *second)
{
	const struct holder *a = first, *b = second;

	return COMPARE(b->runqueue_ns, a->runqueue_ns) ?: owner_compare(&a->victim, &b->victim);
}

int find_delays(struct findings *findings, const struct snapshot *snapshot)
{
	CLEANUP(array_free) ARRAY(struct holder) notable = {};
	CLEANUP(delays_free) struct delays delays = {};
	int ret = delays_estimate(&delays, snapshot, CACHEBLAME_BY_PROCESS);

	dict_for_each(longest, &delays.main_holders) {
		if (!is_notable(*longest, snapshot))
			continue;
		if (array_append(&notable, **longest))
			return -ENOMEM;
	}
	array_sort(&notable, longest_wait_first);
	for (size_t i = 0; !ret && i < MIN(notable.len, DELAY_FINDINGS); i++)
		ret = add_delay(findings, &notable.at[i]);
	return ret;
}
