// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/field_sums.h"

#include "base/append.h"

static void say_remedy(const struct profile *profile, char text[OBSTACLE_SIZE])
{
	const struct snapshot *snapshot = profile->snapshot;

	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (event_has_fields(&snapshot->events[i]) && snapshot->sampling[i].samples) {
			append(text, OBSTACLE_SIZE, "; use --value %s", snapshot->events[i].name);
			return;
		}
	}
	if (*profile->recording.exact_event)
		append(text, OBSTACLE_SIZE,
		       "; on that CPU, record -e %s is exact, and record --simulate works on any",
		       profile->recording.exact_event);
	else
		append(text, OBSTACLE_SIZE,
		       "; no cache event is known to be exact on that machine, so use record --simulate, or record -e page-faults for first touches");
}

const char *fields_obstacle(const struct weighted_stacks *weighted, char text[OBSTACLE_SIZE])
{
	const struct stack_value *value = &weighted->values[weighted->primary];
	const struct event_info *event =
		&weighted->profile->snapshot->events[value->sample_type.event];
	const char *why = "the profile does not say whether its samples are exact";

	if (value_has_fields(weighted, weighted->primary))
		return NULL;
	if (weighted->of_waits)
		why = "waits are not caused by an access to data";
	else if (!weighted->nr_values || !event->sampled)
		why = "it was not sampled";
	else if (!event_concerns_data(event))
		why = "it does not count accesses to data";
	else if (event->precision == PRECISION_SKIDDED)
		why = "its samples are skidded, so they land on a later instruction, which accesses other data";
	snprintf(text, OBSTACLE_SIZE, "%s has no fields: %s",
		 weighted->nr_values ? value->name : event->name, why);
	say_remedy(weighted->profile, text);
	return text;
}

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
		const struct field_sum **slot = array_push(&fields->list);

		if (!slot)
			return -ENOMEM;
		*slot = sum;
	}
	dict_for_each(sum, &fields->by_layout) {
		const struct layout_sum **slot = array_push(&fields->layouts);

		if (!slot)
			return -ENOMEM;
		*slot = sum;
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
