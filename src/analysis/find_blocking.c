// SPDX-License-Identifier: BSD-2-Clause
/* Findings about programs that spend long on a disk, a lock or a slow reader. */
#include "analysis/finders.h"
#include "base/duration.h"

#define BLOCKING_FINDINGS 2

/* The waits of one name for one reason. */
struct blocking {
	const struct wait_group *longest;
	struct owner owner;
	uint64_t waited_ns;
};

static uint64_t on_cpu_ns_of(const struct snapshot *snapshot, const struct owner *who)
{
	uint64_t sum = 0;

	dict_for_each_entry(owner, usage, &snapshot->tasks) {
		if (owner->kind == CACHEBLAME_KIND_TASK && owner->comm == who->comm &&
		    (who->pid == NO_ID || owner->pid == who->pid))
			sum += usage->on_cpu_ns;
	}
	return sum;
}

static int add_blocking(struct findings *findings, const struct blocking *blocking,
			uint64_t on_cpu_ns)
{
	struct finding *finding = finding_add(findings, FINDING_BLOCKING, &blocking->owner);
	const struct wait_group *longest = blocking->longest;

	if (!finding)
		return -ENOMEM;
	finding->lost_ns = blocking->waited_ns;
	finding->wait = *longest->key;
	finding_say(finding, "%s waited about %s for %s, and ran for %s",
		    who(finding, &blocking->owner), duration_text(blocking->waited_ns),
		    wait_reason_words[longest->key->reason], duration_text(on_cpu_ns));
	if (finding->wait.functions[0])
		finding_say(
			finding, "; %d%% of that wait was in %s",
			finding_percent((double)longest->time.weight / (double)blocking->waited_ns),
			wait_group_place(longest, (char[WAIT_PLACE_SIZE]){ 0 }));
	finding_say(finding, ".");
	return 0;
}

static int longest_first(const void *first, const void *second)
{
	const struct blocking *a = first, *b = second;

	return COMPARE(b->waited_ns, a->waited_ns) ?: owner_compare(&a->owner, &b->owner);
}

int find_blocking(struct findings *findings, const struct snapshot *snapshot,
		  const struct wait_groups *waits)
{
	CLEANUP(dict_free) DICT(struct wait_group_key, struct blocking) sums = {};
	CLEANUP(array_free) ARRAY(struct blocking) list = {};
	size_t found = 0;

	array_for_each(group, &waits->list) {
		const struct wait_group_key key = { .comm = (*group)->key->comm,
						    .reason = (*group)->key->reason };
		struct blocking *sum;

		/* The delays know more of waits for a CPU. */
		if (key.reason == REASON_CPU || key.reason == REASON_OTHER)
			continue;
		sum = dict_get(&sums, &key);
		if (!sum)
			return -ENOMEM;
		if (!sum->longest)
			*sum = (struct blocking){ .longest = *group, .owner = (*group)->owner };
		else if (owner_compare(&sum->owner, &(*group)->owner) != 0)
			sum->owner = owner_reduce(&sum->owner, CACHEBLAME_BY_COMM);
		sum->waited_ns += (*group)->time.weight;
	}
	dict_for_each(sum, &sums) {
		if (wait_is_notable(snapshot, (double)sum->waited_ns, 0) &&
		    array_append(&list, *sum))
			return -ENOMEM;
	}
	array_sort(&list, longest_first);
	for (size_t i = 0; i < list.len && found < BLOCKING_FINDINGS; i++) {
		uint64_t on_cpu_ns = on_cpu_ns_of(snapshot, &list.at[i].owner);

		if (!wait_is_notable(snapshot, (double)list.at[i].waited_ns, on_cpu_ns))
			continue;
		if (add_blocking(findings, &list.at[i], on_cpu_ns))
			return -ENOMEM;
		found++;
	}
	return 0;
}
