// SPDX-License-Identifier: BSD-2-Clause
#include "profile/tally.h"

#include <math.h>

#include "profile/paths.h"

/* Past this share of events without a sample, the two samplers saw different work. */
#define RATIO_LOSS_LIMIT 0.1

struct builder {
	struct tallies *tallies;
	const struct weighing *weighing;
	enum tally_by by;
	struct dict locations; /* const struct location * -> struct tally *[nr_lines] */
};

static struct tally *get_tally(struct builder *builder, const struct tally_key *key, bool inlined)
{
	size_t nr_series = builder->weighing->nr_series;
	struct tally *tally = dict_get(&builder->tallies->by_key, key, sizeof(*key),
				       sizeof(*tally) + 2 * nr_series * sizeof(struct sample_sum));

	if (!tally)
		return NULL;
	if (!tally->key) {
		tally->key = dict_key(tally);
		tally->self = (struct sample_sum *)(tally + 1);
		tally->total = tally->self + nr_series;
		tally->inlined = true;
	}
	tally->inlined &= inlined;
	return tally;
}

/* One for each of the location's lines. */
static struct tally **tallies_at(struct builder *builder, const struct location *location)
{
	struct tally **found = dict_get(&builder->locations, &location, sizeof(void *),
					location->nr_lines * sizeof(void *));

	if (!found || found[0])
		return found;
	for (uint32_t i = 0; i < location->nr_lines; i++) {
		const struct source_line *line = &location->lines[i];
		const struct tally_key key = {
			.function = line->function,
			.file = location->mapping->path,
			.source = builder->by == TALLY_LINES ? line->source : NULL,
			.line = builder->by == TALLY_LINES ? line->line : 0,
			.kernel = location->kernel,
		};

		found[i] = get_tally(builder, &key, i + 1 < location->nr_lines);
		if (!found[i])
			return NULL;
		found[i]->named |= location->named;
	}
	return found;
}

static void charge(const struct builder *builder, struct tally *tally, const struct site *site,
		   bool leaf)
{
	if (leaf)
		weighing_add(builder->weighing, tally->self, site->sums);
	if (tally->last_site != site->entry)
		weighing_add(builder->weighing, tally->total, site->sums);
	tally->last_site = site->entry;
}

static int add_site(struct builder *builder, const struct site *site)
{
	const struct stack *stack = site->key.site.stack;
	const struct tally_key marker = { .function = stack_marker(stack) };
	struct tally *root;

	for (size_t depth = 0; depth < stack_depth(stack); depth++) {
		struct tally **tallies = tallies_at(builder, stack->frames[depth]);

		if (!tallies)
			return -ENOMEM;
		for (uint32_t i = 0; i < stack->frames[depth]->nr_lines; i++)
			charge(builder, tallies[i], site, depth == 0 && i == 0);
	}
	if (!marker.function)
		return 0;
	root = get_tally(builder, &marker, false);
	if (!root)
		return -ENOMEM;
	charge(builder, root, site, stack_depth(stack) == 0);
	return 0;
}

static int compare_tallies(const void *first, const void *second, void *context)
{
	const struct tally *a = *(const struct tally *const *)first;
	const struct tally *b = *(const struct tally *const *)second;
	size_t lead = ((const struct weighing *)context)->lead;

	return COMPARE(b->self[lead].weight, a->self[lead].weight)
		       ?: COMPARE(b->total[lead].weight, a->total[lead].weight)
		       ?: strcmp(a->key->function, b->key->function)
		       ?: strcmp(a->key->file ?: "", b->key->file ?: "")
		       ?: strcmp(a->key->source ?: "", b->key->source ?: "")
		       ?: COMPARE(a->key->line, b->key->line);
}

int tallies_build(struct tallies *tallies, const struct weighing *weighing, enum tally_by by)
{
	struct builder builder = { tallies, weighing, by, {} };
	int ret = 0;

	*tallies = (struct tallies){};
	if (!weighing->nr_series)
		return 0;
	for (struct site site = {}; !ret && weighing_next(weighing, &site);)
		ret = add_site(&builder, &site);
	dict_free(&builder.locations);
	if (ret)
		return ret;

	dict_for_each(struct tally, tally, &tallies->by_key) {
		const struct tally **slot = array_push(&tallies->list);

		if (!slot)
			return -ENOMEM;
		*slot = tally;
	}
	if (tallies->list.len)
		qsort_r(tallies->list.at, tallies->list.len, sizeof(void *), compare_tallies,
			(void *)weighing);
	return 0;
}

void tallies_free(struct tallies *tallies)
{
	array_free(&tallies->list);
	dict_free(&tallies->by_key);
}

static bool lost_too_much(const struct sampling *sampling)
{
	return (double)sampling->lost >
	       RATIO_LOSS_LIMIT * ((double)sampling->lost + (double)sampling->weight);
}

const char *miss_ratio_obstacle(const struct weighing *weighing, size_t series)
{
	const struct snapshot *snapshot = weighing->profile->snapshot;
	struct measure measure = weighing->series[series].measure;
	int accesses = snapshot->events[measure.event].subset_of;

	if (measure.kind != MEASURE_EVENT)
		return "it is not an event";
	if (accesses < 0)
		return "no event here counts the accesses that it is a part of";
	if (!snapshot->events[accesses].sampled)
		return "its accesses were not sampled";
	if (lost_too_much(&snapshot->sampling[measure.event]) ||
	    lost_too_much(&snapshot->sampling[accesses]))
		return "over a tenth of its misses or accesses went unsampled";
	return NULL;
}

double miss_ratio(const struct weighing *weighing, size_t series, const struct sample_sum *sums)
{
	const struct event *events = weighing->profile->snapshot->events;
	const struct sample_sum *misses = &sums[series], *accesses;

	if (miss_ratio_obstacle(weighing, series))
		return NAN;
	accesses = &sums[weighing_find(weighing, MEASURE_EVENT,
				       events[weighing->series[series].measure.event].subset_of)];
	if (misses->samples < RATIO_SAMPLES || accesses->samples < RATIO_SAMPLES ||
	    !accesses->weight)
		return NAN;
	return (double)misses->weight / (double)accesses->weight;
}
