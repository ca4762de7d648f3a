// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/field_sums.h"

static int add_to_layout(struct field_sums *fields, struct data_field field, struct stack_sum sum)
{
	struct layout_sum *layout;

	if (!data_field_member(&field) || !sum.weight)
		return 0;
	layout = dict_get_sized(&fields->by_layout, &field.layout,
				sizeof(*layout) + field.layout->nr_members * sizeof(sum));
	if (!layout)
		return -ENOMEM;
	layout->layout = field.layout;
	stack_sum_add(&layout->all, sum);
	stack_sum_add(&layout->members[field.member], sum);
	return 0;
}

static bool has_weight(const struct weighted_stacks *weighted, const struct site *site)
{
	for (size_t i = 0; i < weighted->nr_values; i++) {
		if (site->sums[i].weight && value_has_fields(weighted, i))
			return true;
	}
	return false;
}

static int add_sites(struct field_sums *fields, const struct weighted_stacks *weighted)
{
	CLEANUP(dict_free) DICT(const struct location *, uint64_t) leaves = {};

	for (struct site site = {}; weighted_stacks_next(weighted, &site);) {
		const struct stack *stack = site.key.stack;
		const struct location *leaf = profile_field_place(weighted->profile, stack);
		struct data_field field = profile_field(weighted->profile, stack);
		struct stack_sum own = site.sums[weighted->primary];
		struct field_sum *sum;
		uint64_t *at_leaf;

		if (!has_weight(weighted, &site))
			continue;
		sum = dict_get_sized(&fields->by_field, &field,
				     sizeof(*sum) + weighted->nr_values * sizeof(own));
		at_leaf = dict_get(&leaves, &leaf);
		if (!sum || !at_leaf || add_to_layout(fields, field, own))
			return -ENOMEM;
		sum->field = field;
		weighted_stacks_add(weighted, sum->sums, site.sums);
		fields->by_gap[field.gap] += own.weight;
		*at_leaf += own.weight;
		if (*at_leaf > sum->heaviest_weight) {
			sum->heaviest_weight = *at_leaf;
			sum->heaviest = leaf;
		}
	}
	return 0;
}

static int compare_fields(const void *first, const void *second, void *context)
{
	const struct field_sum *a = *(const struct field_sum *const *)first;
	const struct field_sum *b = *(const struct field_sum *const *)second;
	size_t primary = ((const struct weighted_stacks *)context)->primary;
	int order = COMPARE(b->sums[primary].weight, a->sums[primary].weight)
			    ?: COMPARE(a->field.gap, b->field.gap);

	if (order || a->field.gap)
		return order;
	return strcmp(a->field.layout->name, b->field.layout->name)
		       ?: COMPARE(a->field.member, b->field.member)
		       ?: strcmp(a->field.via ?: "", b->field.via ?: "");
}

static int compare_layouts(const void *first, const void *second)
{
	const struct layout_sum *a = *(const struct layout_sum *const *)first;
	const struct layout_sum *b = *(const struct layout_sum *const *)second;

	return COMPARE(b->all.weight, a->all.weight) ?: strcmp(a->layout->name, b->layout->name);
}

int field_sums_build(struct field_sums *fields, const struct weighted_stacks *weighted)
{
	*fields = (struct field_sums){};
	if (!value_has_fields(weighted, weighted->primary))
		return 0;
	if (add_sites(fields, weighted))
		return -ENOMEM;
	dict_for_each(sum, &fields->by_field) {
		if (array_append(&fields->list, sum))
			return -ENOMEM;
	}
	dict_for_each(sum, &fields->by_layout) {
		if (array_append(&fields->layouts, sum))
			return -ENOMEM;
	}
	if (fields->list.len)
		qsort_r(fields->list.at, fields->list.len, sizeof(void *), compare_fields,
			(void *)weighted);
	array_sort(&fields->layouts, compare_layouts);
	return 0;
}

void field_sums_free(struct field_sums *fields)
{
	array_free(&fields->list);
	array_free(&fields->layouts);
	dict_free(&fields->by_field);
	dict_free(&fields->by_layout);
}
