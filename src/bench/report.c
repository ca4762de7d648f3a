// SPDX-License-Identifier: BSD-2-Clause
#include "bench/report.h"

#include <inttypes.h>

#include "base/append.h"
#include "base/clock.h"
#include "base/text.h"
#include "output/heading.h"

/* One metric of one result, with what is worked out from it. */
struct metric_row {
	const struct bench_result *result;
	const struct metric *metric;
	struct change change; /* `after` is the metric's own summary */
	bool compared;
};

static size_t count_comparisons(const struct bench *bench)
{
	size_t count = 0;

	for (size_t i = 1; i < bench->results.len; i++) {
		array_for_each(metric, &bench->results.at[i].metrics)
			count += metric_measured(metric);
	}
	return count;
}

static int line_of(const struct bench *bench, const struct bench_result *result,
		   const struct metric *metric, struct metric_row *line)
{
	const struct metric *base = result_find(bench->results.at, metric->event.name);

	*line = (struct metric_row){ .result = result, .metric = metric };
	if (!metric_measured(metric))
		return 0;
	line->compared = base && base != metric && metric_measured(base);
	if (line->compared)
		return metric_change(base, metric, count_comparisons(bench), &line->change);
	return metric_summarise(metric, &line->change.after);
}

static struct cell spread_cell(const struct run_summary *summary, enum format format)
{
	double range = summary->q3 - summary->q1;

	if (summary->count < 2)
		return cell_absent();
	return share_cell(range > 0 ? range / summary->median : 0, format);
}

json_t *provenance_to_json(const struct bench *bench)
{
	json_t *object = json_object();

	for (int text = 0; text < BENCH_TEXTS; text++)
		json_put(&object, bench_key(text), name_to_json(bench_text(bench, text)));
	return object;
}

json_t *metric_head_to_json(const struct metric *metric)
{
	json_t *object = json_object();

	for (int text = 0; text < METRIC_TEXTS; text++)
		json_put(&object, metric_keys[text], name_to_json(metric_text(metric, text)));
	return object;
}

void json_put_runs(json_t **object, const struct metric *metric, const struct run_summary *summary)
{
	static const char *const keys[] = { "median", "min", "max", "q1", "q3", "outliers" };
	const struct run_summary *from = summary ?: &(struct run_summary){};
	const double values[] = { from->median, from->min, from->max,
				  from->q1,	from->q3,  (double)from->outliers };
	json_t *runs = json_array();

	array_for_each(value, &metric->runs.values)
		json_push(&runs, count_to_json(*value));
	json_put(object, "runs", runs);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_put(object, keys[i],
			 summary ? count_to_json(whole_number(values[i])) : json_null());
	json_put(object, "at_most", json_boolean(metric->at_most));
}

static json_t *line_to_json(const struct metric_row *line)
{
	const struct run_summary *summary =
		metric_measured(line->metric) ? &line->change.after : NULL;
	json_t *object = metric_head_to_json(line->metric);

	json_put(&object, "coverage", summary ? json_real(1) : json_null());
	json_put(&object, "total",
		 summary ? count_to_json(whole_number(summary->median)) : json_null());
	json_put_runs(&object, line->metric, summary);
	if (line->compared)
		json_put(&object, "change", change_to_json(&line->change));
	return object;
}

static json_t *result_to_json(const struct bench *bench, const struct bench_result *result)
{
	json_t *events = json_array();

	array_for_each(metric, &result->metrics) {
		struct metric_row line;

		json_push(&events,
			  line_of(bench, result, metric, &line) ? NULL : line_to_json(&line));
	}
	return json_pack("{sososo}", "name", name_to_json(result->name), "command",
			 name_to_json(result->command), "events", events);
}

static int write_json(const struct bench *bench, FILE *file)
{
	json_t *object = json_pack("{si}", "schema", JSON_SCHEMA), *results = json_array();

	if (json_object_update_new(object, provenance_to_json(bench)))
		json_decref(take(object));
	array_for_each(result, &bench->results)
		json_push(&results, result_to_json(bench, result));
	json_put(&object, "results", results);
	json_put(&object, "warnings", warnings_to_json(&bench->warnings));
	return json_print(file, object);
}

static void add_columns(struct sheet *sheet, bool compared)
{
	sheet_column(sheet, NULL, "name", FIT_WHOLE);
	sheet_column(sheet, "EVENT", "event", FIT_WHOLE);
	sheet_column(sheet, NULL, "source", FIT_WHOLE);
	sheet_column(sheet, NULL, "state", FIT_WHOLE);
	sheet_column(sheet, NULL, "runs", FIT_WHOLE);
	sheet_column(sheet, NULL, "at_most", FIT_WHOLE);
	sheet_column(sheet, "MEDIAN", "median", FIT_WHOLE);
	sheet_column(sheet, "MIN", "min", FIT_DROP);
	sheet_column(sheet, "SPREAD%", "spread", FIT_DROP);
	sheet_column(sheet, "OUTLIERS", "outliers", FIT_DROP);
	if (!compared)
		return;
	sheet_change_columns(sheet);
	sheet_column(sheet, NULL, "unclear", FIT_WHOLE);
}

