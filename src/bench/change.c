// SPDX-License-Identifier: BSD-2-Clause
#include "bench/change.h"

#include <math.h>

/* The kernel adds up resident pages in batches, for each CPU or thread. */
#define MEMORY_RESOLUTION (512 * 1024)
/* Two results are the same only if a change of more than this is ruled out. */
#define SAME_WITHIN 0.05

const char *const verdict_names[] = { "unknown", "same", "unclear", "higher", "lower" };

static const char *verdict_key(enum change_verdict verdict)
{
	return verdict_names[verdict == VERDICT_UNCLEAR ? VERDICT_SAME : verdict];
}

enum change_verdict verdict_within_noise(double share)
{
	return share > SAME_WITHIN ? VERDICT_UNCLEAR : VERDICT_SAME;
}

double metric_resolution(const struct metric *metric)
{
	return metric->unit == METRIC_BYTES ? MEMORY_RESOLUTION : 1;
}

int metric_summarise(const struct metric *metric, struct run_summary *summary)
{
	return summarise(metric->runs.values.at, metric->runs.values.len, metric_resolution(metric),
			 summary);
}

/* Two runs agree by chance too often to show their noise, unless they have none at all. */
static bool too_few(const struct metric *metric, const struct run_summary *summary)
{
	return summary->count < 3 && summary->max - summary->min > metric_resolution(metric);
}

int metric_change(const struct metric *before, const struct metric *after, size_t family,
		  struct change *change)
{
	double base, difference, margin, reach;

	*change = (struct change){ .relative = NAN, .low = NAN, .high = NAN };
	if (metric_summarise(before, &change->before) || metric_summarise(after, &change->after))
		return -ENOMEM;
	if (before->at_most && after->at_most)
		return 0;
	base = change->before.trimmed_mean;
	difference = change->after.trimmed_mean - base;
	change->relative = relative_change(base, change->after.trimmed_mean);
	margin = metric_resolution(before) +
		 difference_margin(&change->before, &change->after,
				   FALSE_ALARM_RISK / (double)MAX(family, 1));
	if (isnan(margin) || too_few(before, &change->before) || too_few(after, &change->after))
		return 0;
	if (base > 0) {
		/* Below an upper bound, the true value may be as low as 0. */
		change->low = after->at_most ? -1 : fmax((difference - margin) / base, -1);
		change->high = before->at_most ? NAN : (difference + margin) / base;
	}
	/* Without the resolution, or a steady count of 10 could never be the same. */
	reach = fabs(difference) + margin - metric_resolution(before);
	if (fabs(difference) > margin)
		change->verdict = difference > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
	else if (before->at_most || after->at_most)
		change->verdict = VERDICT_UNCLEAR;
	else
		change->verdict = verdict_within_noise(relative_change(base, base + reach));
	return 0;
}

const char *percent_format(double share, char text[PERCENT_TEXT_SIZE])
{
	double percent = 100 * share;

	if (isfinite(share))
		snprintf(text, PERCENT_TEXT_SIZE, fabs(percent) < 1000 ? "%+.3g%%" : "%+.0f%%",
			 percent);
	else
		snprintf(text, PERCENT_TEXT_SIZE, "%s", isnan(share) ? "-" : "from 0");
	return text;
}

struct cell metric_cell(const struct metric *metric, double value, enum format format)
{
	struct cell cell = cell_count(whole_number(value));

	if (metric->unit == METRIC_NANOSECONDS)
		cell = cell_time(whole_number(value));
	if (metric->unit == METRIC_BYTES && format != FORMAT_CSV)
		cell = cell_count(whole_number(value / 1024));
	return cell_in_state(cell, metric->at_most ? FIGURE_UPPER_BOUND : FIGURE_EXACT);
}

struct cell metric_name_cell(const struct metric *metric, enum format format)
{
	bool scaled = metric->unit == METRIC_BYTES && format != FORMAT_CSV;

	return cell_text(scaled ? PEAK_MEMORY " (KiB)" : metric->event.name);
}

const char *metric_format(const struct metric *metric, double value, char text[CELL_TEXT_SIZE])
{
	char number[CELL_TEXT_SIZE];

	snprintf(text, CELL_TEXT_SIZE, "%.50s%s",
		 cell_format(metric_cell(metric, value, FORMAT_TABLE), number),
		 metric->unit == METRIC_BYTES ? " KiB" : "");
	return text;
}

struct cell share_cell(double share, enum format format)
{
	return cell_number(format == FORMAT_CSV ? share : 100 * share);
}

struct cell signed_cell(double share, enum format format)
{
	struct cell cell = share_cell(format == FORMAT_CSV ? share : fabs(share), format);

	if (share != 0)
		cell.prefix = share > 0 ? "+" : "-";
	return cell;
}

struct cell verdict_cell(enum change_verdict verdict, enum format format)
{
	return cell_text(format == FORMAT_CSV ? verdict_key(verdict) : verdict_names[verdict]);
}

struct cell unclear_cell(enum change_verdict verdict)
{
	return cell_count(verdict == VERDICT_UNCLEAR);
}

void sheet_change_columns(struct sheet *sheet)
{
	sheet_column(sheet, "CHANGE%", "change", FIT_WHOLE);
	sheet_column(sheet, "LOW%", "change_low", FIT_WHOLE);
	sheet_column(sheet, "HIGH%", "change_high", FIT_WHOLE);
	sheet_column(sheet, "VERDICT", "verdict", FIT_WHOLE);
}

void sheet_add_change(struct sheet *sheet, const struct change *change, enum format format)
{
	sheet_add(sheet, change ? signed_cell(change->relative, format) : cell_blank());
	sheet_add(sheet, change ? signed_cell(change->low, format) : cell_blank());
	sheet_add(sheet, change ? signed_cell(change->high, format) : cell_blank());
	sheet_add(sheet, change ? verdict_cell(change->verdict, format) : cell_blank());
}

json_t *real_to_json(double value)
{
	return cell_to_json(cell_number(value));
}

void json_put_verdict(json_t **object, enum change_verdict verdict)
{
	json_put(object, "verdict", json_string(verdict_key(verdict)));
	json_put(object, "unclear", json_boolean(verdict == VERDICT_UNCLEAR));
}

json_t *change_to_json(const struct change *change)
{
	json_t *object = json_pack("{sososo}", "relative", real_to_json(change->relative), "low",
				   real_to_json(change->low), "high", real_to_json(change->high));

	json_put_verdict(&object, change->verdict);
	json_put(&object, "changed", json_boolean(verdict_changed(change->verdict)));
	return object;
}
