// SPDX-License-Identifier: BSD-2-Clause
#include "bench/history/write.h"

#include "bench/columns.h"
#include "bench/history/chart.h"
#include "bench/history/time_model.h"
#include "bench/report.h"
#include "output/heading.h"
#include "output/html/document.h"

#define SHORT_COMMIT 10

struct point_row {
	struct metric_row shared;
	const struct point *point;
};

struct point_table {
	struct table table;
	ARRAY(struct point_row) rows;
};

static void point_table_free(struct point_table *points)
{
	table_free(&points->table);
	array_free(&points->rows);
}

/* The first point has no point before it, and yet a verdict. */
static void add_point(struct point_table *points, const struct point *point)
{
	const struct change change = { .after = point->summary,
				       .relative = point->change,
				       .verdict = point->verdict };

	must_append(&points->rows,
		    { { point->result, point->metric, point->metric, change }, point });
}

static const struct point *point_of(const struct cell_source *source)
{
	return ((const struct point_row *)source->row)->point;
}

static const void *bench_of_point(const void *row)
{
	return ((const struct point_row *)row)->point->bench;
}

static const void *bench_of_entry(const void *row)
{
	return ((const struct track_entry *)row)->bench;
}

static struct cell id_cell(const struct cell_source *source)
{
	return cell_id(((const struct bench *)source->row)->id);
}

static struct cell cpu_cell(const struct cell_source *source)
{
	return cell_text(point_of(source)->bench->cpu);
}

static struct cell time_cell(const struct cell_source *source)
{
	const char *time = ((const struct bench *)source->row)->time;

	if (!is_for_people(source->context))
		return cell_text(time);
	return table_text(source->table, "%.*s", (int)strcspn(time, "T"), time);
}

static struct cell commit_cell(const struct cell_source *source)
{
	const char *commit = ((const struct bench *)source->row)->commit;

	if (!is_for_people(source->context))
		return cell_text(commit);
	return table_text(source->table, "%.*s%s", SHORT_COMMIT, commit,
			  strstr(commit, "-dirty") ? "+" : "");
}

/* With `arg`, the commit stands in for a label that is missing. */
static struct cell label_cell(const struct cell_source *source)
{
	const struct bench *bench = source->row;

	if (*bench->label || !source->arg)
		return cell_text(bench->label);
	return table_text(source->table, "%.*s", SHORT_COMMIT, bench->commit);
}

static struct cell threshold_cell(const struct cell_source *source)
{
	return percentage_cell(point_of(source)->threshold, source->context);
}

static struct cell occurrence_cell(const struct cell_source *source)
{
	return cell_count(point_of(source)->result->occurrence);
}

static void add_bench_columns(struct table *table, const void *(*bench)(const void *row))
{
	table_column(table, "RESULT", "result", id_cell, .part = bench,
		     .importance = IMPORTANCE_KEY);
	table_column(table, "DATE", "time", time_cell, .part = bench);
	table_column(table, "COMMIT", "commit", commit_cell, .part = bench);
	table_column(table, "LABEL", "label", label_cell, .part = bench, .fit = FIT_CUT_END);
}

static void add_point_columns(struct table *table)
{
	table_column(table, "EVENT", "event", metric_name_cell, .json = NO_JSON);
	table_column(table, "MEDIAN", "median", statistic_cell, OF_CHANGE(after.median));
	table_column(table, "CHANGE%", "change", change_cell, OF_CHANGE(relative));
	table_column(table, "NOISE%", "threshold", threshold_cell, .importance = IMPORTANCE_MEDIUM);
	table_column(table, "VERDICT", "verdict", verdict_cell);
}

/* What the point has in common with the stored JSON of `bench`, and its flags. */
static json_t *point_to_json(const struct table *table UNUSED, const void *row)
{
	const struct point *point = ((const struct point_row *)row)->point;
	json_t *object = provenance_to_json(point->bench);

	json_put(&object, "id", json_integer(point->bench->id));
	json_put_runs(&object, point->metric, &point->summary);
	json_put(&object, "unclear", json_boolean(point->verdict == VERDICT_UNCLEAR));
	json_put(&object, "significant", json_boolean(verdict_changed(point->verdict)));
	json_put(&object, "over_limit", json_boolean(point->over_limit));
	return object;
}

