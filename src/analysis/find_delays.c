// SPDX-License-Identifier: BSD-2-Clause
/* Findings about who waited for a CPU, and behind whom. */
#include "analysis/delays.h"
#include "analysis/finders.h"
#include "base/duration.h"

#define LEAST_HELD 0.30 /* of the wait, for a holder to be named */
#define DELAY_FINDINGS 2

/* Namesakes are one finding. */
struct delayed {
	struct owner victim; /* without a pid if there are several */
	size_t nr_processes;
	uint64_t runqueue_ns;
	uint64_t on_cpu_ns;
};

struct delay_cause {
	struct owner holder;
	struct figure held_ns;
};

static struct owner with_namesakes(struct owner owner)
{
	owner.pid = NO_ID;
	owner.start_ns = 0;
	return owner;
}

static bool is_notable(const struct holder *holder, const struct snapshot *snapshot)
{
	double waited = (double)holder->runqueue_ns;

	if (holder->victim.kind != CACHEBLAME_KIND_TASK)
		return false;
	/* An idle CPU takes a moment to wake, which is nobody's fault. */
	for (const struct holder *each = holder; each; each = each->next)
		waited -=
			each->owner.kind == CACHEBLAME_KIND_IDLE ? (double)each->delay_ns.value : 0;
	return wait_is_notable(snapshot, waited, holder->on_cpu_ns);
}

DEFINE_DICT(cause_dict, struct owner, struct delay_cause);

/* Only those holders that something can be done about. */
static int add_causes(struct cause_dict *causes, const struct holder *longest, bool by_name)
{
	for (const struct holder *each = longest; each; each = each->next) {
		const struct owner key = by_name ? with_namesakes(each->owner) : each->owner;
		struct delay_cause *cause;

		if (key.kind != CACHEBLAME_KIND_TASK && key.kind != CACHEBLAME_KIND_THROTTLE)
			continue;
		cause = dict_get(causes, &key);
		if (!cause)
			return -ENOMEM;
		cause->holder = !cause->held_ns.state || cause->holder.pid == each->owner.pid
					? each->owner
					: key;
		figure_add(&cause->held_ns, each->delay_ns);
	}
	return 0;
}

static int find_main_cause(struct delay_cause *most, const struct delayed *delayed,
			   const struct delays *delays, const struct snapshot *snapshot)
{
	CLEANUP(dict_free) struct cause_dict causes = {};

	dict_for_each(longest, &delays->main_holders) {
		if (are_namesakes(&(*longest)->victim, &delayed->victim) &&
		    is_notable(*longest, snapshot) &&
		    add_causes(&causes, *longest, delayed->nr_processes > 1))
			return -ENOMEM;
	}
	dict_for_each(cause, &causes) {
		if (cause->held_ns.value > most->held_ns.value)
			*most = *cause;
	}
	return 0;
}

static void say_cause(struct finding *finding, const struct delayed *delayed,
		      const struct delay_cause *cause)
{
	bool several = delayed->nr_processes > 1;

	if (cause->holder.kind == CACHEBLAME_KIND_THROTTLE) {
		finding->neighbour = cause->holder;
		finding_say(finding, several ? "their cgroup's CPU limit stopped them"
					     : "its cgroup's CPU limit stopped it");
	} else if (several ? are_namesakes(&cause->holder, &delayed->victim)
			   : owner_compare(&cause->holder, &delayed->victim) == 0) {
		finding->is_own_doing = true;
		finding_say(finding, several ? "they were behind each other"
					     : "its own other threads held the CPU");
	} else {
		finding->neighbour = cause->holder;
		finding->evidence = CACHEBLAME_EVIDENCE_OBSERVED;
		finding_say(finding, "%s was observed to hold the CPU",
			    who(finding, &cause->holder));
	}
	finding_say(finding, " for %s %d%% of that wait",
		    cause->held_ns.state == FIGURE_LOWER_BOUND ? "at least" : "about",
		    finding_percent((double)cause->held_ns.value / (double)delayed->runqueue_ns));
}

static int add_delay(struct findings *findings, const struct delayed *delayed,
		     const struct delay_cause *cause)
{
	struct finding *finding = finding_add(findings, FINDING_DELAY, &delayed->victim);

	if (!finding)
		return -ENOMEM;
	finding->lost_ns = delayed->runqueue_ns;
	if (delayed->nr_processes > 1)
		finding_say(finding, "%zu processes of ", delayed->nr_processes);
	finding_say(finding, "%s waited %s for a CPU, and ran for %s",
		    who(finding, &delayed->victim), duration_text(delayed->runqueue_ns),
		    duration_text(delayed->on_cpu_ns));
	if ((double)cause->held_ns.value >= LEAST_HELD * (double)delayed->runqueue_ns) {
		finding_say(finding, "; ");
		say_cause(finding, delayed, cause);
	}
	finding_say(finding, ".");
	return 0;
}

static int longest_wait_first(const void *first, const void *second)
{
	const struct delayed *a = first, *b = second;

	return COMPARE(b->runqueue_ns, a->runqueue_ns) ?: owner_compare(&a->victim, &b->victim);
}

int find_delays(struct findings *findings, const struct snapshot *snapshot)
{
	CLEANUP(dict_free) DICT(struct owner, struct delayed) by_name = {};
	CLEANUP(array_free) ARRAY(struct delayed) notable = {};
	CLEANUP(delays_free) struct delays delays = {};
	int ret = delays_estimate(&delays, snapshot, CACHEBLAME_BY_PROCESS);

	dict_for_each(longest, &delays.main_holders) {
		const struct owner key = with_namesakes((*longest)->victim);
		struct delayed *delayed;

		if (!is_notable(*longest, snapshot))
			continue;
		delayed = dict_get(&by_name, &key);
		if (!delayed)
			return -ENOMEM;
		delayed->victim = delayed->nr_processes++ ? key : (*longest)->victim;
		delayed->runqueue_ns += (*longest)->runqueue_ns;
		delayed->on_cpu_ns += (*longest)->on_cpu_ns;
	}
	dict_for_each(delayed, &by_name) {
		if (array_append(&notable, *delayed))
			return -ENOMEM;
	}
	array_sort(&notable, longest_wait_first);
	for (size_t i = 0; !ret && i < MIN(notable.len, DELAY_FINDINGS); i++) {
		struct delay_cause cause = {};

		ret = find_main_cause(&cause, &notable.at[i], &delays, snapshot)
			      ?: add_delay(findings, &notable.at[i], &cause);
	}
	return ret;
}
