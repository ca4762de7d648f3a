// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/victims.h"

#include "analysis/evidence.h"
#include "collect/rows.h"

/* One count and the samples that it scales: of a process, or of a cgroup if that is all there is.
 */
struct counted {
	struct figure count;
	uint64_t sampled;
	uint64_t sampled_so_far;
};

struct victim_builder {
	struct victims *victims;
	const struct snapshot *snapshot;
	size_t event;
	enum cacheblame_by by;
	DICT(struct owner, struct counted) counts;
	DICT(struct owner, double) scales;    /* by process */
	DICT(struct owner[2], size_t) places; /* a victim and an evictor -> its index, plus one */
};

static struct counted *count_of(const struct victim_builder *builder, const struct owner *process)
{
	struct owner group = owner_reduce(process, builder->by);

	return dict_find(&builder->counts, process) ?: dict_find(&builder->counts, &group);
}

static int gather_counts(struct victim_builder *builder)
{
	CLEANUP(rows_free) struct rows rows = {};

	if (rows_group(&rows, builder->snapshot, CACHEBLAME_BY_PROCESS))
		return -ENOMEM;
	array_for_each(row, &rows.list) {
		struct counted *counted = dict_get(&builder->counts, &row->owner);

		if (!counted)
			return -ENOMEM;
		counted->count = usage_figure(builder->snapshot, row->own, builder->event);
	}
	dict_for_each(process, &builder->victims->sampled.processes) {
		struct counted *counted =
			count_of(builder, dict_key(&builder->victims->sampled.processes, process));

		if (counted)
			counted->sampled += process->misses;
	}
	return 0;
}

/* Callers scale running sums, and not each part, so that rounding keeps the total. */
static uint64_t share_of(uint64_t total, uint64_t part, uint64_t whole)
{
	if (part >= whole)
		return whole ? total : 0;
	return MIN(whole_number((double)total * (double)part / (double)whole), total);
}

static struct figure misses_of(struct counted *counted, const struct reload_process *process)
{
	struct figure misses;
	uint64_t before;

	if (!counted || !figure_known(counted->count))
		return figure_make(FIGURE_SAMPLED, process->misses);
	misses = counted->count;
	before = share_of(misses.value, counted->sampled_so_far, counted->sampled);
	counted->sampled_so_far += process->misses;
	misses.value = share_of(misses.value, counted->sampled_so_far, counted->sampled) - before;
	return misses;
}

/* Where there were no misses, a sum lacks nothing although their reload is unknown. */
static struct victim split_misses(struct figure misses, const struct reload_process *process)
{
	enum figure_state state = process->warm_rate.state;
	struct victim part = { .misses = misses, .samples = process->samples };
	uint64_t sampled = 0;

	if (!state_known(state) && figure_known(misses) && !misses.value)
		state = FIGURE_NONE;
	part.reload.state = state;
	for (int cause = 0; cause < WAIT_CAUSES; cause++) {
		sampled += process->after[cause];
		part.after[cause] =
			figure_make(state, share_of(misses.value, sampled, process->misses) -
						   part.reload.value);
		part.reload.value += part.after[cause].value;
	}
	part.scale = sampled ? (double)part.reload.value / (double)sampled : 1;
	return part;
}

void victim_add(struct victim *sum, const struct victim *part)
{
	figure_add(&sum->misses, part->misses);
	figure_add(&sum->reload, part->reload);
	for (int cause = 0; cause < WAIT_CAUSES; cause++)
		figure_add(&sum->after[cause], part->after[cause]);
	sum->samples += part->samples;
	sum->steady = figure_make(FIGURE_NONE, 0);
	/* Misses that went uncounted have no known reload either, so they cannot add to this. */
	if (sum->reload.state != FIGURE_NONE)
		sum->steady =
			figure_rest(figure_make(FIGURE_EXACT, sum->misses.value), sum->reload);
}