static json_t *trend_to_json(const struct metric_trend *trend, const struct output *out)
{
	CLEANUP(point_table_free)
	struct point_table points = { .table = { .context = out, .row_json = point_to_json } };
	json_t *object = metric_head_to_json(trend->metric), *rows = json_array();

	add_point_columns(&points.table);
	array_for_each(point, &trend->points)
		add_point(&points, point);
	array_for_each(row, &points.rows)
		json_push(&rows, table_row_to_json(&points.table, row));
	json_put(&object, "points", rows);
	return object;
}

static json_t *track_to_json(const struct track *track, const struct output *out)
{
	json_t *events = json_array();

	array_for_each(trend, &track->trends)
		json_push(&events, trend_to_json(trend, out));
	return json_pack("{sosososbsoso}", "name", name_to_json(track->name), "occurrence",
			 count_to_json(track_last(track)->result->occurrence), "cpu",
			 name_to_json(track->cpu), "simulated", track->simulated, "events", events,
			 "time_model", time_model_to_json(&track->time_model));
}

static int write_json(const struct bench_history *history, const struct output *out)
{
	json_t *head = json_pack("{sisbso}", "schema", JSON_SCHEMA, "over_limit",
				 history->gate.limit.over > 0, "warnings",
				 warnings_to_json(&history->warnings));
	struct json_rows rows = json_rows_begin(out->file, head, "benchmarks");

	array_for_each(track, &history->tracks)
		json_rows_add(&rows, track_to_json(track, out));
	return json_rows_end(&rows);
}

static int write_csv(const struct bench_history *history, const struct output *out)
{
	CLEANUP(point_table_free) struct point_table points = { .table.context = out };
	struct table *table = &points.table;

	table_column(table, NULL, "name", result_name_cell);
	table_column(table, NULL, "cpu", cpu_cell);
	table_column(table, NULL, "source", metric_source_cell);
	table_column(table, NULL, "at_most", at_most_cell);
	add_bench_columns(table, bench_of_point);
	add_point_columns(table);
	table_column(table, NULL, "unclear", unclear_cell);
	table_column(table, NULL, "occurrence", occurrence_cell);
	array_for_each(track, &history->tracks) {
		array_for_each(trend, &track->trends) {
			array_for_each(point, &trend->points)
				add_point(&points, point);
		}
	}
	table_add_rows(table, &points.rows);
	return table_write(table, out);
}

static int write_table(struct table *table, const char *caption, const struct output *out)
{
	if (!table->rows.len)
		return 0;
	if (out->format == FORMAT_HTML)
		return document_part(out->file, "heading", json_string(caption))
			       ?: document_table(out->file, NULL, table);
	fprintf(out->file, "\n  %s\n", caption);
	table->indent = 2;
	return table_write(table, out);
}

/* The column's data is the track, and its argument the index of a trend. */
static struct cell median_cell(const struct cell_source *source)
{
	const struct track *track = source->column->data;
	const struct track_entry *entry = source->row;
	const struct point *point =
		trend_find(&track->trends.at[source->arg], entry - track->entries.at);
	struct cell cell;

	if (!point)
		return cell_absent();
	cell = metric_cell(point->metric, point->summary.median, source->context);
	if (verdict_changed(point->verdict))
		cell.prefix = "* ";
	return cell;
}

/* A row for each result, and a column for each event, of which a narrow terminal drops none. */
static int write_medians(const struct track *track, size_t first, const struct output *out)
{
	CLEANUP(table_free) struct table table = { .context = out };

	add_bench_columns(&table, bench_of_entry);
	for (size_t i = 0; i < track->trends.len; i++)
		table_column(&table, metric_title(track->trends.at[i].metric, out), NULL,
			     median_cell, i, .data = track, .group = i + 1);
	for (size_t row = first; track->trends.len && row < track->entries.len; row++)
		table_add_row(&table, &track->entries.at[row]);
	return write_table(&table, "Medians (* a significant change)", out);
}

