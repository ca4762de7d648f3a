// SPDX-License-Identifier: BSD-2-Clause
#include "profile/pressure.h"

/* `places` holds each presser's index in the list, plus one. */
static struct presser *get_presser(struct pressures *pressures, struct dict *places,
				   struct pressure_key key)
{
	struct cache_load *cache =
		dict_get(&pressures->caches, &key.cache, sizeof(key.cache), sizeof(*cache));
	size_t *place = dict_get(places, &key, sizeof(key), sizeof(*place));
	struct presser *presser;

	if (!cache || !place)
		return NULL;
	if (*place)
		return &pressures->list.at[*place - 1];
	presser = array_push(&pressures->list);
	if (!presser)
		return NULL;
	*place = pressures->list.len;
	*presser =
		(struct presser){ .owner = key.owner, .cache = cache, .in_target = key.in_target };
	cache->cpus = key.cache;
	cache->holds_target |= presser->in_target;
	return presser;
}

static void pressure_add(struct pressure *into, const struct pressure *from)
{
	into->misses += from->misses;
	into->samples += from->samples;
}

static int compare_slots(const void *first, const void *second)
{
	const struct pressure_slot *a = first, *b = second;

	return COMPARE(a->at_ns, b->at_ns);
}

/* The processes of a cgroup each bring their own slots. */
static void fuse_slots(struct presser *presser)
{
	struct pressure_slot *slots = presser->slots.at;
	size_t kept = 0;

	array_sort(&presser->slots, compare_slots);
	for (size_t i = 0; i < presser->slots.len; i++) {
		if (kept && slots[kept - 1].at_ns == slots[i].at_ns)
			pressure_add(&slots[kept - 1].sum, &slots[i].sum);
		else
			slots[kept++] = slots[i];
	}
	presser->slots.len = kept;
}

static int compare_pressers(const void *first, const void *second)
{
	const struct presser *a = first, *b = second;

	return COMPARE(b->sum.misses, a->sum.misses) ?: strverscmp(a->cache->cpus, b->cache->cpus)
		       ?: owner_compare(&a->owner, &b->owner)
		       ?: COMPARE(b->in_target, a->in_target);
}

int pressures_build(struct pressures *pressures, const struct snapshot *snapshot, size_t event,
		    enum cacheblame_by by)
{
	CLEANUP(dict_free) struct dict places = {};

	*pressures = (struct pressures){};
	dict_for_each(struct pressure, pressure, &snapshot->pressure) {
		const struct pressure_key *key = dict_key(pressure);
		const struct pressure_key whole = { .owner = owner_reduce(&key->owner, by),
						    .cache = key->cache,
						    .in_target = key->in_target };
		struct pressure_slot *slot;
		struct presser *presser;

		if (key->event != event)
			continue;
		presser = get_presser(pressures, &places, whole);
		slot = presser ? array_push(&presser->slots) : NULL;
		if (!slot)
			return -ENOMEM;
		*slot = (struct pressure_slot){ key->at_ns, *pressure };
		pressure_add(&presser->sum, pressure);
		presser->cache->misses += pressure->misses;
	}
	array_for_each(presser, &pressures->list)
		fuse_slots(presser);
	array_sort(&pressures->list, compare_pressers);
	return 0;
}

void pressures_free(struct pressures *pressures)
{
	array_for_each(presser, &pressures->list)
		array_free(&presser->slots);
	array_free(&pressures->list);
	dict_free(&pressures->caches);
}