static struct victim *add_to_group(struct victim_builder *builder, const struct owner *process,
				   const struct victim *part)
{
	struct owner owner = owner_reduce(process, builder->by);
	struct victim *victim = dict_get(&builder->victims->by_owner, &owner);

	if (!victim)
		return NULL;
	victim->owner = owner;
	victim_add(victim, part);
	victim_add(&builder->victims->total, part);
	return victim;
}

static int add_process(struct victim_builder *builder, const struct reload_process *process)
{
	const struct owner *owner = dict_key(&builder->victims->sampled.processes, process);
	struct victim part = split_misses(misses_of(count_of(builder, owner), process), process);
	double *scale = dict_get(&builder->scales, owner);
	struct victim *victim = add_to_group(builder, owner, &part);

	if (!scale || !victim)
		return -ENOMEM;
	*scale = part.scale;
	if (builder->by == CACHEBLAME_BY_PROCESS) {
		victim->warm_rate = process->warm_rate;
		victim->curve = &process->after_waits;
		victim->scale = part.scale;
	}
	return 0;
}

static int add_processes(struct victim_builder *builder)
{
	static const struct reload_process unsampled = { .warm_rate.state = FIGURE_UNKNOWN };

	dict_for_each(process, &builder->victims->sampled.processes) {
		if (add_process(builder, process))
			return -ENOMEM;
	}
	dict_for_each(counted, &builder->counts) {
		struct victim part = split_misses(counted->count, &unsampled);

		if (!counted->sampled &&
		    !add_to_group(builder, dict_key(&builder->counts, counted), &part))
			return -ENOMEM;
	}
	return 0;
}

static int add_blame(struct victim_builder *builder, const struct blame *blame)
{
	const double *scale = dict_find(&builder->scales, &blame->victim);
	uint64_t reload = whole_number((double)blame->reload * *scale);
	const struct owner pair[] = { owner_reduce(&blame->victim, builder->by),
				      owner_reduce(&blame->evictor, builder->by) };
	struct victim *victim = dict_find(&builder->victims->by_owner, pair);
	enum figure_state state = victim->reload.state;
	struct evictor *evictor;
	size_t *place;

	if (!reload)
		return 0;
	place = dict_get(&builder->places, &pair);
	if (!place || (!*place && !array_push(&victim->evictors)))
		return -ENOMEM;
	*place = *place ?: victim->evictors.len;
	evictor = &victim->evictors.at[*place - 1];
	evictor->owner = pair[1];
	figure_add(&evictor->reload, figure_make(state, reload));
	figure_add(&evictor->after_preemption,
		   figure_make(state, whole_number((double)blame->after_preemption * *scale)));
	evictor->share = (double)evictor->reload.value / (double)victim->reload.value;
	return 0;
}

int evictor_compare(const struct evictor *a, const struct evictor *b)
{
	static const int ranks[] = { [CACHEBLAME_EVIDENCE_OBSERVED] = 0,
				     [CACHEBLAME_EVIDENCE_POSSIBLE] = 1,
				     [CACHEBLAME_EVIDENCE_NOT_SEEN] = 2 };

	return COMPARE(ranks[a->effect.evidence], ranks[b->effect.evidence]) ?:
	       COMPARE(b->weight, a->weight) ?: COMPARE(b->reload.value, a->reload.value);
}

static int compare_evictors(const void *first, const void *second)
{
	const struct evictor *a = first, *b = second;

	return evictor_compare(a, b) ?: owner_compare(&a->owner, &b->owner);
}

/* The misses of the busiest strong suspect or else of the victim, for each of the victim's. */
static double greatest_dose(const struct victim *victim)
{
	double most = 1;

	array_for_each(evictor, &victim->evictors) {
		if (evictor->effect.evidence == CACHEBLAME_EVIDENCE_POSSIBLE &&
		    evictor->effect.suspicion >= STRONG_SUSPICION)
			most = MAX(most, evictor->effect.dose);
	}
	return most;
}

