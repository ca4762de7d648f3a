// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/hotspots.h"

#include <math.h>

/* Past this share of events without a sample, the two samplers saw different work. */
#define RATIO_LOSS_LIMIT 0.1

struct hotspot_builder {
	struct hotspots *hotspots;
	const struct weighted_stacks *weighted;
	enum hotspot_by by;
	DICT(const struct location *, struct hotspot *) locations; /* one for each line */
};

static struct hotspot *get_hotspot(struct hotspot_builder *builder, const struct hotspot_key *key,
				   bool inlined)
{
	size_t nr_values = builder->weighted->nr_values;
	struct hotspot *hotspot =
		dict_get_sized(&builder->hotspots->by_key, key,
			       sizeof(*hotspot) + 2 * nr_values * sizeof(struct stack_sum));

	if (!hotspot)
		return NULL;
	if (!hotspot->key) {
		hotspot->key = dict_key(&builder->hotspots->by_key, hotspot);
		hotspot->self = (struct stack_sum *)(hotspot + 1);
		hotspot->total = hotspot->self + nr_values;
		hotspot->inlined = true;
	}
	hotspot->inlined &= inlined;
	return hotspot;
}

/* One for each of the location's lines. */
static struct hotspot **hotspots_at(struct hotspot_builder *builder,
				    const struct location *location)
{
	struct hotspot **found =
		dict_get_sized(&builder->locations, &location, location->nr_lines * sizeof(void *));

	if (!found || found[0])
		return found;
	for (uint32_t i = 0; i < location->nr_lines; i++) {
		const struct source_line *line = &location->lines[i];
		const struct hotspot_key key = {
			.function = line->function,
			.file = location->mapping->path,
			.source = builder->by == BY_LINE ? line->source : NULL,
			.line = builder->by == BY_LINE ? line->line : 0,
			.kernel = location->kernel,
		};

		found[i] = get_hotspot(builder, &key, i + 1 < location->nr_lines);
		if (!found[i])
			return NULL;
		found[i]->named |= location->named;
	}
	return found;
}

static void charge(const struct hotspot_builder *builder, struct hotspot *hotspot,
		   const struct site *site, bool leaf)
{
	if (leaf)
		weighted_stacks_add(builder->weighted, hotspot->self, site->sums);
	if (hotspot->last_site != site->entry)
		weighted_stacks_add(builder->weighted, hotspot->total, site->sums);
	hotspot->last_site = site->entry;
}

static int add_site(struct hotspot_builder *builder, const struct site *site)
{
	const struct stack *stack = site->key.stack;
	const struct hotspot_key marker = { .function = stack_marker(stack) };
	struct hotspot *root;

	for (size_t depth = 0; depth < stack_depth(stack); depth++) {
		struct hotspot **hotspots = hotspots_at(builder, stack->frames[depth]);

		if (!hotspots)
			return -ENOMEM;
		for (uint32_t i = 0; i < stack->frames[depth]->nr_lines; i++)
			charge(builder, hotspots[i], site, depth == 0 && i == 0);
	}
	if (!marker.function)
		return 0;
	root = get_hotspot(builder, &marker, false);
	if (!root)
		return -ENOMEM;
	charge(builder, root, site, stack_depth(stack) == 0);
	return 0;
}

/* A function that only calls others has no weight of its own, as far as its total is known. */
static void settle_self(struct hotspot *hotspot, size_t nr_values)
{
	for (size_t i = 0; i < nr_values; i++) {
		if (hotspot->self[i].state == FIGURE_NONE)
			hotspot->self[i].state = MIN(hotspot->total[i].state, FIGURE_ESTIMATE);
	}
}

static int compare_hotspots(const void *first, const void *second, void *context)
{
	const struct hotspot *a = *(const struct hotspot *const *)first;
	const struct hotspot *b = *(const struct hotspot *const *)second;
	size_t primary = ((const struct weighted_stacks *)context)->primary;

	return COMPARE(b->self[primary].weight, a->self[primary].weight)
		       ?: COMPARE(b->total[primary].weight, a->total[primary].weight)
		       ?: strcmp(a->key->function, b->key->function)
		       ?: strcmp(a->key->file ?: "", b->key->file ?: "")
		       ?: strcmp(a->key->source ?: "", b->key->source ?: "")
		       ?: COMPARE(a->key->line, b->key->line);
}

int hotspots_build(struct hotspots *hotspots, const struct weighted_stacks *weighted,
		   enum hotspot_by by)
{
	struct hotspot_builder builder = { hotspots, weighted, by, {} };
	int ret = 0;

	*hotspots = (struct hotspots){};
	if (!weighted->nr_values)
		return 0;
	for (struct site site = {}; !ret && weighted_stacks_next(weighted, &site);)
		ret = add_site(&builder, &site);
	dict_free(&builder.locations);
	if (ret)
		return ret;

	dict_for_each(hotspot, &hotspots->by_key) {
		if (array_append(&hotspots->list, hotspot))
			return -ENOMEM;
		settle_self(hotspot, weighted->nr_values);
	}
	array_sort_with(&hotspots->list, compare_hotspots, (void *)weighted);
	return 0;
}

void hotspots_free(struct hotspots *hotspots)
{
	array_free(&hotspots->list);
	dict_free(&hotspots->by_key);
}

static bool lost_too_much(const struct sampling *sampling)
{
	return (double)sampling->lost >
	       RATIO_LOSS_LIMIT * ((double)sampling->lost + (double)sampling->weight);
}

const char *miss_ratio_obstacle(const struct weighted_stacks *weighted, size_t value)
{
	const struct snapshot *snapshot = weighted->profile->snapshot;
	struct sample_type sample_type = weighted->values[value].sample_type;
	int accesses = snapshot->events[sample_type.event].subset_of;

	if (sample_type.kind != SAMPLE_TYPE_EVENT)
		return "it is not an event";
	if (accesses < 0)
		return "no event here counts the accesses that it is a part of";
	if (!snapshot->events[accesses].sampled)
		return "its accesses were not sampled";
	if (lost_too_much(&snapshot->sampling[sample_type.event]) ||
	    lost_too_much(&snapshot->sampling[accesses]))
		return "over a tenth of its misses or accesses went unsampled";
	return NULL;
}

double miss_ratio(const struct weighted_stacks *weighted, size_t value,
		  const struct stack_sum *sums)
{
	const struct event_info *events = weighted->profile->snapshot->events;
	const struct stack_sum *misses = &sums[value], *accesses;

	if (miss_ratio_obstacle(weighted, value))
		return NAN;
	accesses = &sums[weighted_stacks_find(
		weighted, SAMPLE_TYPE_EVENT,
		events[weighted->values[value].sample_type.event].subset_of)];
	if (misses->samples < RATIO_SAMPLES || accesses->samples < RATIO_SAMPLES ||
	    accesses->counted <= 0)
		return NAN;
	return misses->counted / accesses->counted;
}
