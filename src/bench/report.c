// SPDX-License-Identifier: BSD-2-Clause
#include "bench/report.h"

#include <inttypes.h>

#include "base/append.h"
#include "base/clock.h"
#include "base/text.h"
#include "bench/columns.h"
#include "output/heading.h"

static size_t count_comparisons(const struct bench *bench)
{
	size_t count = 0;

	for (size_t i = 1; i < bench->results.len; i++) {
		array_for_each(metric, &bench->results.at[i].metrics)
			count += metric_measured(metric);
	}
	return count;
}

static struct metric_row make_row(const struct bench *bench, const struct bench_result *result,
				  const struct metric *metric)
{
	const struct metric *base = result_find(bench->results.at, metric->event.name);
	struct metric_row row = { .result = result, .metric = metric };

	if (metric_measured(metric) && base && base != metric && metric_measured(base)) {
		row.before = base;
		metric_change(base, metric, count_comparisons(bench), &row.change);
	} else if (metric_measured(metric)) {
		metric_summarise(metric, &row.change.after);
	}
	return row;
}

json_t *texts_to_json(const struct stored_text *texts, size_t count, const void *record)
{
	json_t *object = json_object();

	for (size_t i = 0; i < count; i++)
		json_put(&object, texts[i].key, name_to_json(stored_text_get(&texts[i], record)));
	return object;
}

void json_put_runs(json_t **object, const struct metric *metric, const struct run_summary *summary)
{
	static const char *const keys[] = { "median", "min", "max", "q1", "q3", "outliers" };
	const struct run_summary *from = summary ?: &(struct run_summary){};
	const double values[] = { from->median, from->min, from->max,
				  from->q1,	from->q3,  (double)from->outliers };
	json_t *runs = json_array();

	array_for_each(value, &metric->runs)
		json_push(&runs, count_to_json(*value));
	json_put(object, "runs", runs);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_put(object, keys[i],
			 summary ? count_to_json(whole_number(values[i])) : json_null());
	json_put(object, "at_most", json_boolean(metric->at_most));
}

/* This JSON is a stored format, which load.c reads, so it does not follow the columns. */
static json_t *row_to_json(const struct metric_row *row)
{
	const struct run_summary *summary =
		metric_measured(row->metric) ? &row->change.after : NULL;
	json_t *object = metric_head_to_json(row->metric);

	json_put(&object, "coverage", summary ? json_real(1) : json_null());
	json_put(&object, "total",
		 summary ? count_to_json(whole_number(summary->median)) : json_null());
	json_put_runs(&object, row->metric, summary);
	if (row->before)
		json_put(&object, "change", change_to_json(&row->change));
	return object;
}

static json_t *result_to_json(const struct bench *bench, const struct bench_result *result)
{
	json_t *events = json_array();

	array_for_each(metric, &result->metrics) {
		const struct metric_row row = make_row(bench, result, metric);

		json_push(&events, row_to_json(&row));
	}
	return json_pack("{sososo}", "name", name_to_json(result->name), "command",
			 name_to_json(result->command), "events", events);
}

static json_t *bench_to_json(const struct bench *bench)
{
	json_t *object = json_pack("{si}", "schema", JSON_SCHEMA), *results = json_array();

	must_succeed(json_object_update_new(object, provenance_to_json(bench)));
	array_for_each(result, &bench->results)
		json_push(&results, result_to_json(bench, result));
	json_put(&object, "results", results);
	json_put(&object, "warnings", warnings_to_json(&bench->warnings));
	return object;
}

static struct cell state_cell(const struct cell_source *source)
{
	return cell_text(metric_state(((const struct metric_row *)source->row)->metric));
}

static const struct run_summary *summary_of(const struct cell_source *source)
{
	return &((const struct metric_row *)source->row)->change.after;
}

static struct cell spread_cell(const struct cell_source *source)
{
	const struct run_summary *summary = summary_of(source);
	double range = summary->q3 - summary->q1;

	if (summary->count < 2)
		return cell_absent();
	return percentage_cell(range > 0 ? range / summary->median : 0, source->context);
}

static struct cell outliers_cell(const struct cell_source *source)
{
	return summary_of(source)->count ? cell_count(summary_of(source)->outliers) : cell_absent();
}

static void add_columns(struct table *table, bool compared)
{
	table_column(table, NULL, "name", result_name_cell);
	table_column(table, "EVENT", "event", metric_name_cell);
	table_column(table, NULL, "source", metric_source_cell);
	table_column(table, NULL, "state", state_cell);
	table_column(table, NULL, "runs", MEMBER_CELL(struct metric_row, change.after.count));
	table_column(table, NULL, "at_most", at_most_cell);
	table_column(table, "MEDIAN", "median", statistic_cell, OF_CHANGE(after.median));
	table_column(table, "MIN", "min", statistic_cell, OF_CHANGE(after.min),
		     .importance = IMPORTANCE_HIGH);
	table_column(table, "SPREAD%", "spread", spread_cell, .importance = IMPORTANCE_MEDIUM);
	table_column(table, "OUTLIERS", "outliers", outliers_cell, .importance = IMPORTANCE_LOW);
	if (!compared)
		return;
	table_change_columns(table);
	table_column(table, NULL, "unclear", unclear_cell);
}

