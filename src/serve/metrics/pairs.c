// SPDX-License-Identifier: BSD-2-Clause
#include "serve/metrics/pairs.h"

#include "output/cell.h"
#include "serve/metrics/exposition.h"

static bool to_cgroup(struct owner *owner, void *context UNUSED)
{
	*owner = owner_reduce(owner, CACHEBLAME_BY_CGROUP);
	return true;
}

int cgroup_pairs_add(struct cgroup_pairs *pairs, const struct snapshot *snapshot)
{
	struct snapshot **current = &pairs->generations[1], wanted = *snapshot;
	CLEANUP(snapshot_freep) struct snapshot *by_cgroup = NULL;

	if (!snapshot->has_delays || !pairs->limit)
		return 0;
	memset(&wanted.curves, 0, sizeof(wanted.curves));
	memset(&wanted.votes, 0, sizeof(wanted.votes));
	wanted.pressure = (struct pressure_dict){};
	wanted.warnings = (struct warnings){};
	by_cgroup = snapshot_rewrite(&wanted, to_cgroup, NULL);
	if (!by_cgroup)
		return -ENOMEM;
	dict_for_each_entry(key, contrast, &by_cgroup->contrasts) {
		if (key->by != CACHEBLAME_BY_CGROUP)
			dict_remove(&by_cgroup->contrasts, contrast);
	}

	if (*current && (*current)->duration_ns >= PAIR_GENERATION_NS) {
		snapshot_free(pairs->generations[0]);
		pairs->generations[0] = take(*current);
	}
	if (!*current) {
		*current = take(by_cgroup);
		return 0;
	}
	return snapshot_merge(*current, by_cgroup, NULL, NULL)
		       ?: snapshot_bound_contrasts(*current);
}

static const char *label_of(const struct owner *owner)
{
	return kind_label(owner->kind) ?: owner->cgroup;
}

static int add_evictors(struct cgroup_pairs *pairs, size_t event)
{
	CLEANUP(victims_free) struct victims victims = {};

	if (victims_estimate(&victims, pairs->reviewed, event, CACHEBLAME_BY_CGROUP,
			     RELOAD_OF_COUNTS))
		return -ENOMEM;
	array_for_each(victim, &victims.list) {
		array_for_each(evictor, &(*victim)->evictors) {
			struct evictor_pair *pair = array_push(&pairs->evictors);

			if (!pair)
				return -ENOMEM;
			*pair = (struct evictor_pair){ NULL, event, *evictor,
						       label_of(&(*victim)->owner) };
			if (evictor->effect.evidence == CACHEBLAME_EVIDENCE_NOT_SEEN &&
			    !dict_get(&pairs->not_seen,
				      (&(struct cgroup_pair){ pair->victim, evictor->owner.cgroup,
							      event })))
				return -ENOMEM;
		}
	}
	return 0;
}

static int gravest_first(const void *first, const void *second)
{
	const struct evictor_pair *a = first, *b = second;

	return evictor_compare(&a->evictor, &b->evictor);
}

static int review_evictors(struct cgroup_pairs *pairs)
{
	static const char *const names[] = { "victim", "evictor", "evidence" };

	for (size_t event = 0; event < pairs->reviewed->nr_events; event++) {
		if (pairs->reviewed->sampling[event].has_blame && add_evictors(pairs, event))
			return -ENOMEM;
	}
	array_sort(&pairs->evictors, gravest_first);
	pairs->omitted_evictors = sub_or_zero(pairs->evictors.len, pairs->limit);
	pairs->evictors.len -= pairs->omitted_evictors;
	array_for_each(pair, &pairs->evictors) {
		const char *values[] = { pair->victim, label_of(&pair->evictor.owner),
					 evidence_names[pair->evictor.effect.evidence] };

		pair->labels = labels_format(names, values, ARRAY_SIZE(names));
		if (!pair->labels)
			return -ENOMEM;
	}
	return 0;
}

static int review_delays(struct cgroup_pairs *pairs)
{
	static const char *const names[] = { "victim", "holder" };
	CLEANUP(delays_free) struct delays delays = {};

	if (delays_estimate(&delays, pairs->reviewed, CACHEBLAME_BY_CGROUP))
		return -ENOMEM;
	pairs->omitted_delays = sub_or_zero(delays.list.len, pairs->limit);
	delays.list.len -= pairs->omitted_delays;
	array_for_each(holder, &delays.list) {
		const char *values[] = { label_of(&holder->victim), label_of(&holder->owner) };
		struct delay_pair *pair = array_push(&pairs->delays);

		if (!pair)
			return -ENOMEM;
		pair->ratio = (double)holder->delay_ns.value /
			      (double)MAX(pairs->reviewed->duration_ns, 1);
		pair->labels = labels_format(names, values, ARRAY_SIZE(names));
		if (!pair->labels)
			return -ENOMEM;
	}
	return 0;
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

int cgroup_pairs_review(struct cgroup_pairs *pairs)
{
	const struct snapshot *older = pairs->generations[0], *current = pairs->generations[1];

	if (!current)
		return 0;
	forget_review(pairs);
	pairs->reviewed = snapshot_rewrite(current, NULL, NULL);
	if (!pairs->reviewed || (older && snapshot_merge(pairs->reviewed, older, NULL, NULL)))
		return -ENOMEM;
	return review_evictors(pairs) ?: review_delays(pairs);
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
