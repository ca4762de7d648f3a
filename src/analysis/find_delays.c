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

	/* An idle CPU takes a moment to wake, which is nobody's fault. */
	return holder->victim.kind == CACHEBLAME_KIND_TASK &&
	       holder->owner.kind != CACHEBLAME_KIND_IDLE &&
	       holder->runqueue_ns >= LEAST_DELAY_NS &&
	       waited >= LEAST_OF_RUN * (double)snapshot->duration_ns &&
	       waited >= LEAST_OF_DEMAND * (waited + (double)holder->on_cpu_ns);
}

static int add_delay(struct findings *findings, const struct holder *holder)
{
	struct finding *finding = finding_add(findings, FINDING_DELAY, &holder->victim);
	int percent = finding_percent(holder->share);

	if (!finding)
		return -ENOMEM;
	finding->lost_ns = holder->runqueue_ns;
	finding_say(finding, "%s waited %s for a CPU, and ran for %s", who(&holder->victim),
		    duration_text(holder->runqueue_ns), duration_text(holder->on_cpu_ns));
	if (holder->share < LEAST_HELD || holder->owner.kind == CACHEBLAME_KIND_OVERFLOW) {
		finding_say(finding, ".");
	} else if (holder->owner.kind == CACHEBLAME_KIND_THROTTLE) {
		finding->neighbour = holder->owner;
		finding_say(finding,
			    "; its cgroup's CPU limit stopped it for about %d%% of that wait.",
			    percent);
	} else if (owner_compare(&holder->owner, &holder->victim) == 0) {
		finding_say(finding,
			    "; its own other threads held the CPU for about %d%% of that wait.",
			    percent);
	} else {
		finding->neighbour = holder->owner;
		finding->evidence = CACHEBLAME_EVIDENCE_OBSERVED;
		finding_say(finding,
			    "; %s was observed to hold the CPU for about %d%% of that wait.",
			    who(&holder->owner), percent);
	}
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
