// SPDX-License-Identifier: BSD-2-Clause
#include "bench/history/write.h"

#include <math.h>

#include "bench/history/chart.h"
#include "bench/history/time_model.h"
#include "bench/page.h"
#include "bench/report.h"
#include "output/heading.h"

#define SHORT_COMMIT 10

static json_t *point_to_json(const struct point *point)
{
	json_t *object = provenance_to_json(point->bench);

	json_put(&object, "id", json_integer(point->bench->id));
	json_put_runs(&object, point->metric, &point->summary);
	json_put(&object, "change", real_to_json(point->change));
	json_put(&object, "threshold", real_to_json(point->threshold));
	json_put_verdict(&object, point->verdict);
	json_put(&object, "significant", json_boolean(verdict_changed(point->verdict)));
	json_put(&object, "over_limit", json_boolean(point->over_limit));
	return object;
}

static json_t *track_to_json(const struct track *track)
{
	json_t *events = json_array();

	array_for_each(trend, &track->trends) {
		json_t *event = metric_head_to_json(trend->metric), *points = json_array();

		array_for_each(point, &trend->points)
			json_push(&points, point_to_json(point));
		json_put(&event, "points", points);
		json_push(&events, event);
	}
	return json_pack("{sosososbsoso}", "name", name_to_json(track->name), "occurrence",
			 count_to_json(track_last(track)->result->occurrence), "cpu",
			 name_to_json(track->cpu), "simulated", track->simulated, "events", events,
			 "time_model", time_model_to_json(&track->time_model));
}

static int write_json(const struct bench_history *history, FILE *file)
{
	json_t *head = json_pack("{sisbso}", "schema", JSON_SCHEMA, "over_limit",
				 history->gate.limit.over > 0, "warnings",
				 warnings_to_json(&history->warnings));
	struct json_rows rows = json_rows_begin(file, head, "benchmarks");

	array_for_each(track, &history->tracks)
		json_rows_add(&rows, track_to_json(track));
	return json_rows_end(&rows);
}

static void add_identity_columns(struct sheet *sheet)
{
	sheet_column(sheet, "RESULT", "result", FIT_WHOLE);
	sheet_column(sheet, "DATE", "time", FIT_WHOLE);
	sheet_column(sheet, "COMMIT", "commit", FIT_WHOLE);
	sheet_column(sheet, "LABEL", "label", FIT_CUT_END);
}

static void add_identity(struct sheet *sheet, const struct bench *bench, enum format format)
{
	bool whole = format == FORMAT_CSV;
	bool dirty = !whole && strstr(bench->commit, "-dirty");

	sheet_add(sheet, cell_id(bench->id));
	sheet_addf(sheet, "%.*s", whole ? INT16_MAX : (int)strcspn(bench->time, "T"), bench->time);
	sheet_addf(sheet, "%.*s%s", whole ? INT16_MAX : SHORT_COMMIT, bench->commit,
		   dirty ? "+" : "");
	sheet_add(sheet, cell_text(bench->label));
}

static void add_point_columns(struct sheet *sheet)
{
	sheet_column(sheet, "EVENT", "event", FIT_WHOLE);
	sheet_column(sheet, "MEDIAN", "median", FIT_WHOLE);
	sheet_column(sheet, "CHANGE%", "change", FIT_WHOLE);
	sheet_column(sheet, "NOISE%", "threshold", FIT_DROP);
	sheet_column(sheet, "VERDICT", "verdict", FIT_WHOLE);
}

static void add_point(struct sheet *sheet, const struct point *point, enum format format)
{
	sheet_add(sheet, metric_name_cell(point->metric, format));
	sheet_add(sheet, metric_cell(point->metric, point->summary.median, format));
	sheet_add(sheet, signed_cell(point->change, format));
	sheet_add(sheet, share_cell(point->threshold, format));
	sheet_add(sheet, verdict_cell(point->verdict, format));
}

