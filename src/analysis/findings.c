// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/field_sums.h"
#include "analysis/finders.h"
#include "analysis/interrupts.h"
#include "collect/cgroup/title.h"

/* Below this share a thing may be true, but is not the first thing to know. */
#define LEAST_INTERRUPTS 0.05 /* of the process's samples */

const char *const finding_codes[] = {
	[FINDING_RELOAD] = "reload",
	[FINDING_PRESSURE] = "pressure",
	[FINDING_DELAY] = "delay",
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
	finding_say(
		finding,
		"%s %d%% of the %s of %s came in interrupts and softirqs, whose work may be for other tasks.",
		most.state == FIGURE_LOWER_BOUND ? "At least" : "About",
		finding_percent(most.share), profile->snapshot->events[event].name,
		who(finding, victim));
	return 0;
}

/* Time ranks the cache's harm and the CPU's together. Ties keep their order. */
static void rank_by_time(struct findings *findings)
{
	struct finding *list = findings->list.at;

	for (size_t next = 1; next < findings->list.len; next++) {
		struct finding finding = list[next];
		size_t place = next;

		for (; place && list[place - 1].lost_ns < finding.lost_ns; place--)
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
		     const struct weighted_stacks *weighted, const struct hotspots *functions)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks loads = {};
	int ret;

	findings->aliases = &snapshot->aliases;
	ret = find_evictions(findings, snapshot, event) ?: find_delays(findings, snapshot);
	ret = ret ?: find_interrupts(findings, weighted->profile, event);
	ret = ret ?: weigh_loads(weighted->profile, &loads);
	if (!ret && loads.nr_values)
		ret = find_data(findings, &loads);
	ret = ret ?: find_function(findings, weighted, functions);
	/* Packing the members of a contended line closer would make it worse. */
	if (!ret && !findings_have(findings, FINDING_FALSE_SHARING))
		ret = find_layouts(findings,
				   loads.nr_values && !value_has_fields(weighted, weighted->primary)
					   ? &loads
					   : weighted);
	rank_by_time(findings);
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
