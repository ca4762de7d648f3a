// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/pressure.h"

DEFINE_DICT(place_dict, struct pressure_key, size_t);

/* `places` holds each cache_user's index in the list, plus one. */
static struct cache_user *get_cache_user(struct pressures *pressures, struct place_dict *places,
					 struct pressure_key key)
{
	struct cache_load *cache = dict_get(&pressures->caches, &key.cache);
	size_t *place = dict_get(places, &key);
	struct cache_user *cache_user;

	if (!cache || !place)
		return NULL;
	if (*place)
		return &pressures->list.at[*place - 1];
	cache_user = array_push(&pressures->list);
	if (!cache_user)
		return NULL;
	*place = pressures->list.len;
	*cache_user = (struct cache_user){ .owner = key.owner,
					   .cache = cache,
					   .in_target = key.in_target };
	cache->cpus = key.cache;
	cache->holds_target |= cache_user->in_target;
	return cache_user;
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
static void fuse_slots(struct cache_user *cache_user)
{
	struct pressure_slot *slots = cache_user->slots.at;
	size_t kept = 0;

	array_sort(&cache_user->slots, compare_slots);
	for (size_t i = 0; i < cache_user->slots.len; i++) {
		if (kept && slots[kept - 1].at_ns == slots[i].at_ns)
			pressure_add(&slots[kept - 1].sum, &slots[i].sum);
		else
			slots[kept++] = slots[i];
	}
	cache_user->slots.len = kept;
}

static int compare_cache_users(const void *first, const void *second)
{
	const struct cache_user *a = first, *b = second;

	return COMPARE(b->sum.misses, a->sum.misses) ?: strverscmp(a->cache->cpus, b->cache->cpus)
		       ?: owner_compare(&a->owner, &b->owner)
		       ?: COMPARE(b->in_target, a->in_target);
}

int pressures_build(struct pressures *pressures, const struct snapshot *snapshot, size_t event,
		    enum cacheblame_by by)
{
	CLEANUP(dict_free) struct place_dict places = {};

	*pressures = (struct pressures){};
	dict_for_each_entry(key, pressure, &snapshot->pressure) {
		const struct pressure_key whole = { .owner = owner_reduce(&key->owner, by),
						    .cache = key->cache,
						    .in_target = key->in_target };
		struct cache_user *cache_user;

		if (key->event != event)
			continue;
		cache_user = get_cache_user(pressures, &places, whole);
		if (!cache_user || array_append(&cache_user->slots, { key->at_ns, *pressure }))
			return -ENOMEM;
		pressure_add(&cache_user->sum, pressure);
		cache_user->cache->misses += pressure->misses;
	}
	array_for_each(cache_user, &pressures->list)
		fuse_slots(cache_user);
	array_sort(&pressures->list, compare_cache_users);
	return 0;
}

void pressures_free(struct pressures *pressures)
{
	array_for_each(cache_user, &pressures->list)
		array_free(&cache_user->slots);
	array_free(&pressures->list);
	dict_free(&pressures->caches);
}
