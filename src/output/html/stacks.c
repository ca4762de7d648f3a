// SPDX-License-Identifier: BSD-2-Clause
/* What page/stacks.js reads. Stacks are many, so each is a row of numbers into one call tree. */
#include "analysis/hotspots.h"
#include "output/html/blocks.h"
#include "output/html/site_id.h"
#include "output/report/folded.h"

/* A dict key without padding. */
struct row_key {
	uint32_t leaf;
	uint32_t owner; /* its index */
	uint64_t site;	/* of a wait */
};

/* The stacks of either the samples or the waits. */
struct page_stacks {
	struct weighted_stacks weighted;
	struct path_tree *tree;
	DICT(struct row_key, struct stack_sum) rows; /* one sum for each value */
	DICT(struct owner, uint32_t) owners;	     /* its index plus one */
};

static void page_stacks_free(struct page_stacks *stacks)
{
	dict_free(&stacks->owners);
	dict_free(&stacks->rows);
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
	dict_for_each_entry(row, sums, &stacks->rows)
		states[row->leaf] = state_of_sum(states[row->leaf], sums[value].state);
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

static json_t *stacks_head(const struct page_stacks *stacks)
{
	json_t *values = json_array(), *owners = json_array();

	for (size_t i = 0; i < stacks->weighted.nr_values; i++)
		json_push(&values, value_to_json(stacks, i));
	dict_for_each_key(owner, &stacks->owners)
		json_push(&owners, stack_owner_to_json(&stacks->weighted, owner));
	return json_pack("{soso}", "types", values, "owners", owners);
}

/* The leaf and the owner; the weight and the samples of each value; and a wait's site. */
static json_t *stack_to_json(const struct page_stacks *stacks, const struct row_key *key,
			     const struct stack_sum *sums)
{
	json_t *row = json_pack("[ii]", key->leaf, key->owner);

	for (size_t i = 0; i < stacks->weighted.nr_values; i++) {
		json_push(&row, count_to_json(sums[i].weight));
		json_push(&row, count_to_json(sums[i].samples));
	}
	if (stacks->weighted.of_waits)
		json_push(&row, site_id_to_json(key->site));
	return row;
}

static uint64_t site_id_of(const struct path_tree *tree, const struct site *site, uint32_t leaf)
{
	uint64_t id = site_id_begin(&site->key.sample);

	for (const struct call *call = &tree->calls.at[leaf]; call->parent != CALL_ROOT;
	     call = &tree->calls.at[call->parent])
		id = site_id_add(id, tree->names.at[call->name]);
	return id;
}

static void add_site(struct page_stacks *stacks, const struct site *site)
{
	const struct weighted_stacks *weighted = &stacks->weighted;
	uint32_t *owner = must(dict_get(&stacks->owners, &site->key.owner));
	struct row_key key = {};
	struct stack_sum *sums;

	*owner = *owner ?: dict_len(&stacks->owners);
	key.owner = *owner - 1;
	must_succeed(path_tree_add_stack(stacks->tree, root_name(&site->key.owner, NULL),
					 site->key.stack, &key.leaf));
	if (weighted->of_waits)
		key.site = site_id_of(stacks->tree, site, key.leaf);
	sums = must(dict_get_sized(&stacks->rows, &key, weighted->nr_values * sizeof(*sums)));
	weighted_stacks_add(weighted, sums, site->sums);
}

static int write_stacks(FILE *file, const char *id, const struct profile *profile,
			struct sample_type type, struct path_tree *tree)
{
	CLEANUP(fclosep) FILE *block = document_block(file, id);
	CLEANUP(page_stacks_free) struct page_stacks stacks = { .tree = tree };
	struct json_rows rows;

	must_succeed(weighted_stacks_open(&stacks.weighted, profile, type));
	for (struct site site = {};
	     stacks.weighted.nr_values && weighted_stacks_next(&stacks.weighted, &site);)
		add_site(&stacks, &site);
	rows = json_rows_begin(block, stacks_head(&stacks), "rows");
	dict_for_each_entry(key, sums, &stacks.rows)
		json_rows_add(&rows, stack_to_json(&stacks, key, sums));
	return json_rows_end(&rows);
}

int write_stack_blocks(FILE *file, const struct profile *profile, size_t event)
{
	const struct sample_type samples = { SAMPLE_TYPE_EVENT, event },
				 waits = { SAMPLE_TYPE_OFF_CPU, event };
	CLEANUP(path_tree_free) struct path_tree tree = {};

	return write_stacks(file, "samples", profile, samples, &tree) ?: write_stacks(file, "waits", profile, waits, &tree) ?: document_calls(file, &tree);
}
