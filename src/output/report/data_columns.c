// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/data_columns.h"

#include <inttypes.h>

#include "analysis/own_code.h"
#include "base/append.h"

#define MAKER_SIZE 1024
#define SHOWN_CALLS 5

bool report_has_addresses(struct report *report, const struct weighted_stacks *weighted)
{
	int event = profile_data_event(report->profile);

	if (value_has_addresses(weighted, weighted->primary))
		return true;
	if (event < 0)
		report_caveat(report, "no-addresses",
			      "this profile has no data addresses; record with --data");
	else
		report_caveat(report, "no-addresses",
			      "that value has no data addresses; use --value %s",
			      report->snapshot->events[event].name);
	return false;
}

void add_addressed_columns(struct table *table, const void *(*sums)(const void *row))
{
	const struct weighted_stacks *weighted = table->context;

	table_column(table, WEIGHT_SHARE_COLUMN, .cell = weight_share_cell,
		     .arg = weighted->primary, .part = sums);
	for (size_t i = 0; i < weighted->nr_values; i++) {
		size_t value = (weighted->primary + i) % weighted->nr_values;
		const struct stack_value *each = &weighted->values[value];

		if (!value_has_addresses(weighted, value))
			continue;
		table_column(table, each->name, "", weight_cell, value, each->name, "counts.*",
			     .part = sums, .alias = "misses count", .adds = true,
			     .hidden = i ? !each->whole.weight : each->is_share,
			     .importance = i ? IMPORTANCE_EXTRA : IMPORTANCE_HIGH);
		table_column(table, SAMPLES_COLUMN, .cell = weight_samples_cell, .arg = value,
			     .of = each->name, .part = sums, .hidden = i,
			     .importance = IMPORTANCE_LOW);
	}
}

void add_minor_owner_columns(struct table *table, const struct report *report)
{
	const struct owner_columns owner = report_owner(report, NULL, NULL);
	size_t first = table->columns.len;

	table_owner_columns(table, &owner);
	table_cgroup_column(table, &owner);
	for (struct column *column = &table->columns.at[first];
	     column < table->columns.at + table->columns.len; column++) {
		column->label = false;
		column->importance = column->importance ? IMPORTANCE_EXTRA : IMPORTANCE_LOW;
	}
}

void json_put_maker(json_t **row, const struct data_object *object)
{
	json_t *functions = object->made_by ? json_array() : json_null();

	for (size_t i = 0; object->made_by && i < stack_depth(object->made_by); i++) {
		const struct location *frame = stack_frame(object->made_by, i);

		for (uint32_t line = 0; line < frame->nr_lines; line++)
			json_push(&functions, name_to_json(frame->lines[line].function));
	}
	json_put(row, "made_by", functions);
}

/* Returns whether it has reached main(), beyond which every stack is the same. */
static bool add_calls(char text[MAKER_SIZE], const struct location *frame)
{
	int own = own_line_of(frame);

	for (uint32_t i = own < 0 ? frame->nr_lines - 1 : (uint32_t)own; i < frame->nr_lines; i++) {
		const struct source_line *line = &frame->lines[i];

		append(text, MAKER_SIZE, "%s%.80s", *text ? " < " : "", line->function);
		if (own >= 0 && line->source && line->line)
			append(text, MAKER_SIZE, " (%.60s:%" PRIu32 ")", basename(line->source),
			       line->line);
	}
	return streq(frame->lines[frame->nr_lines - 1].function, "main");
}

/* From the last call into a library outward. The program's own calls have their lines. */
void print_maker(const struct output *out, const struct data_object *object)
{
	const struct stack *stack = object->made_by;
	size_t depth = stack ? stack_depth(stack) : 0, own = 0, first;
	char text[MAKER_SIZE] = "";

	while (own < depth && own_line_of(stack_frame(stack, own)) < 0)
		own++;
	first = own && own < depth ? own - 1 : 0;
	for (size_t i = first; i < MIN(depth, first + SHOWN_CALLS); i++) {
		if (add_calls(text, stack_frame(stack, i)))
			break;
	}
	if (*text)
		print_paragraph(out, "      mapped by: ", "%s", text);
}