static int write_changes(const struct track *track, size_t first, const struct output *out)
{
	CLEANUP(point_table_free) struct point_table points = { .table.context = out };

	table_column(&points.table, "RESULT", NULL, id_cell, .part = bench_of_point);
	table_column(&points.table, "LABEL", NULL, label_cell, true, .part = bench_of_point,
		     .fit = FIT_CUT_END);
	add_point_columns(&points.table);
	for (size_t row = first; row < track->entries.len; row++) {
		array_for_each(trend, &track->trends) {
			const struct point *point = trend_find(trend, row);

			if (point && verdict_changed(point->verdict))
				add_point(&points, point);
		}
	}
	table_add_rows(&points.table, &points.rows);
	return write_table(&points.table, "Significant changes", out);
}

static int write_latest(const struct track *track, const struct output *out)
{
	CLEANUP(point_table_free) struct point_table points = { .table.context = out };

	add_point_columns(&points.table);
	array_for_each(trend, &track->trends) {
		if (trend_last(trend)->result == track_last(track)->result)
			add_point(&points, trend_last(trend));
	}
	table_add_rows(&points.table, &points.rows);
	return write_table(&points.table, "The latest result, against the one before", out);
}

static json_t *charts_to_json(const struct track *track)
{
	json_t *charts = json_array();

	array_for_each(trend, &track->trends) {
		if (trend->points.len > 1)
			json_push(&charts, trend_chart_to_json(trend));
	}
	return charts;
}

static int write_track(const struct track *track, const struct output *out)
{
	size_t count = track->entries.len, first = sub_or_zero(count, output_top(out));
	char about[512], model[TIME_MODEL_TEXT_SIZE], time[TIME_MODEL_TEXT_SIZE + 16];
	int ret = 0;

	snprintf(about, sizeof(about), "%zu %s result%s on %s", count,
		 track->simulated ? "simulated" : "measured", count == 1 ? "" : "s", track->cpu);
	if (out->format == FORMAT_HTML) {
		ret = document_part(out->file, "section", name_to_json(track_title(track)))
		?: document_part(out->file, "note", name_to_json(about)) ?: document_part(out->file, "charts", charts_to_json(track));
	} else {
		print_title(out, "%s", track_title(track));
		print_paragraph(out, "  ", "%s%s", about,
				first ? "; --top shows earlier ones" : "");
	}
	ret = ret ?: write_medians(track, first, out);
	if (ret || count == 1)
		return ret;
	ret = write_changes(track, first, out) ?: write_latest(track, out);
	if (ret || track->simulated)
		return ret;
	snprintf(time, sizeof(time), "Wall time: %s.", time_model_describe(track, model));
	if (out->format == FORMAT_HTML)
		return document_part(out->file, "note", name_to_json(time));
	fputc('\n', out->file);
	print_paragraph(out, "  Wall time: ", "%s", model);
	return 0;
}

int history_write(const struct bench_history *history, const struct output *out)
{
	int ret = 0;

	if (out->format == FORMAT_JSON)
		return write_json(history, out);
	if (out->format == FORMAT_CSV)
		return write_csv(history, out);
	if (out->format == FORMAT_HTML)
		ret = document_begin_parts(
			out->file, "Benchmark history",
			"Each line joins the medians, and each bar spans the middle half of the "
			"runs. A triangle is a significant change. Axes need not start at 0.",
			&history->warnings);
	array_for_each(track, &history->tracks) {
		if (track != history->tracks.at)
			fputc('\n', out->file);
		ret = ret ?: write_track(track, out);
	}
	if (!ret && out->format == FORMAT_HTML)
		document_end(out->file);
	return ret;
}