/*
 * Misses after waking may be new work, so they count only where nothing better is known. Every miss
 * evicts a line, so a suspect that misses less than the victim or another suspect is less likely.
 */
static double weigh(const struct victim *victim, const struct evictor *evictor, double most_dose)
{
	if (evictor->effect.evidence != CACHEBLAME_EVIDENCE_POSSIBLE)
		return (double)evictor->caused.value;
	if (!victim->was_examined || evictor->owner.kind == CACHEBLAME_KIND_MIGRATION)
		return (double)evictor->reload.value;
	return evictor->effect.suspicion * MIN(evictor->effect.dose / most_dose, 1) *
	       (double)victim->misses.value;
}

static int compare_victims(const void *first, const void *second)
{
	const struct victim *a = *(const struct victim *const *)first;
	const struct victim *b = *(const struct victim *const *)second;

	return COMPARE(b->reload.value, a->reload.value) ?: owner_compare(&a->owner, &b->owner);
}

static int put_in_order(struct victims *victims)
{
	dict_for_each(victim, &victims->by_owner) {
		double most_dose = greatest_dose(victim);

		if (array_append(&victims->list, victim))
			return -ENOMEM;
		array_for_each(evictor, &victim->evictors)
			evictor->weight = weigh(victim, evictor, most_dose);
		array_sort(&victim->evictors, compare_evictors);
	}
	array_sort(&victims->list, compare_victims);
	return 0;
}

int victims_estimate(struct victims *victims, const struct snapshot *snapshot, size_t event,
		     enum cacheblame_by by, enum reload_scale scale)
{
	struct victim_builder builder = {
		.victims = victims, .snapshot = snapshot, .event = event, .by = by
	};
	int ret;

	*victims = (struct victims){};
	if (!snapshot->sampling[event].has_reload)
		return 0;
	ret = reload_estimate(&victims->sampled, snapshot, event);
	if (!ret && scale == RELOAD_OF_COUNTS)
		ret = gather_counts(&builder);
	ret = ret ?: add_processes(&builder);
	array_for_each(blame, &victims->sampled.blame)
		ret = ret ?: add_blame(&builder, blame);
	dict_free(&builder.counts);
	dict_free(&builder.scales);
	dict_free(&builder.places);
	return ret ?: evidence_add(victims, snapshot, event, by) ?: put_in_order(victims);
}

void victims_free(struct victims *victims)
{
	dict_for_each(victim, &victims->by_owner)
		array_free(&victim->evictors);
	dict_free(&victims->by_owner);
	array_free(&victims->list);
	reload_report_free(&victims->sampled);
}

const struct victim *victims_find(const struct victims *victims, const struct owner *owner)
{
	static const struct victim nobody;
	const struct victim *victim = dict_find(&victims->by_owner, owner);

	return victim ?: &nobody;
}

static bool matters(const struct victim *victim, const struct evictor *evictor)
{
	double misses = (double)victim->misses.value;

	if (evictor->effect.evidence == CACHEBLAME_EVIDENCE_OBSERVED || !victim->was_examined)
		return true;
	if (evictor->effect.evidence == CACHEBLAME_EVIDENCE_NOT_SEEN)
		return false;
	if (evictor->owner.kind == CACHEBLAME_KIND_MIGRATION)
		return evictor->weight > NOT_SEEN_BOUND * misses;
	/* With no sign of harm, merely sharing the cache takes a stronger suspicion. */
	if ((double)victim->reload.value < NOTABLE_RELOAD * misses)
		return misses > 0 && evictor->effect.suspicion >= STRONG_SUSPICION;
	return misses > 0 && evictor->effect.suspicion > NOT_SEEN_BOUND;
}

const struct evictor *victim_main_evictor(const struct victim *victim)
{
	array_for_each(evictor, &victim->evictors) {
		if (matters(victim, evictor))
			return evictor;
	}
	return NULL;
}