static int write_csv(const struct bench_history *history, const struct output *out)
{
	static const char *const keys[] = { "name", "cpu", "source", "at_most" };
	CLEANUP(sheet_free) struct sheet sheet = {};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		sheet_column(&sheet, NULL, keys[i], FIT_WHOLE);
	add_identity_columns(&sheet);
	add_point_columns(&sheet);
	sheet_column(&sheet, NULL, "unclear", FIT_WHOLE);
	sheet_column(&sheet, NULL, "occurrence", FIT_WHOLE);
	array_for_each(track, &history->tracks) {
		array_for_each(trend, &track->trends) {
			const char *source = event_source_names[trend->metric->event.source];

			array_for_each(point, &trend->points) {
				sheet_add(&sheet, cell_text(track->name));
				sheet_add(&sheet, cell_text(point->bench->cpu));
				sheet_add(&sheet, cell_text(source));
				sheet_add(&sheet, cell_count(point->metric->at_most));
				add_identity(&sheet, point->bench, FORMAT_CSV);
				add_point(&sheet, point, FORMAT_CSV);
				sheet_add(&sheet, unclear_cell(point->verdict));
				sheet_add(&sheet, cell_count(point->result->occurrence));
			}
		}
	}
	return sheet_print(&sheet, out);
}

static int write_sheet(const struct sheet *sheet, const char *title, const struct output *out)
{
	if (!sheet->cells.len && !sheet->failed)
		return 0;
	if (out->format == FORMAT_HTML) {
		page_element(out->file, "h3", "%s", title);
		return page_sheet(out->file, sheet);
	}
	fprintf(out->file, "\n  %s\n", title);
	return sheet_print(sheet, out);
}

static struct cell median_cell(const struct point *point, enum format format)
{
	struct cell cell;

	if (!point)
		return cell_absent();
	cell = metric_cell(point->metric, point->summary.median, format);
	if (verdict_changed(point->verdict))
		cell.prefix = "* ";
	return cell;
}

/* A row for each result, and a column for each of `trends`. */
static int write_medians(const struct track *track, const struct metric_trend *trends,
			 size_t nr_trends, size_t first, const struct output *out)
{
	CLEANUP(sheet_free) struct sheet sheet = { .indent = 2 };
	bool continued = trends != track->trends.at;

	if (continued)
		sheet_column(&sheet, "RESULT", NULL, FIT_WHOLE);
	else
		add_identity_columns(&sheet);
	for (size_t i = 0; i < nr_trends; i++)
		sheet_column(&sheet, metric_name_cell(trends[i].metric, out->format).text, NULL,
			     FIT_WHOLE);
	for (size_t row = first; row < track->entries.len; row++) {
		if (continued)
			sheet_add(&sheet, cell_id(track->entries.at[row].bench->id));
		else
			add_identity(&sheet, track->entries.at[row].bench, out->format);
		for (size_t i = 0; i < nr_trends; i++)
			sheet_add(&sheet, median_cell(trend_find(&trends[i], row), out->format));
	}
	return write_sheet(
		&sheet, continued ? "Medians, continued" : "Medians (* a significant change)", out);
}

/* As many events in each table as a terminal has room for, so that none is dropped. */
static int write_all_medians(const struct track *track, size_t first, const struct output *out)
{
	const size_t identity_width = 48, id_width = 8, least_width = 16;
	int ret = 0;

	for (size_t from = 0, to = 0; from < track->trends.len && !ret; from = to) {
		size_t width = from ? id_width : identity_width;

		for (; to < track->trends.len; to++) {
			const char *name = track->trends.at[to].metric->event.name;

			width += MAX(strlen(name) + SHEET_GAP, least_width);
			if (out->width && width > out->width && to > from)
				break;
		}
		ret = write_medians(track, &track->trends.at[from], to - from, first, out);
	}
	return ret;
}

