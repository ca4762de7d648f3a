// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/weights.h"

struct cell cell_weight(const struct weighted_stacks *weighted, size_t value, struct stack_sum sum)
{
	if (weighted->values[value].is_share)
		return cell_weight_share(weighted, value, sum);
	return cell_in_state(weighted->values[value].is_time ? cell_time(sum.weight)
							     : cell_count(sum.weight),
			     sum.state);
}

struct cell cell_weight_share(const struct weighted_stacks *weighted, size_t value,
			      struct stack_sum sum)
{
	return cell_in_state(
		cell_share((double)sum.weight, (double)weighted->values[value].whole.weight),
		state_known(sum.state) ? FIGURE_SAMPLED : sum.state);
}

static struct stack_sum sum_of(const struct cell_source *source, size_t value)
{
	return ((const struct stack_sum *)source->row)[value];
}

struct cell weight_cell(const struct cell_source *source)
{
	return cell_weight(source->context, source->arg, sum_of(source, source->arg));
}

struct cell weight_share_cell(const struct cell_source *source)
{
	return cell_weight_share(source->context, source->arg, sum_of(source, source->arg));
}

struct cell weight_samples_cell(const struct cell_source *source)
{
	return cell_count(sum_of(source, source->arg).samples);
}

struct cell weight_state_cell(const struct cell_source *source)
{
	return cell_state_name(sum_of(source, source->arg).state);
}

void add_sample_columns(struct table *table, const void *(*sums)(const void *row))
{
	const struct weighted_stacks *weighted = table->context;

	table_column(table, WEIGHT_SHARE_COLUMN, .cell = weight_share_cell,
		     .arg = weighted->primary, .part = sums, .importance = IMPORTANCE_HIGH);
	for (size_t i = 0; i < weighted->nr_values; i++) {
		size_t value = (weighted->primary + i) % weighted->nr_values;
		const char *name = weighted->values[value].name;

		table_column(table, name, "", weight_cell, value, name, "counts.*", .part = sums,
			     .alias = "misses count", .adds = true,
			     .hidden = i ? !weighted->values[value].whole.weight
					 : weighted->values[value].is_share,
			     .importance = i ? IMPORTANCE_LOW : IMPORTANCE_ESSENTIAL);
		table_column(table, SAMPLES_COLUMN, .cell = weight_samples_cell, .arg = value,
			     .of = name, .part = sums,
			     .hidden = i || !weights_are_sampled(weighted));
	}
}

static struct cell per_wait_cell(const struct cell_source *source)
{
	struct stack_sum sum = sum_of(source, source->arg);

	return cell_in_state(
		cell_number((double)sum.weight / (double)sum_of(source, VALUE_WAITS).weight),
		sum.state);
}

static struct cell time_per_wait_cell(const struct cell_source *source)
{
	struct cell cell = per_wait_cell(source);

	return cell.type == CELL_NUMBER
		       ? cell_in_state(cell_time(whole_number(cell.real)), cell.state)
		       : cell;
}

void add_wait_columns(struct table *table, const void *(*sums)(const void *row), size_t event,
		      enum importance minor)
{
	const struct weighted_stacks *weighted = table->context;

	table_column(table, WEIGHT_SHARE_COLUMN, .cell = weight_share_cell,
		     .arg = weighted->primary, .part = sums, .importance = IMPORTANCE_HIGH);
	table_column(table, OFF_CPU_COLUMN, .cell = weight_cell, .arg = VALUE_OFF_CPU,
		     .part = sums);
	table_column(table, "WAITS", "waits", weight_cell, VALUE_WAITS, .part = sums, .adds = true,
		     .help = "times that it waited", .importance = minor);
	table_column(table, NULL, "sampled_waits", weight_samples_cell, VALUE_WAITS, .part = sums);
	for (size_t i = 0; i < weighted->nr_values; i++) {
		struct sample_type type = weighted->values[i].sample_type;
		const char *name = weighted->profile->snapshot->events[type.event].name;
		bool is_time = weighted->values[i].is_time;

		if (type.kind != SAMPLE_TYPE_RELOAD)
			continue;
		table_column(table, RELOAD_COLUMN, .cell = weight_cell, .arg = i, .of = name,
			     .part = sums, .hidden = type.event != event);
		table_column(table, "PER WAIT", "reload_per_wait", per_wait_cell, i, .of = name,
			     .part = sums, .hidden = type.event != event || is_time,
			     .help = "the reload of one wait", .importance = minor);
		if (type.event == event && is_time)
			table_column(table, "PER WAIT", NULL, time_per_wait_cell, i, .part = sums,
				     .help = "the reload of one wait", .importance = minor);
		table_column(table, RELOAD_STATE_COLUMN, .cell = weight_state_cell, .arg = i,
			     .of = name, .part = sums, .hidden = true);
	}
}
