// SPDX-License-Identifier: BSD-2-Clause
#include "bench/history/chart.h"

#include <math.h>

#include "base/clock.h"
#include "bench/columns.h"

#define SHORT_NAME_SIZE 32

static const struct {
	double size;
	const char *suffix;
} axis_units[] = {
	[METRIC_COUNT] = { 1, "" },
	[METRIC_NANOSECONDS] = { NS_PER_MS, " ms" },
	[METRIC_BYTES] = { 1024, " KiB" },
};

/* From the quartiles, so that an outlier does not flatten the line; and never so close that a
 * steady metric looks wild. */
static json_t *range_to_json(const struct metric_trend *trend, double unit)
{
	double low = INFINITY, high = 0, least;

	array_for_each(point, &trend->points) {
		low = fmin(low, point->summary.q1);
		high = fmax(high, point->summary.q3);
	}
	least = fmax(high / 100, 2 * metric_resolution(trend->metric));
	if (high - low < least) {
		low = fmax((low + high - least) / 2, 0);
		high = low + least;
	}
	return json_pack("[ff]", low / unit, high / unit);
}

static const char *short_name(const struct bench *bench, char text[SHORT_NAME_SIZE])
{
	if (*bench->label)
		snprintf(text, SHORT_NAME_SIZE, "%.16s%s", bench->label,
			 strlen(bench->label) > 16 ? "..." : "");
	else if (*bench->commit)
		snprintf(text, SHORT_NAME_SIZE, "%.10s", bench->commit);
	else
		snprintf(text, SHORT_NAME_SIZE, "result %lld", (long long)bench->id);
	return text;
}

/* The lower quartile, the median, the upper quartile, the verdict, a tooltip and a label. */
static json_t *point_to_json(const struct point *point, double unit)
{
	const struct run_summary *summary = &point->summary;
	const struct bench *bench = point->bench;
	char median[CELL_TEXT_SIZE], tooltip[1024], name[SHORT_NAME_SIZE], label[128];

	snprintf(tooltip, sizeof(tooltip), "%s%s (%s, %s) at result %lld: %s %.10s %s",
		 cell_format(metric_cell(point->metric, summary->median, &(struct output){}),
			     median),
		 point->metric->unit == METRIC_BYTES ? " KiB" : "", percent_text(point->change),
		 verdict_names[point->verdict], (long long)bench->id, bench->label, bench->commit,
		 bench->time);
	snprintf(label, sizeof(label), "%s at %s", percent_text(point->change),
		 short_name(bench, name));
	return json_pack("[fffsoo]", summary->q1 / unit, summary->median / unit, summary->q3 / unit,
			 verdict_names[point->verdict], name_to_json(tooltip), name_to_json(label));
}

json_t *trend_chart_to_json(const struct metric_trend *trend)
{
	double unit = axis_units[trend->metric->unit].size;
	char first[SHORT_NAME_SIZE], last[SHORT_NAME_SIZE];
	json_t *points = json_array();

	array_for_each(point, &trend->points)
		json_push(&points, point_to_json(point, unit));
	return json_pack(
		"{so sb ss so so so so}", "name", name_to_json(trend->metric->event.name),
		"at_most", trend_last(trend)->metric->at_most, "suffix",
		axis_units[trend->metric->unit].suffix, "range", range_to_json(trend, unit),
		"first", name_to_json(short_name(trend->points.at->bench, first)), "last",
		name_to_json(short_name(trend_last(trend)->bench, last)), "points", points);
}