/* CSV has the same columns for every result, and rows for what was not measured. */
static void write_rows(const struct bench *bench, const struct bench_result *result,
		       const struct output *out)
{
	CLEANUP(table_free) struct table table = { .context = out, .indent = 2 };
	CLEANUP(array_free) ARRAY(struct metric_row) rows = {};
	bool csv = out->format == FORMAT_CSV;

	array_for_each(metric, &result->metrics) {
		if (csv || metric_measured(metric))
			must_append(&rows, make_row(bench, result, metric));
	}
	add_columns(&table, csv || result != bench->results.at);
	table_add_rows(&table, &rows);
	must_succeed(table_write(&table, out));
}

static void write_table(const struct bench *bench, const struct bench_result *result,
			const struct output *out)
{
	char absent[2048] = "";
	size_t runs = 0;

	array_for_each(metric, &result->metrics) {
		runs = MAX(runs, metric->runs.len);
		if (!metric_measured(metric))
			append(absent, sizeof(absent), "%s%s", *absent ? ", " : "",
			       metric->event.name);
	}
	print_title(out, "%s: %zu%s run%s", result->name, runs,
		    result_simulated(result) ? " simulated" : "", runs == 1 ? "" : "s");
	write_rows(bench, result, out);
	if (*absent)
		print_paragraph(out, "  not measured: ", "%s", absent);
	fputc('\n', out->file);
}

void bench_write(const struct bench *bench, const struct output *out)
{
	struct output part = *out;

	if (out->format == FORMAT_JSON) {
		must_succeed(json_print(out->file, bench_to_json(bench)));
		return;
	}
	array_for_each(result, &bench->results) {
		(out->format == FORMAT_CSV ? write_rows : write_table)(bench, result, &part);
		part.continued = true;
	}
	if (out->format == FORMAT_CSV)
		return;
	if (bench->results.len > 1)
		print_paragraph(
			out, "",
			"Changes are from the first command, and lie between LOW and HIGH with "
			"%g%% confidence. More runs (-r) may settle one that is unclear.",
			100 * (1 - FALSE_ALARM_RISK));
	print_paragraph(out, "", "%s; %s", bench->cpu, bench->setup);
}

/* The unit, too, is what perf gives the event. */
static void print_separated_value(const struct metric *metric, double median, const char *separator,
				  FILE *file)
{
	static const char *const units[] = { "", "ns", "bytes" };

	if (!metric_measured(metric))
		fprintf(file, "<not %s>%s",
			metric->event.presence == EVENT_UNSUPPORTED ? "supported" : "counted",
			separator);
	else if (metric->event.nanoseconds)
		fprintf(file, "%.2f%smsec", median / NS_PER_MS, separator);
	else
		fprintf(file, "%" PRIu64 "%s%s", whole_number(median), separator,
			units[metric->unit]);
}

static void print_separated(const struct metric *metric, const char *name, const char *separator,
			    FILE *file)
{
	const char *note = metric->at_most ? "at most" : "";
	struct run_summary summary = {};

	if (metric_measured(metric))
		metric_summarise(metric, &summary);
	print_separated_value(metric, summary.median, separator, file);
	fputs(separator, file);
	text_print(file, name, SPELL_NAME);
	fprintf(file, "%s%" PRIu64 "%s100.00%s%s%s\n", separator, metric->running_ns, separator,
		separator, separator,
		metric->event.source == SOURCE_SIMULATED ? "simulated" : note);
}

/* To perf, "faults" is no preset but page-faults, and its readers look for the name as typed. */
static const char *name_in_perf(const struct metric *metric, const char *events)
{
	const char *name = after_prefix(metric->event.name, "page-");

	return name && after_prefix(name, "faults") && names_include(events, name, strlen(name))
		       ? name
		       : NULL;
}

void bench_write_separated(const struct bench *bench, const char *events, const char *separator,
			   FILE *file)
{
	array_for_each(result, &bench->results) {
		if (bench->results.len > 1) {
			fputs("# ", file);
			text_print(file, result->name, SPELL_NAME);
			fputc('\n', file);
		}
		array_for_each(metric, &result->metrics) {
			const char *typed = name_in_perf(metric, events);

			if (typed)
				print_separated(metric, typed, separator, file);
			print_separated(metric, metric->event.name, separator, file);
		}
	}
}
