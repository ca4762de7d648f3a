// SPDX-License-Identifier: BSD-2-Clause
#include "bench/columns.h"

#include <math.h>

const char *metric_title(const struct metric *metric, const struct output *out)
{
	return metric->unit == METRIC_BYTES && is_for_people(out) ? PEAK_MEMORY " (KiB)"
								  : metric->event.name;
}

struct cell metric_cell(const struct metric *metric, double value, const struct output *out)
{
	struct cell cell = cell_count(whole_number(value));

	if (!metric_measured(metric))
		return cell_absent();
	if (metric->unit == METRIC_NANOSECONDS)
		cell = cell_time(whole_number(value));
	if (metric->unit == METRIC_BYTES && is_for_people(out))
		cell = cell_count(whole_number(value / 1024));
	return cell_in_state(cell, metric->at_most ? FIGURE_UPPER_BOUND : FIGURE_EXACT);
}

struct cell percentage_cell(double share, const struct output *out)
{
	return cell_number(is_for_people(out) ? 100 * share : share);
}

static const struct metric_row *row_of(const struct cell_source *source)
{
	return source->row;
}

static double figure_of(const struct cell_source *source)
{
	return *(const double *)((const char *)&row_of(source)->change + source->arg);
}

struct cell result_name_cell(const struct cell_source *source)
{
	return cell_text(row_of(source)->result->name);
}

struct cell metric_name_cell(const struct cell_source *source)
{
	return cell_text(metric_title(row_of(source)->metric, source->context));
}

struct cell metric_source_cell(const struct cell_source *source)
{
	return cell_text(event_source_names[row_of(source)->metric->event.source]);
}

struct cell at_most_cell(const struct cell_source *source)
{
	return cell_count(row_of(source)->metric->at_most);
}

struct cell statistic_cell(const struct cell_source *source)
{
	return metric_cell(row_of(source)->metric, figure_of(source), source->context);
}

struct cell change_cell(const struct cell_source *source)
{
	double share = figure_of(source);
	struct cell cell = percentage_cell(share, source->context);

	if (!row_of(source)->before)
		return cell_blank();
	return is_for_people(source->context)
		       ? cell_with_sign(percentage_cell(fabs(share), source->context), share)
		       : cell;
}

struct cell verdict_cell(const struct cell_source *source)
{
	enum change_verdict verdict = row_of(source)->change.verdict;

	if (!row_of(source)->before)
		return cell_blank();
	return cell_text(is_for_people(source->context) ? verdict_names[verdict]
							: verdict_key(verdict));
}

struct cell unclear_cell(const struct cell_source *source)
{
	const struct metric_row *row = source->row;

	return row->before ? cell_count(row->change.verdict == VERDICT_UNCLEAR) : cell_blank();
}

void table_change_columns(struct table *table)
{
	table_column(table, "CHANGE%", "change", change_cell, OF_CHANGE(relative));
	table_column(table, "LOW%", "change_low", change_cell, OF_CHANGE(low));
	table_column(table, "HIGH%", "change_high", change_cell, OF_CHANGE(high));
	table_column(table, "VERDICT", "verdict", verdict_cell);
}
