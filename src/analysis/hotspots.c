// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/hotspots.h"

#include <math.h>

#include "analysis/own_code.h"

/* Past this share of events without a sample, the two samplers saw different work. */
#define RATIO_LOSS_LIMIT 0.1

struct own_path_key {
	const struct hotspot *own;
	const struct hotspot *leaf;
	const char *source;
	uint64_t line;
};

struct location_hotspots {
	int own_line;
	struct hotspot *of_line[];
};

struct hotspot_builder {
	struct hotspots *hotspots;
	const struct weighted_stacks *weighted;
	enum hotspot_by by;
	DICT(const struct location *, struct location_hotspots) locations;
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

static struct location_hotspots *hotspots_at(struct hotspot_builder *builder,
					     const struct location *location)
{
	struct location_hotspots *found =
		dict_get_sized(&builder->locations, &location,
			       sizeof(*found) + location->nr_lines * sizeof(void *));

	if (!found || found->of_line[0])
		return found;
	found->own_line = own_line_of(location);
	for (uint32_t i = 0; i < location->nr_lines; i++) {
		const struct source_line *line = &location->lines[i];
		const struct hotspot_key key = {
			.function = line->function,
			.file = location->mapping->path,
			.source = builder->by == BY_LINE ? line->source : NULL,
			.line = builder->by == BY_LINE ? line->line : 0,
			.kernel = location->kernel,
		};

		found->of_line[i] = get_hotspot(builder, &key, i + 1 < location->nr_lines);
		if (!found->of_line[i])
			return NULL;
		found->of_line[i]->named |= location->named;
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

static int charge_own_path(struct hotspot_builder *builder, struct hotspot *own,
			   const struct source_line *line, struct hotspot *leaf,
			   const struct site *site)
{
	uint64_t weight = site->sums[builder->weighted->primary].weight;
	const struct own_path_key key = { own, leaf, line->source, line->line };
	struct own_path *path;

	if (own == leaf || !weight)
		return 0;
	path = dict_get(&builder->hotspots->own_paths, &key);
	if (!path)
		return -ENOMEM;
	*path = (struct own_path){ own, line, leaf, path->weight + weight };
	own->library_weight += weight;
	if (!own->library_call || path->weight > own->library_call->weight)
		own->library_call = path;
	if (!leaf->own_caller || path->weight > leaf->own_caller->weight)
		leaf->own_caller = path;
	return 0;
}

static int add_site(struct hotspot_builder *builder, const struct site *site)
{
	const struct stack *stack = site->key.stack;
	const struct hotspot_key marker = { .function = stack_marker(stack) };
	struct hotspot *root, *leaf = NULL;
	bool has_own = false;

	for (size_t depth = 0; depth < stack_depth(stack); depth++) {
		const struct location *location = stack_frame(stack, depth);
		struct location_hotspots *at = hotspots_at(builder, location);

		if (!at || !at->of_line[0])
			return -ENOMEM;
		leaf = leaf ?: at->of_line[0];
		for (uint32_t i = 0; i < location->nr_lines; i++)
			charge(builder, at->of_line[i], site, depth == 0 && i == 0);
		if (!has_own && at->own_line >= 0 &&
		    charge_own_path(builder, at->of_line[at->own_line],
				    &location->lines[at->own_line], leaf, site))
			return -ENOMEM;
		has_own |= at->own_line >= 0;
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
	dict_free(&hotspots->own_paths);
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
