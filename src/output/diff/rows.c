// SPDX-License-Identifier: BSD-2-Clause
/* Rows are matched by name: pids, addresses and the paths of files differ from run to run. */
#include <inttypes.h>
#include <math.h>

#include "output/diff/comparison.h"
#include "output/field_names.h"
#include "output/report/folded.h"
#include "profile/fields.h"

static struct diff_row *row_for(struct diff_rows *rows, struct diff_row model)
{
	const char *name = model.name ? must(dict_intern(&rows->names, model.name)) : NULL;
	const uintptr_t key[] = { (uintptr_t)name, model.kind, model.kernel, model.call };
	struct diff_row *row = must(dict_get(&rows->by_key, &key));

	if (row->order)
		return row;
	must_append(&rows->list, row);
	*row = model;
	row->name = name;
	row->order = rows->list.len;
	return row;
}

static void add_weights(struct old_new *pair, const struct stack_sum weights[SIDES])
{
	for (enum side side = OLD; side < SIDES; side++)
		stack_sum_add(&pair->weights[side], weights[side]);
}

/* A stack counts once in a function's total, however often it recurses. */
static void add_functions(struct diff_rows *rows, const struct comparison *comparison,
			  uint32_t leaf)
{
	const struct path_tree *tree = &comparison->tree;
	const struct stack_sum *weights = comparison->calls[leaf].self;

	for (const struct call *call = &tree->calls.at[leaf]; call->parent != CALL_ROOT;
	     call = &tree->calls.at[call->parent]) {
		struct diff_row *row =
			row_for(rows, (struct diff_row){ .name = tree->names.at[call->name],
							 .kernel = call->kernel });

		if (call == &tree->calls.at[leaf])
			add_weights(&row->self, weights);
		if (row->last_call != leaf)
			add_weights(&row->total, weights);
		row->last_call = leaf;
	}
}

static void add_code(struct diff_rows *rows, const struct comparison *comparison)
{
	for (uint32_t leaf = 0; leaf < comparison->tree.calls.len; leaf++) {
		const struct stack_sum *self = comparison->calls[leaf].self;

		if (!weight_matters(&self[OLD]) && !weight_matters(&self[NEW]))
			continue;
		if (rows->by == DIFF_BY_STACK)
			add_weights(&row_for(rows, (struct diff_row){ .call = leaf })->self, self);
		else
			add_functions(rows, comparison, leaf);
	}
}

/* Lines count from the start of their function, so that an edit above it moves none. */
static struct diff_row *row_of_line(struct diff_rows *rows, enum side side,
				    const struct stack *stack)
{
	const struct source_line place =
		stack_depth(stack) ? stack->frames[0]->lines[0]
				   : (struct source_line){ .function = stack_marker(stack) };
	CLEANUP(freep) char *name = NULL;
	struct diff_row *row;

	if (place.line && place.home_line && place.home == place.source)
		name = must_format("%s, line %+" PRId64, place.function,
				   (int64_t)place.line - place.home_line);
	else if (place.line && place.source)
		name = must_format("%s at %s:%" PRIu32, place.function, basename(place.source),
				   place.line);
	else
		name = must_format("%s", place.function);
	row = row_for(rows, (struct diff_row){ .name = name, .kernel = stack->nr_kernel });
	row->places[side] = place;
	return row;
}

static struct diff_row *row_of_field(struct diff_rows *rows, struct data_field field)
{
	char label[FIELD_LABEL_SIZE];

	return row_for(rows,
		       (struct diff_row){ .name = field_label(&field, label), .field = field });
}

static void add_leaves(struct diff_rows *rows, const struct comparison *comparison, enum side side)
{
	const struct weighted_stacks *stacks = &comparison->sides[side].stacks;

	for (struct site site = {}; weighted_stacks_next(stacks, &site);) {
		const struct stack_sum *weight = &site.sums[stacks->primary];
		struct diff_row *row;

		if (!weight_matters(weight))
			continue;
		row = rows->by == DIFF_BY_LINE
			      ? row_of_line(rows, side, site.key.stack)
			      : row_of_field(rows, profile_field(stacks->profile, site.key.stack));
		stack_sum_add(&row->self.weights[side], *weight);
	}
}

