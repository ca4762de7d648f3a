// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/field_sums.h"
#include "analysis/finders.h"
#include "analysis/interrupts.h"
#include "base/clock.h"
#include "collect/cgroup/title.h"

/* Below this share a thing may be true, but is not the first thing to know. */
#define LEAST_INTERRUPTS 0.05 /* of the process's samples */

/* Below these a wait is no news. */
#define LEAST_WAIT_NS (100 * NS_PER_MS)
#define LEAST_OF_RUN 0.02    /* the share of the measurement */
#define LEAST_OF_DEMAND 0.10 /* and of the time that it waited or ran */

const char *const finding_codes[] = {
	[FINDING_RELOAD] = "reload",
	[FINDING_PRESSURE] = "pressure",
	[FINDING_DELAY] = "delay",
	[FINDING_BLOCKING] = "blocking",
	[FINDING_INTERRUPTS] = "interrupts",
	[FINDING_FALSE_SHARING] = "false-sharing",
	[FINDING_TRUE_SHARING] = "true-sharing",
	[FINDING_SMALL_PAGES] = "small-pages",
	[FINDING_REMOTE_MEMORY] = "remote-memory",
	[FINDING_FUNCTION] = "function",
	[FINDING_SCATTERED] = "scattered-members",
	[FINDING_DILUTED] = "diluted-members",
};

struct finding *finding_add(struct findings *findings, enum finding_kind kind,
			    const struct owner *victim)
{
	struct owner nobody = owner_of_kind(CACHEBLAME_KIND_IDLE);
	struct finding *finding = array_push(&findings->list);

	if (finding)
		*finding = (struct finding){ .kind = kind,
					     .aliases = findings->aliases,
					     .victim = victim ? *victim : nobody,
					     .neighbour = nobody };
	return finding;
}

int finding_percent(double share)
{
	return share >= 1 ? 100 : (int)MIN(whole_number(100 * share), 99);
}

bool wait_is_notable(const struct snapshot *snapshot, double waited_ns, uint64_t on_cpu_ns)
{
	return waited_ns >= LEAST_WAIT_NS &&
	       waited_ns >= LEAST_OF_RUN * (double)snapshot->duration_ns &&
	       waited_ns >= LEAST_OF_DEMAND * (waited_ns + (double)on_cpu_ns);
}

const char *finding_who(const struct finding *finding, const struct owner *owner,
			char text[WHO_SIZE])
{
	char title[CGROUP_TITLE_SIZE];
	struct cgroup_labels labels;
	bool has_pid = owner->pid != NO_ID, has_name;

	cgroup_labels_parse(owner->cgroup, finding->aliases, &labels);
	has_name = *labels.at[LABEL_POD] || *labels.at[LABEL_CONTAINER];
	snprintf(text, WHO_SIZE, "%.64s%s", owner->comm ?: "a task",
		 has_pid || has_name ? " (" : "");
	if (has_pid)
		append(text, WHO_SIZE, "pid %d%s", owner->pid, has_name ? ", " : ")");
	if (has_name)
		append(text, WHO_SIZE, "%.136s)",
		       cgroup_title(owner->cgroup, finding->aliases, title));
	return text;
}

/* Names the process that was charged the most for them. */
static int find_interrupts(struct findings *findings, const struct profile *profile, size_t event)
{
	CLEANUP(interrupts_free) struct interrupts interrupts = {};
	struct interrupt_share most = {};
	const struct owner *victim = NULL;
	struct finding *finding;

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
	finding = finding_add(findings, FINDING_INTERRUPTS, victim);
	if (!finding)
		return -ENOMEM;
	finding->share =
		(double)most.sum.inside.weight / (double)interrupts.whole[event].all.weight;
	finding_say(
		finding,
		"%s %d%% of the %s of %s came in interrupts and softirqs, whose work may be for other tasks.",
		most.state == FIGURE_LOWER_BOUND ? "At least" : "About",
		finding_percent(most.share), profile->snapshot->events[event].name,
		who(finding, victim));
	return 0;
}

/* Time ranks the cache's harm and the CPU's together. */
static bool costs_more(const struct finding *a, const struct finding *b)
{
	return a->lost_ns != b->lost_ns ? a->lost_ns > b->lost_ns : a->share > b->share;
}

/* Ties keep their order. */
static void rank_by_cost(struct findings *findings)
{
	struct finding *list = findings->list.at;

	for (size_t next = 1; next < findings->list.len; next++) {
		struct finding finding = list[next];
		size_t place = next;

		for (; place && costs_more(&finding, &list[place - 1]); place--)
			list[place] = list[place - 1];
		list[place] = finding;
	}
}

/* Leaves `loads` empty unless the profile has their addresses. */
static int weigh_loads(const struct profile *profile, struct weighted_stacks *loads)
{
	int event = profile ? profile_data_event(profile) : -1;

	if (event < 0 || !event_gives_shares(&profile->snapshot->events[event]))
		return 0;
	return weighted_stacks_open(loads, profile,
				    (struct sample_type){ SAMPLE_TYPE_EVENT, event });
}

int findings_collect(struct findings *findings, const struct snapshot *snapshot, size_t event,
		     const struct weighted_stacks *weighted, const struct hotspots *functions,
		     const struct wait_groups *waits)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks loads = {};
	size_t first_of_data;
	double explained = 0;
	int ret;

	findings->aliases = &snapshot->aliases;
	ret = find_evictions(findings, snapshot, event) ?: find_delays(findings, snapshot);
	ret = ret ?: find_blocking(findings, snapshot, waits);
	ret = ret ?: find_interrupts(findings, weighted->profile, event);
	ret = ret ?: weigh_loads(weighted->profile, &loads);
	first_of_data = findings->list.len;
	if (!ret && loads.nr_values)
		ret = find_data(findings, &loads);
	/* Packing the members of a contended line closer would make it worse. */
	if (!ret && !findings_have(findings, FINDING_FALSE_SHARING))
		ret = find_layouts(findings,
				   loads.nr_values && !value_has_fields(weighted, weighted->primary)
					   ? &loads
					   : weighted);
	for (size_t i = first_of_data; i < findings->list.len; i++)
		explained += findings->list.at[i].share;
	ret = ret ?: find_function(findings, weighted, functions);
	/* A function says only where the misses are whose cause the data gives. */
	if (findings_have(findings, FINDING_FUNCTION))
		findings->list.at[findings->list.len - 1].share -= explained;
	rank_by_cost(findings);
	return ret;
}

bool findings_have(const struct findings *findings, enum finding_kind kind)
{
	array_for_each(finding, &findings->list) {
		if (finding->kind == kind)
			return true;
	}
	return false;
}

void findings_free(struct findings *findings)
{
	array_free(&findings->list);
}
