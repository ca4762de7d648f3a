// SPDX-License-Identifier: BSD-2-Clause
/* Adding one snapshot to another. */
#include "collect/snapshot.h"

struct snapshot_merge {
	struct snapshot *into;
	owner_filter_fn *filter;
	void *context;
	bool everyone; /* the filter sees evictors and neighbours too */
};

static bool admit(const struct snapshot_merge *merge, struct owner *owner)
{
	return !merge->filter || merge->filter(owner, merge->context);
}

/* A neighbour is on its victim's machine, and no filter drops it. */
static bool admit_pair(const struct snapshot_merge *merge, struct owner *victim,
		       struct owner *neighbour)
{
	if (!admit(merge, victim))
		return false;
	if (merge->everyone)
		admit(merge, neighbour);
	neighbour->host = victim->host;
	return true;
}

static int merge_usages(const struct snapshot_merge *merge, const struct usage_dict *from,
			struct usage *(*get)(struct snapshot *, struct owner))
{
	dict_for_each(usage, from) {
		struct owner owner = *dict_key(from, usage);
		struct usage *sum;

		if (!admit(merge, &owner))
			continue;
		sum = get(merge->into, owner);
		if (!sum)
			return -ENOMEM;
		usage_add(sum, usage, merge->into->nr_events);
	}
	return 0;
}

static int merge_curves(const struct snapshot_merge *merge, const struct snapshot *from)
{
	dict_for_each(curve, &from->curves) {
		struct curve_key key = *dict_key(&from->curves, curve);
		struct curve *sum;

		if (!admit(merge, &key.owner))
			continue;
		sum = snapshot_curve(merge->into, key);
		if (!sum)
			return -ENOMEM;
		curve_add(sum, curve);
	}
	return 0;
}

static int merge_votes(const struct snapshot_merge *merge, const struct snapshot *from)
{
	dict_for_each(votes, &from->votes) {
		struct votes_key key = *dict_key(&from->votes, votes);
		struct votes *sum;

		if (!admit_pair(merge, &key.victim.owner, &key.evictor))
			continue;
		sum = snapshot_votes(merge->into, key);
		if (!sum)
			return -ENOMEM;
		for (int age = 0; age < AGE_BUCKETS; age++)
			sum->misses[age] += votes->misses[age];
	}
	return 0;
}

static int merge_contrasts(const struct snapshot_merge *merge, const struct snapshot *from)
{
	dict_for_each(contrast, &from->contrasts) {
		struct contrast_key key = *dict_key(&from->contrasts, contrast);
		struct contrast *sum;

		if (!admit_pair(merge, &key.victim, &key.neighbour))
			continue;
		sum = snapshot_contrast(merge->into, key);
		if (!sum)
			return -ENOMEM;
		contrast_add(sum, contrast);
	}
	return 0;
}

static int merge_delays(const struct snapshot_merge *merge, const struct snapshot *from)
{
	dict_for_each(delay, &from->delays) {
		struct delay_key key = *dict_key(&from->delays, delay);
		struct delay *sum;

		if (!admit_pair(merge, &key.victim, &key.holder))
			continue;
		sum = snapshot_delay(merge->into, key);
		if (!sum)
			return -ENOMEM;
		delay_add(sum, *delay);
	}
	return 0;
}

/* A process that the filter drops stays here as a neighbour: it still used the cache. */
static int merge_pressure(const struct snapshot_merge *merge, const struct pressure_dict *from)
{
	dict_for_each(pressure, from) {
		struct pressure_key key = *dict_key(from, pressure);
		struct owner admitted = key.owner;
		struct pressure *sum;

		if (key.in_target || merge->everyone) {
			if (admit(merge, &admitted))
				key.owner = admitted;
			else
				key.in_target = false;
		}
		if (merge->into->slot_ns)
			key.at_ns -= key.at_ns % merge->into->slot_ns;
		sum = snapshot_pressure(merge->into, key);
		if (!sum)
			return -ENOMEM;
		sum->misses += pressure->misses;
		sum->samples += pressure->samples;
	}
	return 0;
}

