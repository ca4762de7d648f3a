// SPDX-License-Identifier: BSD-2-Clause
/* Rows are matched by name: pids, addresses and the paths of files differ from run to run. */
#include <inttypes.h>
#include <math.h>

#include "output/diff/comparison.h"
#include "output/field_names.h"
#include "output/report/folded.h"
#include "profile/fields.h"

/* Has no padding. */
struct diff_row_key {
	const char *name;
	uint32_t hash; /* of a stack; one whose own is taken by another stack has the next */
	uint16_t kind;
	uint16_t kernel;
};

/* By the pointer to a name and its side, since the text of a name is slow to look up. */
DEFINE_DICT(function_rows, uintptr_t[2], struct detailed_row *);

/* A row that is new becomes `model`. */
static struct diff_row *get_row(struct diff_rows *rows, struct diff_row model, uint32_t hash)
{
	const char *name = model.name ? must(dict_intern(&rows->names, model.name)) : NULL;
	const struct diff_row_key key = { name, hash, model.kind, model.kernel };
	struct diff_row *row = must(dict_get_sized(
		&rows->by_key, &key, model.site ? sizeof(*row) : sizeof(struct detailed_row)));

	if (row->order)
		return row;
	must_append(&rows->list, row);
	*row = model;
	row->name = name;
	row->order = rows->list.len;
	return row;
}

static struct detailed_row *row_for(struct diff_rows *rows, struct diff_row model)
{
	return (struct detailed_row *)get_row(rows, model, 0);
}

static struct diff_row *row_of_stack(struct diff_rows *rows, const struct comparison *comparison,
				     const struct path_sum *sum)
{
	const struct diff_row model = {
		.name = root_name(&sum->site->sample->owner, comparison->command), .site = sum->site
	};

	for (uint32_t hash = sum->hash;; hash++) {
		struct diff_row *row = get_row(rows, model, hash);

		if (row->site == sum->site || stacks_share_path(row->site->stack, sum->site->stack))
			return row;
	}
}

/* A stack counts once in a function's total, however often it recurses. */
static void add_functions(struct diff_rows *rows, struct function_rows *known, enum side side,
			  const struct path_sum *sum, struct stack_sum weight)
{
	CLEANUP(freep) struct path *path = must(path_new(sum->site));

	for (size_t i = path_depth(path); i--;) {
		const struct diff_row model = { .name = path->names[i],
						.kernel = i >= path->nr_user };
		const uintptr_t key[] = { (uintptr_t)model.name, model.kernel };
		struct detailed_row **slot = must(dict_get(known, &key));
		struct detailed_row *function = *slot = *slot ?: row_for(rows, model);

		if (i + 1 == path_depth(path))
			stack_sum_add(&function->row.self.weights[side], weight);
		if (function->last_path != sum)
			stack_sum_add(&function->total.weights[side], weight);
		function->last_path = sum;
	}
}

static void add_code(struct diff_rows *rows, const struct comparison *comparison, enum side side)
{
	CLEANUP(dict_free) struct function_rows known = {};

	array_for_each(sum, &comparison->sides[side].paths.list) {
		struct stack_sum weight = path_weight(comparison, side, sum);

		if (!weight_matters(&weight))
			continue;
		if (rows->by == DIFF_BY_STACK)
			stack_sum_add(&row_of_stack(rows, comparison, sum)->self.weights[side],
				      weight);
		else
			add_functions(rows, &known, side, sum, weight);
	}
}

/* Lines count from the start of their function, so that an edit above it moves none. */
static struct diff_row *row_of_line(struct diff_rows *rows, enum side side,
				    const struct stack *stack)
{
	const struct source_line place =
		stack_depth(stack) ? stack_frame(stack, 0)->lines[0]
				   : (struct source_line){ .function = stack_marker(stack) };
	CLEANUP(freep) char *name = NULL;
	struct detailed_row *line;

	if (place.line && place.home_line && place.home == place.source)
		name = must_format("%s, line %+" PRId64, place.function,
				   (int64_t)place.line - place.home_line);
	else if (place.line && place.source)
		name = must_format("%s at %s:%" PRIu32, place.function, basename(place.source),
				   place.line);
	else
		name = must_format("%s", place.function);
	line = row_for(rows, (struct diff_row){ .name = name, .kernel = stack->nr_kernel });
	line->places[side] = place;
	return &line->row;
}

static struct diff_row *row_of_field(struct diff_rows *rows, struct data_field field)
{
	char label[FIELD_LABEL_SIZE];
	size_t nr_before = rows->list.len;
	struct detailed_row *found =
		row_for(rows, (struct diff_row){ .name = field_label(&field, label) });

	if (rows->list.len > nr_before)
		found->field = field;
	return &found->row;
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
		stack_sum_add(&row_for(rows, model)->row.self.weights[side], weight);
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
			add_owner(rows, comparison, side, &sum->site->sample->owner,
				  path_weight(comparison, side, sum));
	}
}

/* Changes of the code itself come first, then those below it, then the rest. */
static int rank_of(const struct diff_row *row)
{
	if (verdict_changed(row->self.delta.verdict))
		return 0;
	return verdict_changed(details_of(row)->total.delta.verdict) ? 1 : 2;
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
	int by_total =
		COMPARE(size_of(&details_of(b)->total.delta), size_of(&details_of(a)->total.delta));

	return COMPARE(rank_of(a), rank_of(b)) ?: (rank_of(a) == 1 ? by_total : by_self) ?: by_total ?: COMPARE(a->order, b->order);
}

void diff_rows_build(struct diff_rows *rows, const struct comparison *comparison, enum diff_by by)
{
	bool of_code = by != DIFF_BY_PROCESS && by != DIFF_BY_CGROUP;

	*rows = (struct diff_rows){ .by = by,
				    .model = of_code ? comparison->sampled : comparison->owned };
	for (enum side side = OLD; side < SIDES; side++) {
		if (by == DIFF_BY_LINE || by == DIFF_BY_FIELD)
			add_leaves(rows, comparison, side);
		else if (of_code)
			add_code(rows, comparison, side);
		else
			add_owners(rows, comparison, side);
	}
	/* A function is judged twice. */
	rows->model.nr_rows = rows->list.len * (by == DIFF_BY_FUNCTION ? 2 : 1);
	array_for_each(row, &rows->list) {
		(*row)->self.delta = delta_of((*row)->self.weights, &rows->model);
		if (by == DIFF_BY_FUNCTION) {
			struct old_new *total = &((struct detailed_row *)*row)->total;

			total->delta = delta_of(total->weights, &rows->model);
		}
	}
	array_sort(&rows->list, compare_rows);
}

void diff_rows_free(struct diff_rows *rows)
{
	array_free(&rows->list);
	dict_free(&rows->by_key);
	dict_free(&rows->names);
}
