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
	const char *name = model.name ? dict_intern(&rows->names, model.name) : NULL;
	const uintptr_t key[] = { (uintptr_t)name, model.kind, model.kernel, model.call };
	struct diff_row *row, **slot;

	if (model.name && !name)
		return NULL;
	row = dict_get(&rows->by_key, &key);
	if (!row || row->order)
		return row;
	slot = array_push(&rows->list);
	if (!slot)
		return NULL;
	*row = model;
	row->name = name;
	row->order = rows->list.len;
	return *slot = row;
}

static void add_weights(struct old_new *pair, const struct stack_sum weights[SIDES])
{
	for (enum side side = OLD; side < SIDES; side++)
		stack_sum_add(&pair->weights[side], weights[side]);
}

/* A stack counts once in a function's total, however often it recurses. */
static int add_functions(struct diff_rows *rows, const struct comparison *comparison, uint32_t leaf)
{
	const struct path_tree *tree = &comparison->tree;
	const struct stack_sum *weights = comparison->calls[leaf].self;

	for (const struct call *call = &tree->calls.at[leaf]; call->parent != CALL_ROOT;
	     call = &tree->calls.at[call->parent]) {
		struct diff_row *row =
			row_for(rows, (struct diff_row){ .name = tree->names.at[call->name],
							 .kernel = call->kernel });

		if (!row)
			return -ENOMEM;
		if (call == &tree->calls.at[leaf])
			add_weights(&row->self, weights);
		if (row->last_call != leaf)
			add_weights(&row->total, weights);
		row->last_call = leaf;
	}
	return 0;
}

static int add_stack(struct diff_rows *rows, const struct comparison *comparison, uint32_t leaf)
{
	struct diff_row *row = row_for(rows, (struct diff_row){ .call = leaf });

	if (row)
		add_weights(&row->self, comparison->calls[leaf].self);
	return row ? 0 : -ENOMEM;
}

static int add_code(struct diff_rows *rows, const struct comparison *comparison)
{
	int ret = 0;

	for (uint32_t leaf = 0; !ret && leaf < comparison->tree.calls.len; leaf++) {
		const struct stack_sum *self = comparison->calls[leaf].self;

		if (weight_matters(&self[OLD]) || weight_matters(&self[NEW]))
			ret = rows->by == DIFF_BY_STACK ? add_stack(rows, comparison, leaf)
							: add_functions(rows, comparison, leaf);
	}
	return ret;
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
	int length;

	if (place.line && place.home_line && place.home == place.source)
		length = asprintf(&name, "%s, line %+" PRId64, place.function,
				  (int64_t)place.line - place.home_line);
	else if (place.line && place.source)
		length = asprintf(&name, "%s at %s:%" PRIu32, place.function,
				  basename(place.source), place.line);
	else
		length = asprintf(&name, "%s", place.function);
	if (length < 0) {
		name = NULL;
		return NULL;
	}
	row = row_for(rows, (struct diff_row){ .name = name, .kernel = stack->nr_kernel });
	if (row)
		row->places[side] = place;
	return row;
}

static struct diff_row *row_of_field(struct diff_rows *rows, struct data_field field)
{
	char label[FIELD_LABEL_SIZE];

	return row_for(rows,
		       (struct diff_row){ .name = field_label(&field, label), .field = field });
}

static int add_leaves(struct diff_rows *rows, const struct comparison *comparison, enum side side)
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
		if (!row)
			return -ENOMEM;
		stack_sum_add(&row->self.weights[side], *weight);
	}
	return 0;
}

static int add_owner(struct diff_rows *rows, const struct comparison *comparison, enum side side,
		     const struct owner *owner, struct stack_sum weight)
{
	const char *name =
		rows->by == DIFF_BY_CGROUP ? owner->cgroup : root_name(owner, comparison->command);
	struct diff_row *row;

	if (!weight_matters(&weight))
		return 0;
	row = row_for(rows, (struct diff_row){ .name = name, .kind = owner->kind });
	if (row)
		stack_sum_add(&row->self.weights[side], weight);
	return row ? 0 : -ENOMEM;
}

static int add_owners(struct diff_rows *rows, const struct comparison *comparison, enum side side)
{
	const struct compared_profile *one = &comparison->sides[side];
	int ret = 0;

	if (!rows->model.exact) {
		array_for_each(sum, &comparison->sides[side].paths.list)
			ret = ret
				      ?: add_owner(rows, comparison, side, &sum->path->owner,
						   path_weight(comparison, side, sum));
		return ret;
	}
	dict_for_each(usage, &one->snapshot->tasks) {
		uint64_t count = usage->counts[one->sample_type.event].raw;

		ret = ret
			      ?: add_owner(rows, comparison, side,
					   dict_key(&one->snapshot->tasks, usage),
					   exact_weight(count));
	}
	return ret;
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

int diff_rows_build(struct diff_rows *rows, const struct comparison *comparison, enum diff_by by)
{
	bool of_code = by != DIFF_BY_PROCESS && by != DIFF_BY_CGROUP;
	int ret;

	*rows = (struct diff_rows){ .by = by,
				    .model = of_code ? comparison->sampled : comparison->owned };
	if (by == DIFF_BY_LINE || by == DIFF_BY_FIELD)
		ret = add_leaves(rows, comparison, OLD) ?: add_leaves(rows, comparison, NEW);
	else if (of_code)
		ret = add_code(rows, comparison);
	else
		ret = add_owners(rows, comparison, OLD) ?: add_owners(rows, comparison, NEW);
	if (ret)
		return ret;
	/* A function is judged twice. */
	rows->model.nr_rows = rows->list.len * (by == DIFF_BY_FUNCTION ? 2 : 1);
	array_for_each(row, &rows->list) {
		(*row)->self.delta = delta_of((*row)->self.weights, &rows->model);
		(*row)->total.delta = delta_of((*row)->total.weights, &rows->model);
	}
	array_sort(&rows->list, compare_rows);
	return 0;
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
	path = calloc(1, sizeof(*path) + depth * sizeof(*path->names));
	if (!path)
		return NULL;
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
