// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/evidence.h"

/* A neighbour without a control gets no row of its own if it could cause less than this share. */
#define LEAST_SUSPICION 0.01

/* The best examined of a victim's units of work. They differ only in a sum of profiles. */
struct examined {
	const struct contrast *whole;
	enum work_unit unit;
};

struct evidence_builder {
	struct victims *victims;
	struct contrasts pairs;
	DICT(struct owner, struct examined) examined;
	size_t nr_controlled;
};

/* Groups from several machines add up. */
static int gather(struct evidence_builder *builder, const struct snapshot *snapshot, size_t event,
		  enum cacheblame_by by)
{
	dict_for_each(contrast, &snapshot->contrasts) {
		struct contrast_key key = *dict_key(&snapshot->contrasts, contrast);
		struct contrast *sum;

		if (key.event != event || key.by != by)
			continue;
		key.victim = owner_reduce(&key.victim, by);
		key.neighbour = owner_reduce(&key.neighbour, by);
		sum = dict_get(&builder->pairs, &key);
		if (!sum)
			return -ENOMEM;
		contrast_add(sum, contrast);
	}
	dict_for_each_entry(key, contrast, &builder->pairs) {
		struct examined *examined;

		builder->nr_controlled += contrast->windows >= LEAST_WINDOWS;
		if (owner_compare(&key->victim, &key->neighbour) != 0)
			continue;
		examined = dict_get(&builder->examined, &key->victim);
		if (!examined)
			return -ENOMEM;
		if (!examined->whole || contrast->exposed.misses > examined->whole->exposed.misses)
			*examined = (struct examined){ contrast, key->unit };
	}
	return 0;
}

static struct evictor *find_evictor(const struct victim *victim, const struct owner *owner)
{
	array_for_each(evictor, &victim->evictors) {
		if (memcmp(&evictor->owner, owner, sizeof(*owner)) == 0)
			return evictor;
	}
	return NULL;
}

static struct evictor *add_evictor(struct victim *victim, const struct owner *owner)
{
	struct evictor *evictor = array_push(&victim->evictors);

	if (evictor) {
		evictor->owner = *owner;
		evictor->reload = evictor->after_preemption = figure_make(victim->reload.state, 0);
	}
	return evictor;
}

static struct figure part_of(struct figure misses, double share, enum figure_state state)
{
	return figure_make(figure_known(misses) ? state : misses.state,
			   whole_number(share * (double)misses.value));
}

static void set_effect(struct evictor *evictor, const struct victim *victim, struct effect effect)
{
	enum figure_state state = effect.is_lower_bound ? FIGURE_LOWER_BOUND : FIGURE_ESTIMATE;

	evictor->effect = effect;
	if (effect.evidence == CACHEBLAME_EVIDENCE_POSSIBLE)
		return;
	evictor->caused = part_of(victim->misses, effect.share.estimate, state);
	evictor->caused_low = part_of(victim->misses, effect.share.low, FIGURE_ESTIMATE);
	evictor->caused_high = part_of(victim->misses, effect.share.high, FIGURE_ESTIMATE);
	evictor->extra_cpu_ns = part_of(victim->misses, effect.ns_per_miss,
					effect.has_slowdown ? state : FIGURE_UNKNOWN);
}

/* The misses after waking remain, but nobody is blamed for them. */
static int acquit(struct victim *victim, struct evictor *evictor)
{
	struct owner idle = owner_of_kind(CACHEBLAME_KIND_IDLE);
	struct evictor blamed = *evictor, *nobody;

	if (!blamed.reload.value)
		return 0;
	evictor->reload.value = evictor->after_preemption.value = 0;
	evictor->share = 0;
	nobody = find_evictor(victim, &idle) ?: add_evictor(victim, &idle);
	if (!nobody)
		return -ENOMEM;
	figure_add(&nobody->reload, blamed.reload);
	figure_add(&nobody->after_preemption, blamed.after_preemption);
	nobody->share += blamed.share;
	return 0;
}

static int judge_pair(const struct evidence_builder *builder, const struct contrast_key *key,
		      const struct contrast *contrast)
{
	const struct examined *examined = dict_find(&builder->examined, &key->victim);
	struct victim *victim = dict_find(&builder->victims->by_owner, &key->victim);
	struct evictor *evictor;
	struct effect effect;

	if (!victim || !examined || examined->unit != key->unit)
		return 0;
	victim->was_examined = true;
	if (owner_compare(&key->victim, &key->neighbour) == 0)
		return 0;
	effect = effect_of(contrast, examined->whole, (double)victim->misses.value, key->unit,
			   builder->nr_controlled);
	evictor = find_evictor(victim, &key->neighbour);
	if (!evictor && effect.evidence == CACHEBLAME_EVIDENCE_POSSIBLE &&
	    effect.suspicion < LEAST_SUSPICION)
		return 0;
	evictor = evictor ?: add_evictor(victim, &key->neighbour);
	if (!evictor)
		return -ENOMEM;
	set_effect(evictor, victim, effect);
	return effect.evidence == CACHEBLAME_EVIDENCE_NOT_SEEN ? acquit(victim, evictor) : 0;
}

int evidence_add(struct victims *victims, const struct snapshot *snapshot, size_t event,
		 enum cacheblame_by by)
{
	struct evidence_builder builder = { .victims = victims };
	int ret = gather(&builder, snapshot, event, by);

	dict_for_each_entry(key, contrast, &builder.pairs)
		ret = ret ?: judge_pair(&builder, key, contrast);
	dict_free(&builder.pairs);
	dict_free(&builder.examined);
	return ret;
}