static void add_owner(struct diff_rows *rows, const struct comparison *comparison, enum side side,
		      const struct owner *owner, struct stack_sum weight)
{
	const char *name =
		rows->by == DIFF_BY_CGROUP ? owner->cgroup : root_name(owner, comparison->command);
	const struct diff_row model = { .name = name, .kind = owner->kind };

	if (weight_matters(&weight))
		stack_sum_add(&row_for(rows, model)->self.weights[side], weight);
}

static void add_owners(struct diff_rows *rows, const struct comparison *comparison, enum side side)
{
	const struct compared_profile *one = &comparison->sides[side];

	if (rows->model.exact) {
		dict_for_each_entry(owner, usage, &one->snapshot->tasks)
			add_owner(rows, comparison, side, owner,
				  exact_weight(usage->counts[one->sample_type.event].raw));
	} else {
		array_for_each(sum, &one->paths.list)
			add_owner(rows, comparison, side, &sum->path->owner,
				  path_weight(comparison, side, sum));
	}
}

/* Changes of the code itself come first, then those below it, then the rest. */
static int rank_of(const struct diff_row *row)
{
	if (verdict_changed(row->self.delta.verdict))
		return 0;
	return verdict_changed(row->total.delta.verdict) ? 1 : 2;
}

static double size_of(const struct delta *delta)
{
	return isnan(delta->by) ? -1 : fabs(delta->by);
}

static int compare_rows(const void *first, const void *second)
{
	const struct diff_row *a = *(struct diff_row *const *)first;
	const struct diff_row *b = *(struct diff_row *const *)second;
	int by_self = COMPARE(size_of(&b->self.delta), size_of(&a->self.delta));
	int by_total = COMPARE(size_of(&b->total.delta), size_of(&a->total.delta));

	return COMPARE(rank_of(a), rank_of(b)) ?: (rank_of(a) == 1 ? by_total : by_self) ?: by_total ?: COMPARE(a->order, b->order);
}

void diff_rows_build(struct diff_rows *rows, const struct comparison *comparison, enum diff_by by)
{
	bool of_code = by != DIFF_BY_PROCESS && by != DIFF_BY_CGROUP;

	*rows = (struct diff_rows){ .by = by,
				    .model = of_code ? comparison->sampled : comparison->owned };
	if (by == DIFF_BY_LINE || by == DIFF_BY_FIELD) {
		add_leaves(rows, comparison, OLD);
		add_leaves(rows, comparison, NEW);
	} else if (of_code) {
		add_code(rows, comparison);
	} else {
		add_owners(rows, comparison, OLD);
		add_owners(rows, comparison, NEW);
	}
	/* A function is judged twice. */
	rows->model.nr_rows = rows->list.len * (by == DIFF_BY_FUNCTION ? 2 : 1);
	array_for_each(row, &rows->list) {
		(*row)->self.delta = delta_of((*row)->self.weights, &rows->model);
		(*row)->total.delta = delta_of((*row)->total.weights, &rows->model);
	}
	array_sort(&rows->list, compare_rows);
}

void diff_rows_free(struct diff_rows *rows)
{
	array_free(&rows->list);
	dict_free(&rows->by_key);
	dict_free(&rows->names);
}

struct path *path_of_call(const struct path_tree *tree, uint32_t leaf)
{
	const struct call *calls = tree->calls.at;
	struct path *path;
	size_t depth = 0;

	for (uint32_t at = leaf; calls[at].parent != CALL_ROOT; at = calls[at].parent)
		depth++;
	path = must(calloc(1, sizeof(*path) + depth * sizeof(*path->names)));
	for (; depth; leaf = calls[leaf].parent) {
		path->names[--depth] = tree->names.at[calls[leaf].name];
		if (calls[leaf].kernel)
			path->nr_kernel++;
		else
			path->nr_user++;
	}
	path->owner = owner_of_kind(CACHEBLAME_KIND_TASK);
	path->owner.comm = tree->names.at[calls[leaf].name];
	return path;
}