static void add_line(struct sheet *sheet, const struct metric_row *line, enum format format,
		     bool compared)
{
	const struct metric *metric = line->metric;
	const struct run_summary *summary = &line->change.after;
	bool known = metric_measured(metric);

	sheet_add(sheet, cell_text(line->result->name));
	sheet_add(sheet, metric_name_cell(metric, format));
	sheet_add(sheet, cell_text(event_source_names[metric->event.source]));
	sheet_add(sheet, cell_text(metric_state(metric)));
	sheet_add(sheet, cell_count(summary->count));
	sheet_add(sheet, cell_count(metric->at_most));
	sheet_add(sheet, known ? metric_cell(metric, summary->median, format) : cell_absent());
	sheet_add(sheet, known ? metric_cell(metric, summary->min, format) : cell_absent());
	sheet_add(sheet, spread_cell(summary, format));
	sheet_add(sheet, known ? cell_count(summary->outliers) : cell_absent());
	if (!compared)
		return;
	sheet_add_change(sheet, line->compared ? &line->change : NULL, format);
	sheet_add(sheet, line->compared ? unclear_cell(line->change.verdict) : cell_blank());
}

static int add_result(struct sheet *sheet, const struct bench *bench,
		      const struct bench_result *result, enum format format, bool compared)
{
	array_for_each(metric, &result->metrics) {
		struct metric_row line;

		if (line_of(bench, result, metric, &line))
			return -ENOMEM;
		if (metric_measured(metric) || format == FORMAT_CSV)
			add_line(sheet, &line, format, compared);
	}
	return 0;
}

static int write_csv(const struct bench *bench, const struct output *out)
{
	CLEANUP(sheet_free) struct sheet sheet = {};
	int ret = 0;

	add_columns(&sheet, true);
	array_for_each(result, &bench->results)
		ret = ret ?: add_result(&sheet, bench, result, FORMAT_CSV, true);
	return ret ?: sheet_print(&sheet, out);
}

static int write_table(const struct bench *bench, const struct bench_result *result,
		       const struct output *out)
{
	CLEANUP(sheet_free) struct sheet sheet = { .indent = 2 };
	bool compared = result != bench->results.at;
	char absent[2048] = "";
	size_t runs = 0;

	array_for_each(metric, &result->metrics) {
		runs = MAX(runs, metric->runs.values.len);
		if (!metric_measured(metric))
			append(absent, sizeof(absent), "%s%s", *absent ? ", " : "",
			       metric->event.name);
	}
	print_title(out, "%s: %zu%s run%s", result->name, runs,
		    result_simulated(result) ? " simulated" : "", runs == 1 ? "" : "s");
	add_columns(&sheet, compared);
	if (add_result(&sheet, bench, result, FORMAT_TABLE, compared) || sheet_print(&sheet, out))
		return -ENOMEM;
	if (*absent)
		print_paragraph(out, "  not measured: ", "%s", absent);
	fputc('\n', out->file);
	return 0;
}

int bench_write(const struct bench *bench, const struct output *out)
{
	if (out->format == FORMAT_JSON)
		return write_json(bench, out->file);
	if (out->format == FORMAT_CSV)
		return write_csv(bench, out);
	array_for_each(result, &bench->results) {
		if (write_table(bench, result, out))
			return -ENOMEM;
	}
	if (bench->results.len > 1)
		print_paragraph(
			out, "",
			"Changes are from the first command, and lie between LOW and HIGH with "
			"%g%% confidence. More runs (-r) may settle one that is unclear.",
			100 * (1 - FALSE_ALARM_RISK));
	print_paragraph(out, "", "%s; %s", bench->cpu, bench->setup);
	return 0;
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

static int print_separated(const struct metric *metric, const char *name, const char *separator,
			   FILE *file)
{
	const char *note = metric->at_most ? "at most" : "";
	struct run_summary summary = {};

	if (metric_measured(metric) && metric_summarise(metric, &summary))
		return -ENOMEM;
	print_separated_value(metric, summary.median, separator, file);
	fputs(separator, file);
	text_print(file, name, SPELL_NAME);
	fprintf(file, "%s%" PRIu64 "%s100.00%s%s%s\n", separator, metric->running_ns, separator,
		separator, separator,
		metric->event.source == SOURCE_SIMULATED ? "simulated" : note);
	return 0;
}

/* To perf, "faults" is no preset but page-faults, and its readers look for the name as typed. */
static const char *name_in_perf(const struct metric *metric, const char *events)
{
	const char *name = after_prefix(metric->event.name, "page-");

	return name && after_prefix(name, "faults") && names_include(events, name, strlen(name))
		       ? name
		       : NULL;
}

int bench_write_separated(const struct bench *bench, const char *events, const char *separator,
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

			if ((typed && print_separated(metric, typed, separator, file)) ||
			    print_separated(metric, metric->event.name, separator, file))
				return -ENOMEM;
		}
	}
	return 0;
}
