// SPDX-License-Identifier: BSD-2-Clause
#include "collect/snapshot.h"

#define FIRST_BUCKET_NS 16384

const char *const loss_names[] = {
	[LOSS_TASKS] = "tasks",		[LOSS_SAMPLES] = "samples", [LOSS_WAITS] = "waits",
	[LOSS_STACKS] = "stacks",	[LOSS_RELOAD] = "terms",    [LOSS_SWITCHES] = "switches",
	[LOSS_ADDRESSES] = "addresses",
};

struct snapshot *snapshot_new(const struct event_info *events, size_t nr_events)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = calloc(1, sizeof(*snapshot));

	if (!snapshot)
		return NULL;
	snapshot->nr_events = nr_events;
	snapshot->events = calloc(nr_events, sizeof(*snapshot->events));
	snapshot->sampling = calloc(nr_events, sizeof(*snapshot->sampling));
	if (!snapshot->events || !snapshot->sampling)
		return NULL;
	memcpy(snapshot->events, events, nr_events * sizeof(*events));
	return take(snapshot);
}

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	dict_free(&snapshot->tasks);
	dict_free(&snapshot->cpus);
	dict_free(&snapshot->curves);
	dict_free(&snapshot->votes);
	dict_free(&snapshot->pressure);
	dict_free(&snapshot->contrasts);
	dict_free(&snapshot->delays);
	dict_free(&snapshot->strings);
	aliases_free(&snapshot->aliases);
	warnings_free(&snapshot->warnings);
	free(snapshot->sampling);
	free(snapshot->events);
	free(snapshot);
}

static struct usage *get_usage(struct snapshot *snapshot, struct usage_dict *dict,
			       struct owner owner)
{
	if (owner_intern(&owner, &snapshot->strings))
		return NULL;
	return dict_get_sized(dict, &owner, usage_size(snapshot->nr_events));
}

struct usage *snapshot_task(struct snapshot *snapshot, struct owner owner)
{
	return get_usage(snapshot, &snapshot->tasks, owner);
}

struct usage *snapshot_cpu(struct snapshot *snapshot, struct owner owner)
{
	return get_usage(snapshot, &snapshot->cpus, owner);
}

struct curve *snapshot_curve(struct snapshot *snapshot, struct curve_key key)
{
	if (owner_intern(&key.owner, &snapshot->strings))
		return NULL;
	return dict_get(&snapshot->curves, &key);
}

struct votes *snapshot_votes(struct snapshot *snapshot, struct votes_key key)
{
	if (owner_intern(&key.victim.owner, &snapshot->strings) ||
	    owner_intern(&key.evictor, &snapshot->strings))
		return NULL;
	return dict_get(&snapshot->votes, &key);
}

struct pressure *snapshot_pressure(struct snapshot *snapshot, struct pressure_key key)
{
	key.cache = dict_intern(&snapshot->strings, key.cache);
	if (!key.cache || owner_intern(&key.owner, &snapshot->strings))
		return NULL;
	return dict_get(&snapshot->pressure, &key);
}

struct contrast *snapshot_contrast(struct snapshot *snapshot, struct contrast_key key)
{
	if (owner_intern(&key.victim, &snapshot->strings) ||
	    owner_intern(&key.neighbour, &snapshot->strings))
		return NULL;
	return dict_get(&snapshot->contrasts, &key);
}

struct delay *snapshot_delay(struct snapshot *snapshot, struct delay_key key)
{
	if (owner_intern(&key.victim, &snapshot->strings) ||
	    owner_intern(&key.holder, &snapshot->strings))
		return NULL;
	return dict_get(&snapshot->delays, &key);
}

static int longest_delay_first(const void *first, const void *second)
{
	const struct delay *const *a = first, *const *b = second;

	return COMPARE((*b)->ns, (*a)->ns);
}

/* Beside a stream of short processes there is no end of holders. The least become unknown ones. */
static int fold_delays(struct snapshot *snapshot)
{
	CLEANUP(array_free) ARRAY(struct delay *) ranked = {};

	if (dict_len(&snapshot->delays) <= CONTRAST_LIMIT)
		return 0;
	dict_for_each_entry(key, delay, &snapshot->delays) {
		if (key->holder.kind == CACHEBLAME_KIND_TASK && array_append(&ranked, delay))
			return -ENOMEM;
	}
	if (ranked.len <= CONTRAST_LIMIT)
		return 0;
	array_sort(&ranked, longest_delay_first);
	for (size_t i = CONTRAST_LIMIT / 2; i < ranked.len; i++) {
		struct delay_key key = { dict_key(&snapshot->delays, ranked.at[i])->victim,
					 owner_of_kind(CACHEBLAME_KIND_OVERFLOW) };
		struct delay *rest = dict_get(&snapshot->delays, &key);

		if (!rest)
			return -ENOMEM;
		delay_add(rest, *ranked.at[i]);
		dict_remove(&snapshot->delays, ranked.at[i]);
	}
	return 0;
}

int snapshot_bound_pairs(struct snapshot *snapshot)
{
	int ret = fold_delays(snapshot) ?: contrasts_prune(&snapshot->contrasts);

	if (ret <= 0)
		return ret;
	return warnings_add(
		&snapshot->warnings, "pairs-dropped",
		"there were over %d pairs of a victim and a neighbour, so those whose victims missed least were dropped, and their caused misses may be too low; narrow the target, or measure for less long",
		CONTRAST_LIMIT);
}

size_t usage_size(size_t nr_events)
{
	return sizeof(struct usage) + nr_events * sizeof(struct count);
}

void count_add(struct count *into, const struct count *from)
{
	into->raw += from->raw;
	into->covered_ns += from->covered_ns;
	into->uncovered_ns += from->uncovered_ns;
	into->scaled += from->scaled;
	into->filled += from->filled;
	into->filled_ns += from->filled_ns;
	into->slowed_ns += from->slowed_ns;
}

void usage_add(struct usage *into, const struct usage *from, size_t nr_events)
{
	for (int i = 0; i < NR_QUANTITIES; i++)
		into->quantities[i] += from->quantities[i];
	for (size_t i = 0; i < nr_events; i++)
		count_add(&into->counts[i], &from->counts[i]);
}

void delay_add(struct delay *into, struct delay from)
{
	into->ns += from.ns;
	into->samples += from.samples;
}

void curve_add(struct curve *into, const struct curve *from)
{
	for (int age = 0; age < AGE_BUCKETS; age++) {
		into->time_ns[age] += from->time_ns[age];
		into->misses[age] += from->misses[age];
		into->samples[age] += from->samples[age];
	}
}

uint64_t age_bucket_start_ns(int bucket)
{
	return bucket ? (uint64_t)FIRST_BUCKET_NS << (bucket - 1) : 0;
}

void add_slices(uint64_t time_ns[AGE_BUCKETS], int age, uint64_t count, uint64_t weight)
{
	/* Both may be negative, to take back part of a slice. The sums wrap back into range. */
	for (int younger = 0; younger < age; younger++)
		time_ns[younger] +=
			count * (age_bucket_start_ns(younger + 1) - age_bucket_start_ns(younger));
	time_ns[age] += weight - count * age_bucket_start_ns(age);
}