static int write_changes(const struct track *track, size_t first, const struct output *out)
{
	CLEANUP(sheet_free) struct sheet sheet = { .indent = 2 };

	sheet_column(&sheet, "RESULT", NULL, FIT_WHOLE);
	sheet_column(&sheet, "LABEL", NULL, FIT_CUT_END);
	add_point_columns(&sheet);
	for (size_t row = first; row < track->entries.len; row++) {
		const struct bench *bench = track->entries.at[row].bench;

		array_for_each(trend, &track->trends) {
			const struct point *point = trend_find(trend, row);

			if (!point || !verdict_changed(point->verdict))
				continue;
			sheet_add(&sheet, cell_id(bench->id));
			sheet_addf(&sheet, "%s%.*s", bench->label, *bench->label ? 0 : SHORT_COMMIT,
				   bench->commit);
			add_point(&sheet, point, out->format);
		}
	}
	return write_sheet(&sheet, "Significant changes", out);
}

static int write_latest(const struct track *track, const struct output *out)
{
	const struct bench_result *latest = track_last(track)->result;
	CLEANUP(sheet_free) struct sheet sheet = { .indent = 2 };

	add_point_columns(&sheet);
	array_for_each(trend, &track->trends) {
		if (trend_last(trend)->result == latest)
			add_point(&sheet, trend_last(trend), out->format);
	}
	return write_sheet(&sheet, "The latest result, against the one before", out);
}

static void write_charts(const struct track *track, FILE *file)
{
	fputs("<div class=\"charts\">\n", file);
	array_for_each(trend, &track->trends) {
		fputs("<div>\n", file);
		page_element(file, "h3", "%s%s", trend->metric->event.name,
			     trend_last(trend)->metric->at_most ? " (at most)" : "");
		chart_write(file, trend);
		fputs("</div>\n", file);
	}
	fputs("</div>\n", file);
}

static int write_track(const struct track *track, const struct output *out)
{
	size_t count = track->entries.len, first = sub_or_zero(count, output_top(out));
	char about[512], time[TIME_MODEL_TEXT_SIZE];
	int ret;

	snprintf(about, sizeof(about), "%zu %s result%s on %s", count,
		 track->simulated ? "simulated" : "measured", count == 1 ? "" : "s", track->cpu);
	if (out->format == FORMAT_HTML) {
		page_element(out->file, "h2", "%s", track_title(track));
		page_element(out->file, "p", "%s", about);
		write_charts(track, out->file);
	} else {
		print_title(out, "%s", track_title(track));
		print_paragraph(out, "  ", "%s%s", about,
				first ? "; --top shows earlier ones" : "");
	}
	ret = write_all_medians(track, first, out);
	ret = ret ?: write_changes(track, first, out);
	ret = ret ?: write_latest(track, out);
	if (ret || track->simulated)
		return ret;
	if (out->format == FORMAT_HTML) {
		page_element(out->file, "p", "Wall time: %s.", time_model_describe(track, time));
	} else {
		fputc('\n', out->file);
		print_paragraph(out, "  Wall time: ", "%s", time_model_describe(track, time));
	}
	return 0;
}

int history_write(const struct bench_history *history, const struct output *out)
{
	struct output page = { .file = out->file, .format = FORMAT_HTML };
	int ret = 0;

	if (out->format == FORMAT_JSON)
		return write_json(history, out->file);
	if (out->format == FORMAT_CSV)
		return write_csv(history, out);
	if (out->format == FORMAT_HTML) {
		out = &page;
		page_begin(out->file, "Benchmark history", &history->warnings);
		page_element(
			out->file, "p",
			"Each line joins the medians, and each bar spans the middle half of the "
			"runs. A triangle is a significant change. Axes need not start at 0.");
	}
	array_for_each(track, &history->tracks) {
		if (track != history->tracks.at)
			fputc('\n', out->file);
		ret = ret ?: write_track(track, out);
	}
	if (out->format == FORMAT_HTML)
		page_end(out->file);
	return ret;
}