static void merge_events(struct snapshot *into, const struct snapshot *from)
{
	for (size_t i = 0; i < into->nr_events; i++) {
		const struct sampling *sampling = &from->sampling[i];
		struct sampling *sum = &into->sampling[i];
		enum contention contention =
			MIN(into->events[i].contention, from->events[i].contention);

		/* A sum with a part that was not counted is not a count. */
		if (from->events[i].presence != EVENT_PRESENT)
			into->events[i] = from->events[i];
		into->events[i].contention = contention;
		/* Lines are exact only if those of every part are. */
		if (into->events[i].precision == PRECISION_EXACT ||
		    from->events[i].precision == PRECISION_SKIDDED)
			into->events[i].precision = from->events[i].precision;
		sum->samples += sampling->samples;
		sum->weight += sampling->weight;
		sum->lost += sampling->lost;
		sum->period = sampling->period;
		sum->has_reload |= sampling->has_reload;
		sum->has_blame |= sampling->has_blame;
		sum->lacks_waits |= sampling->lacks_waits;
	}
}

static void merge_header(struct snapshot *into, const struct snapshot *from)
{
	bool first = into->duration_ns == 0;

	if (first) {
		into->began_ns = from->began_ns;
		into->wall_ns = from->wall_ns;
		into->topology = from->topology;
	}
	if (memcmp(&into->topology, &from->topology, sizeof(into->topology)) != 0)
		into->topology = (struct topology){};
	into->has_delays = from->has_delays && (first || into->has_delays);
	into->whole_machine = from->whole_machine && (first || into->whole_machine);
	into->has_runqueue = from->has_runqueue && (first || into->has_runqueue);
	into->unrecorded |= from->unrecorded;
	into->has_waits |= from->has_waits;
	into->overlaps |= from->overlaps;
	into->may_have_gaps |= from->may_have_gaps;
	into->gap_ns += from->gap_ns;
	into->unseen_ns += from->unseen_ns;
	into->duration_ns += from->duration_ns;
	into->slot_ns = MAX(into->slot_ns, from->slot_ns);
	into->nr_cpus = MAX(into->nr_cpus, from->nr_cpus);
	into->cost_counting_ns += from->cost_counting_ns;
	into->cost_sampling_ns += from->cost_sampling_ns;
	into->cost_loader_ns += from->cost_loader_ns;
	into->cost_is_assumed |= from->cost_is_assumed;
	for (int loss = 0; loss < LOSS_KINDS; loss++)
		into->lost[loss] += from->lost[loss];
}

static int merge_all(const struct snapshot_merge *merge, const struct snapshot *from)
{
	merge_header(merge->into, from);
	merge_events(merge->into, from);
	if (merge_usages(merge, &from->tasks, snapshot_task) ||
	    merge_usages(merge, &from->cpus, snapshot_cpu) || merge_curves(merge, from) ||
	    merge_votes(merge, from) || merge_pressure(merge, &from->pressure) ||
	    merge_contrasts(merge, from) || merge_delays(merge, from) ||
	    aliases_merge(&merge->into->aliases, &from->aliases))
		return -ENOMEM;
	return warnings_merge(&merge->into->warnings, &from->warnings);
}

int snapshot_merge(struct snapshot *into, const struct snapshot *from, owner_filter_fn *filter,
		   void *context)
{
	return merge_all(&(struct snapshot_merge){ into, filter, context, false }, from);
}

struct snapshot *snapshot_rewrite(const struct snapshot *from, owner_filter_fn *rewrite,
				  void *context)
{
	CLEANUP(snapshot_freep) struct snapshot *copy = snapshot_new(from->events, from->nr_events);

	if (!copy || merge_all(&(struct snapshot_merge){ copy, rewrite, context, true }, from))
		return NULL;
	return take(copy);
}

int snapshot_widen_slots(struct snapshot *snapshot, uint64_t slot_ns)
{
	CLEANUP(dict_free) struct pressure_dict narrow = snapshot->pressure;

	snapshot->pressure = (struct pressure_dict){};
	snapshot->slot_ns = slot_ns;
	return merge_pressure(&(struct snapshot_merge){ .into = snapshot }, &narrow);
}
