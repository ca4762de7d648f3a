// SPDX-License-Identifier: BSD-2-Clause
/* What page/stacks.js reads. Stacks are many, so each is a row of numbers into one call tree. */
#include "analysis/hotspots.h"
#include "output/html/blocks.h"
#include "output/report/folded.h"

/* The stacks of either the samples or the waits. */
struct page_stacks {
	struct weighted_stacks weighted;
	struct paths paths;
	struct path_tree *tree;
	uint32_t *leaves;		/* of each path */
	DICT(struct owner, int) owners; /* its index plus one */
};

static void page_stacks_free(struct page_stacks *stacks)
{
	free(stacks->leaves);
	dict_free(&stacks->owners);
	paths_free(&stacks->paths);
	weighted_stacks_free(&stacks->weighted);
}

/* The value that gives this one a miss ratio, or null. */
static json_t *accesses_to_json(const struct weighted_stacks *weighted, size_t value)
{
	const struct event_info *events = weighted->profile->snapshot->events;

	if (miss_ratio_obstacle(weighted, value))
		return json_null();
	return json_integer(
		weighted_stacks_find(weighted, SAMPLE_TYPE_EVENT,
				     events[weighted->values[value].sample_type.event].subset_of));
}

/* Over all processes, the state of each call's total, keyed by the call. Only reload has marks. */
static json_t *call_states_to_json(const struct page_stacks *stacks, size_t value)
{
	const struct path_tree *tree = stacks->tree;
	CLEANUP(freep) enum figure_state *states = NULL;
	json_t *object;

	if (stacks->weighted.values[value].sample_type.kind != SAMPLE_TYPE_RELOAD)
		return json_object();
	states = must(calloc(tree->calls.len + 1, sizeof(*states)));
	for (size_t i = 0; i < stacks->paths.list.len; i++) {
		enum figure_state *state = &states[stacks->leaves[i]];

		*state = state_of_sum(*state, stacks->paths.list.at[i].sums[value].state);
	}
	object = json_object();
	/* A parent comes before its children. */
	for (size_t call = tree->calls.len; call--;) {
		enum figure_state *above = &states[tree->calls.at[call].parent];
		char key[24];

		*above = state_of_sum(*above, states[call]);
		snprintf(key, sizeof(key), "%zu", call);
		if (states[call] != FIGURE_NONE)
			json_put(&object, key, json_string(figure_state_names[states[call]]));
	}
	return object;
}

static json_t *value_to_json(const struct page_stacks *stacks, size_t index)
{
	const struct weighted_stacks *weighted = &stacks->weighted;
	const struct stack_value *value = &weighted->values[index];
	json_t *object = json_object();

	json_put(&object, "name", name_to_json(value->name));
	json_put(&object, "is_time", json_boolean(value->is_time));
	json_put(&object, "is_share", json_boolean(value->is_share));
	json_put(&object, "is_reload", json_boolean(value->sample_type.kind == SAMPLE_TYPE_RELOAD));
	json_put(&object, "whole", count_to_json(value->whole.weight));
	json_put(&object, "call_states", call_states_to_json(stacks, index));
	json_put(&object, "accesses", accesses_to_json(weighted, index));
	json_put(&object, "no_ratio", name_to_json(miss_ratio_obstacle(weighted, index)));
	return object;
}

static json_t *stack_owner_to_json(const struct weighted_stacks *weighted,
				   const struct owner *owner)
{
	json_t *object =
		owner_to_json(&weighted->profile->snapshot->aliases, owner, CACHEBLAME_BY_PROCESS);
	json_t *states = json_array(), *scales = json_array();

	for (size_t i = 0; i < weighted->nr_values; i++) {
		json_push(
			&states,
			json_string(figure_state_names[weighted_stacks_state(weighted, i, owner)]));
		json_push(&scales, json_real(weighted_stacks_scale(weighted, i, owner)));
	}
	json_put(&object, "states", states);
	json_put(&object, "scales", scales);
	return object;
}

/* Numbers the owners on the way. */
static json_t *stacks_head(struct page_stacks *stacks)
{
	json_t *values = json_array(), *owners = json_array();

	for (size_t i = 0; i < stacks->weighted.nr_values; i++)
		json_push(&values, value_to_json(stacks, i));
	array_for_each(sum, &stacks->paths.list) {
		const struct owner *owner = &sum->site->sample->owner;
		int *index = must(dict_get(&stacks->owners, owner));

		if (*index)
			continue;
		json_push(&owners, stack_owner_to_json(&stacks->weighted, owner));
		*index = (int)dict_len(&stacks->owners);
	}
	return json_pack("{soso}", "types", values, "owners", owners);
}

/* The leaf and the owner; then the weight and the samples of each value. */
static json_t *stack_to_json(const struct page_stacks *stacks, size_t index)
{
	const struct path_sum *sum = &stacks->paths.list.at[index];
	const int *owner = dict_find(&stacks->owners, &sum->site->sample->owner);
	json_t *row = json_pack("[ii]", stacks->leaves[index], *owner - 1);

	for (size_t i = 0; i < stacks->weighted.nr_values; i++) {
		json_push(&row, count_to_json(sum->sums[i].weight));
		json_push(&row, count_to_json(sum->sums[i].samples));
	}
	return row;
}

static void add_to_tree(struct page_stacks *stacks)
{
	stacks->leaves = must(calloc(stacks->paths.list.len + 1, sizeof(*stacks->leaves)));
	for (size_t i = 0; i < stacks->paths.list.len; i++) {
		const struct kept_site *site = stacks->paths.list.at[i].site;

		must_succeed(path_tree_add(stacks->tree, root_name(&site->sample->owner, NULL),
					   site, &stacks->leaves[i]));
	}
}

static int write_stacks(FILE *file, const char *id, const struct profile *profile,
			struct sample_type type, struct path_tree *tree)
{
	CLEANUP(fclosep) FILE *block = document_block(file, id);
	CLEANUP(page_stacks_free) struct page_stacks stacks = { .tree = tree };
	struct json_rows rows;

	must_succeed(weighted_stacks_open(&stacks.weighted, profile, type));
	must_succeed(paths_build(&stacks.paths, &stacks.weighted));
	add_to_tree(&stacks);
	rows = json_rows_begin(block, stacks_head(&stacks), "rows");
	for (size_t i = 0; i < stacks.paths.list.len; i++)
		json_rows_add(&rows, stack_to_json(&stacks, i));
	return json_rows_end(&rows);
}

int write_stack_blocks(FILE *file, const struct profile *profile, size_t event)
{
	const struct sample_type samples = { SAMPLE_TYPE_EVENT, event },
				 waits = { SAMPLE_TYPE_OFF_CPU, event };
	CLEANUP(path_tree_free) struct path_tree tree = {};

	return write_stacks(file, "samples", profile, samples, &tree) ?: write_stacks(file, "waits", profile, waits, &tree) ?: document_calls(file, &tree);
}
