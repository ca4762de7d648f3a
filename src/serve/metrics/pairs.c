// SPDX-License-Identifier: BSD-2-Clause
#include "serve/metrics/pairs.h"

#include "output/cell.h"
#include "output/must.h"
#include "serve/metrics/name_labels.h"

static bool to_cgroup(struct owner *owner, void *context UNUSED)
{
	*owner = owner_reduce(owner, CACHEBLAME_BY_CGROUP);
	return true;
}

void cgroup_pairs_add(struct cgroup_pairs *pairs, const struct snapshot *snapshot)
{
	struct snapshot **current = &pairs->generations[1], wanted = *snapshot;
	CLEANUP(snapshot_freep) struct snapshot *by_cgroup = NULL;

	if (!snapshot->has_delays || !pairs->limit)
		return;
	memset(&wanted.curves, 0, sizeof(wanted.curves));
	memset(&wanted.votes, 0, sizeof(wanted.votes));
	wanted.pressure = (struct pressure_dict){};
	wanted.warnings = (struct warnings){};
	by_cgroup = must(snapshot_rewrite(&wanted, to_cgroup, NULL));
	dict_for_each_entry(key, contrast, &by_cgroup->contrasts) {
		if (key->by != CACHEBLAME_BY_CGROUP)
			dict_remove(&by_cgroup->contrasts, contrast);
	}
	if (*current)
		must_succeed(snapshot_merge(*current, by_cgroup, NULL, NULL)
				     ?: snapshot_bound_pairs(*current));
	else
		*current = take(by_cgroup);
}

static const char *label_of(const struct owner *owner)
{
	return kind_label(owner->kind) ?: owner->cgroup;
}

static void add_evictors(struct cgroup_pairs *pairs, size_t event)
{
	CLEANUP(victims_free) struct victims victims = {};

	must_succeed(victims_estimate(&victims, pairs->reviewed, event, CACHEBLAME_BY_CGROUP,
				      RELOAD_OF_COUNTS));
	array_for_each(victim, &victims.list) {
		array_for_each(evictor, &(*victim)->evictors) {
			const struct cgroup_pair key = { label_of(&(*victim)->owner),
							 evictor->owner.cgroup, event };

			must_succeed(array_append(&pairs->evictors,
						  { NULL, event, *evictor, key.victim }));
			if (evictor->effect.evidence == CACHEBLAME_EVIDENCE_NOT_SEEN)
				must(dict_get(&pairs->not_seen, &key));
		}
	}
}

static int gravest_first(const void *first, const void *second)
{
	const struct evictor_pair *a = first, *b = second;

	return evictor_compare(&a->evictor, &b->evictor);
}

static void review_evictors(struct cgroup_pairs *pairs)
{
	for (size_t event = 0; event < pairs->reviewed->nr_events; event++) {
		if (pairs->reviewed->sampling[event].has_blame)
			add_evictors(pairs, event);
	}
	array_sort(&pairs->evictors, gravest_first);
	pairs->omitted_evictors = sub_or_zero(pairs->evictors.len, pairs->limit);
	pairs->evictors.len -= pairs->omitted_evictors;
	array_for_each(pair, &pairs->evictors) {
		pair->labels = pair_labels(
			(struct pair_side){ "victim", pair->victim },
			(struct pair_side){ "evictor", label_of(&pair->evictor.owner) },
			evidence_names[pair->evictor.effect.evidence], &pairs->reviewed->aliases);
	}
}

static void review_delays(struct cgroup_pairs *pairs)
{
	CLEANUP(delays_free) struct delays delays = {};

	must_succeed(delays_estimate(&delays, pairs->reviewed, CACHEBLAME_BY_CGROUP));
	pairs->omitted_delays = sub_or_zero(delays.list.len, pairs->limit);
	delays.list.len -= pairs->omitted_delays;
	array_for_each(holder, &delays.list) {
		struct delay_pair *pair = must(array_push(&pairs->delays));

		pair->ratio = (double)holder->delay_ns.value /
			      (double)MAX(pairs->reviewed->duration_ns, 1);
		pair->labels =
			pair_labels((struct pair_side){ "victim", label_of(&holder->victim) },
				    (struct pair_side){ "holder", label_of(&holder->owner) }, NULL,
				    &pairs->reviewed->aliases);
	}
}

static void forget_review(struct cgroup_pairs *pairs)
{
	array_for_each(pair, &pairs->evictors)
		free(pair->labels);
	array_for_each(pair, &pairs->delays)
		free(pair->labels);
	array_free(&pairs->evictors);
	array_free(&pairs->delays);
	dict_free(&pairs->not_seen);
	snapshot_free(take(pairs->reviewed));
}

void cgroup_pairs_review(struct cgroup_pairs *pairs)
{
	const struct snapshot *older = pairs->generations[0], *current = pairs->generations[1];

	if (!current)
		return;
	forget_review(pairs);
	pairs->reviewed = must(snapshot_rewrite(current, NULL, NULL));
	if (older)
		must_succeed(snapshot_merge(pairs->reviewed, older, NULL, NULL));
	if (current->duration_ns >= pairs->generation_ns) {
		snapshot_free(pairs->generations[0]);
		pairs->generations[0] = take(pairs->generations[1]);
	}
	review_evictors(pairs);
	review_delays(pairs);
}

static const char *known_name(const struct cgroup_pairs *pairs, const char *name)
{
	const struct set_member *known =
		pairs->reviewed && name ? dict_find(&pairs->reviewed->strings, name) : NULL;

	return known ? dict_key(&pairs->reviewed->strings, known) : NULL;
}

bool cgroup_pairs_not_seen(const struct cgroup_pairs *pairs, size_t event, const char *victim,
			   const char *evictor)
{
	const struct cgroup_pair key = { known_name(pairs, victim), known_name(pairs, evictor),
					 event };

	return dict_find(&pairs->not_seen, &key);
}

void cgroup_pairs_free(struct cgroup_pairs *pairs)
{
	forget_review(pairs);
	snapshot_free(take(pairs->generations[0]));
	snapshot_free(take(pairs->generations[1]));
}
