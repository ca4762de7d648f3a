// SPDX-License-Identifier: BSD-2-Clause
#include "bench/history/chart.h"

#include <math.h>

#include "bench/page.h"

/* The picture, and the plot within it. */
#define WIDTH 560
#define HEIGHT 190
#define LEFT 116.0
#define RIGHT 546.0
#define TOP 14.0
#define BOTTOM 160.0
#define GRID_LINES 3

struct chart {
	FILE *file;
	const struct metric_trend *trend;
	double low, high;
};

static double x_of(const struct chart *chart, const struct point *point)
{
	size_t steps = chart->trend->points.len - 1;
	double share = steps ? (double)(point - chart->trend->points.at) / (double)steps : 0.5;

	return LEFT + share * (RIGHT - LEFT);
}

static double y_of(const struct chart *chart, double value)
{
	return BOTTOM - (value - chart->low) / (chart->high - chart->low) * (BOTTOM - TOP);
}

/* From the quartiles, so that an outlier does not flatten the line; and never so close that a
 * steady metric looks wild. */
static void choose_range(struct chart *chart)
{
	double least;

	chart->low = INFINITY;
	array_for_each(point, &chart->trend->points) {
		chart->low = fmin(chart->low, point->summary.q1);
		chart->high = fmax(chart->high, point->summary.q3);
	}
	least = fmax(chart->high / 100, 2 * metric_resolution(chart->trend->metric));
	if (chart->high - chart->low < least) {
		chart->low = fmax((chart->low + chart->high - least) / 2, 0);
		chart->high = chart->low + least;
	}
}

static void write_label(const struct chart *chart, double x, double y, const char *anchor,
			const char *text)
{
	char element[96];

	snprintf(element, sizeof(element), "text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\"", x, y,
		 anchor);
	page_element(chart->file, element, "%s", text);
}

static void write_end_label(const struct chart *chart, const struct point *point,
			    const char *anchor)
{
	const struct bench *bench = point->bench;
	char text[64];

	snprintf(text, sizeof(text), "%.*s", *bench->label ? 24 : 10,
		 *bench->label	  ? bench->label
		 : *bench->commit ? bench->commit
				  : bench->time);
	write_label(chart, x_of(chart, point), BOTTOM + 22, anchor, text);
}

static void write_axes(const struct chart *chart)
{
	const struct metric_trend *trend = chart->trend;
	struct metric plain = { .unit = trend->metric->unit };

	for (int line = 0; line < GRID_LINES; line++) {
		double value = chart->low + (chart->high - chart->low) * line / (GRID_LINES - 1);
		double y = y_of(chart, value);

		fprintf(chart->file, "<path class=\"grid\" d=\"M%.0f %.1fH%.0f\"/>\n", LEFT, y,
			RIGHT);
		write_label(chart, LEFT - 10, y + 4, "end", metric_value_text(&plain, value));
	}
	write_end_label(chart, trend->points.at, trend->points.len > 1 ? "start" : "middle");
	if (trend->points.len > 1)
		write_end_label(chart, trend_last(trend), "end");
}

/* A significant change is a triangle that points its way, so that colour is not needed. */
static void write_point(const struct chart *chart, const struct point *point)
{
	double x = x_of(chart, point), y = y_of(chart, point->summary.median);
	int up = point->verdict == VERDICT_HIGHER ? 1 : -1;
	const struct bench *bench = point->bench;

	fprintf(chart->file, "<g><path class=\"range\" d=\"M%.1f %.1fV%.1f\"/>", x,
		y_of(chart, point->summary.q1), y_of(chart, point->summary.q3));
	if (verdict_changed(point->verdict))
		fprintf(chart->file, "<path class=\"%s\" d=\"M%.1f %.1fl7 %dh-14z\"/>",
			verdict_names[point->verdict], x, y - 7 * up, 12 * up);
	else
		fprintf(chart->file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\"/>", x, y);
	page_element(chart->file, "title", "%s (%s, %s) at result %lld: %s %.10s %s",
		     metric_value_text(point->metric, point->summary.median),
		     percent_text(point->change), verdict_names[point->verdict],
		     (long long)bench->id, bench->label, bench->commit, bench->time);
	fputs("</g>\n", chart->file);
}

void chart_write(FILE *file, const struct metric_trend *trend)
{
	struct chart chart = { .file = file, .trend = trend };

	choose_range(&chart);
	fprintf(file, "<svg viewBox=\"0 0 %d %d\" role=\"img\">\n", WIDTH, HEIGHT);
	page_element(file, "title", "%s over %zu results", trend->metric->event.name,
		     trend->points.len);
	write_axes(&chart);
	fputs("<polyline points=\"", file);
	array_for_each(point, &trend->points)
		fprintf(file, "%.1f,%.1f ", x_of(&chart, point),
			y_of(&chart, point->summary.median));
	fputs("\"/>\n", file);
	array_for_each(point, &trend->points)
		write_point(&chart, point);
	fputs("</svg>\n", file);
}
