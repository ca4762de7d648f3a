// SPDX-License-Identifier: BSD-2-Clause
#include "bench/diff.h"

#include "bench/columns.h"
#include "bench/load.h"
#include "bench/metric_gate.h"
#include "bench/report.h"
#include "output/heading.h"
#include "output/html/document.h"

struct difference {
	struct metric_row row;
	bool over_limit;
};

/* One benchmark in both files. */
struct result_pair {
	const struct bench_result *before, *after;
	ARRAY(struct difference) differences;
};

struct bench_comparison {
	const struct bench_diff_request *request;
	struct bench before, after;
	ARRAY(struct result_pair) pairs;
	size_t nr_differences;
	struct metric_gate gate;
	struct warnings *warnings;
};

static void comparison_free(struct bench_comparison *comparison)
{
	array_for_each(pair, &comparison->pairs)
		array_free(&pair->differences);
	array_free(&comparison->pairs);
	dict_free(&comparison->gate.names);
	bench_free(&comparison->before);
	bench_free(&comparison->after);
}

static bool is_simulated(const struct bench *bench)
{
	array_for_each(result, &bench->results) {
		if (result_simulated(result))
			return true;
	}
	return false;
}

static int refuse_mixture(const struct bench_comparison *comparison, struct cacheblame_error *err)
{
	const char *paths[] = { comparison->request->old_path, comparison->request->new_path };
	bool second = is_simulated(&comparison->after);

	if (is_simulated(&comparison->before) == second)
		return 0;
	return with_remedy(err,
			   fail(err, -EINVAL,
				"%s is simulated and %s is measured, so they cannot be compared",
				paths[second], paths[!second]),
			   "run both with --simulate, or both without");
}

static void warn_of_circumstances(const struct bench_comparison *comparison)
{
	const struct bench *before = &comparison->before, *after = &comparison->after;

	if (!streq(before->cpu, after->cpu) || !*before->cpu)
		must_warn(comparison->warnings, "different-cpus",
			  "the results come from different CPUs, which may explain any "
			  "change: %s, and %s",
			  *before->cpu ? before->cpu : "an unknown one",
			  *after->cpu ? after->cpu : "an unknown one");
	if (!streq(before->setup, after->setup))
		must_warn(comparison->warnings, "different-setups",
			  "the commands were run differently: (%s), and (%s)", before->setup,
			  after->setup);
	bench_recall_warnings(before, comparison->request->old_path, comparison->warnings);
	bench_recall_warnings(after, comparison->request->new_path, comparison->warnings);
}

static const struct bench_result *find_by_name(const struct bench *bench,
					       const struct bench_result *wanted)
{
	array_for_each(result, &bench->results) {
		if (result->occurrence == wanted->occurrence && streq(result->name, wanted->name))
			return result;
	}
	return NULL;
}

/* By name; or by place if no name is in both, as with ./old/program and ./new/program. */
static const struct bench_result *find_match(const struct bench *own, const struct bench *other,
					     size_t place)
{
	bool shares_a_name = false;

	for (size_t i = 0; i < own->results.len && !shares_a_name; i++)
		shares_a_name = find_by_name(other, &own->results.at[i]);
	if (!shares_a_name && own->results.len == other->results.len)
		return &other->results.at[place];
	return find_by_name(other, &own->results.at[place]);
}

static bool is_wanted(const struct bench_comparison *comparison, const struct metric *metric)
{
	const char *events = comparison->request->events;

	return metric && metric_measured(metric) && (!events || metric_named_in(metric, events));
}

static void warn_of_unmatched(const struct bench_comparison *comparison, const char *name,
			      const char *path)
{
	must_warn(comparison->warnings, "not-compared",
		  "%.300s was measured only in %s, and is not compared", name, path);
}

static void pair_metric(struct bench_comparison *comparison, struct result_pair *pair,
			const struct metric *after)
{
	const struct metric *before = result_find(pair->before, after->event.name);

	if (!is_wanted(comparison, before)) {
		warn_of_unmatched(comparison, after->event.name, comparison->request->new_path);
	} else if (!streq(before->event.encoding, after->event.encoding) ||
		   before->unit != after->unit) {
		must_warn(comparison->warnings, "not-compared",
			  "%s was counted as %s and then as %s, and is not compared",
			  after->event.name, before->event.encoding, after->event.encoding);
	} else {
		must_append(&pair->differences,
			    { .row = { pair->after, after, .before = before } });
		comparison->nr_differences++;
	}
}

static void pair_result(struct bench_comparison *comparison, const struct bench_result *before,
			const struct bench_result *after)
{
	struct result_pair pair = { .before = before, .after = after };

	array_for_each(metric, &before->metrics) {
		if (is_wanted(comparison, metric) &&
		    !is_wanted(comparison, result_find(after, metric->event.name)))
			warn_of_unmatched(comparison, metric->event.name,
					  comparison->request->old_path);
	}
	array_for_each(metric, &after->metrics) {
		if (is_wanted(comparison, metric))
			pair_metric(comparison, &pair, metric);
	}
	must_append(&comparison->pairs, pair);
}

static void pair_results(struct bench_comparison *comparison)
{
	const struct bench *before = &comparison->before, *after = &comparison->after;

	for (size_t i = 0; i < before->results.len; i++) {
		if (!find_match(before, after, i))
			warn_of_unmatched(comparison, result_title_text(&before->results.at[i]),
					  comparison->request->old_path);
	}
	for (size_t i = 0; i < after->results.len; i++) {
		const struct bench_result *match = find_match(after, before, i);

		if (match)
			pair_result(comparison, match, &after->results.at[i]);
		else
			warn_of_unmatched(comparison, result_title_text(&after->results.at[i]),
					  comparison->request->new_path);
	}
}

static void judge(struct bench_comparison *comparison)
{
	array_for_each(pair, &comparison->pairs) {
		array_for_each(each, &pair->differences) {
			struct metric_row *row = &each->row;

			metric_change(row->before, row->metric, comparison->nr_differences,
				      &row->change);
			each->over_limit = metric_gate_fails(
				&comparison->gate, result_title_text(pair->after), row->metric,
				row->change.relative, row->change.verdict, comparison->warnings);
		}
	}
	metric_gate_finish(&comparison->gate, comparison->warnings);
}

static json_t *side_to_json(const struct metric *metric, const struct run_summary *summary)
{
	json_t *object = json_object();

	json_put_runs(&object, metric, summary);
	return object;
}

static json_t *pair_to_json(const struct result_pair *pair)
{
	json_t *events = json_array();

	array_for_each(each, &pair->differences) {
		json_t *event = metric_head_to_json(each->row.metric);

		json_put(&event, "old", side_to_json(each->row.before, &each->row.change.before));
		json_put(&event, "new", side_to_json(each->row.metric, &each->row.change.after));
		json_put(&event, "change", change_to_json(&each->row.change));
		json_put(&event, "over_limit", json_boolean(each->over_limit));
		json_push(&events, event);
	}
	return json_pack("{sosososo}", "name", name_to_json(pair->after->name), "old_command",
			 name_to_json(pair->before->command), "command",
			 name_to_json(pair->after->command), "events", events);
}

static int write_json(const struct bench_comparison *comparison, FILE *file)
{
	json_t *results = json_array();

	array_for_each(pair, &comparison->pairs)
		json_push(&results, pair_to_json(pair));
	return json_print(file, json_pack("{sisosososbso}", "schema", JSON_SCHEMA, "old",
					  provenance_to_json(&comparison->before), "new",
					  provenance_to_json(&comparison->after), "results",
					  results, "over_limit", comparison->gate.limit.over > 0,
					  "warnings", warnings_to_json(comparison->warnings)));
}

static struct cell old_median_cell(const struct cell_source *source)
{
	const struct metric_row *row = source->row;

	return metric_cell(row->before, row->change.before.median, source->context);
}

static struct cell old_at_most_cell(const struct cell_source *source)
{
	return cell_count(((const struct metric_row *)source->row)->before->at_most);
}

static int write_pair(const struct result_pair *pair, const struct output *out)
{
	CLEANUP(table_free) struct table table = { .context = out, .indent = 2 };
	bool renamed = !streq(pair->before->name, pair->after->name);
	char title[1024];

	table_column(&table, NULL, "name", result_name_cell);
	table_column(&table, "EVENT", "event", metric_name_cell);
	table_column(&table, NULL, "source", metric_source_cell);
	table_column(&table, "OLD", "old", old_median_cell);
	table_column(&table, "NEW", "new", statistic_cell, OF_CHANGE(after.median));
	table_change_columns(&table);
	table_column(&table, NULL, "old_at_most", old_at_most_cell);
	table_column(&table, NULL, "new_at_most", at_most_cell);
	table_column(&table, NULL, "unclear", unclear_cell);
	table_add_rows(&table, &pair->differences);
	snprintf(title, sizeof(title), "%.400s%s%.400s%s", renamed ? pair->before->name : "",
		 renamed ? " -> " : "", result_title_text(pair->after),
		 result_simulated(pair->after) ? " (simulated)" : "");
	if (out->format == FORMAT_HTML)
		return document_part(out->file, "section", name_to_json(title))
			       ?: document_table(out->file, NULL, &table);
	if (out->format == FORMAT_TABLE)
		print_title(out, "%s", title);
	return table_write(&table, out);
}

static int write_comparison(const struct bench_comparison *comparison, struct output out)
{
	const struct bench_diff_request *request = comparison->request;
	char paths[1024];

	if (out.format == FORMAT_JSON)
		return write_json(comparison, out.file);
	snprintf(paths, sizeof(paths), "%.500s -> %.500s", request->old_path, request->new_path);
	if (out.format == FORMAT_HTML &&
	    document_begin_parts(out.file, "Benchmark comparison", paths, comparison->warnings))
		return -ENOMEM;
	array_for_each(pair, &comparison->pairs) {
		if (out.format == FORMAT_TABLE && out.continued)
			fputc('\n', out.file);
		if (write_pair(pair, &out))
			return -ENOMEM;
		out.continued = true;
	}
	if (out.format == FORMAT_HTML)
		document_end(out.file);
	return 0;
}

/* A check that looked at nothing must not pass. */
static int refuse_nothing(const struct bench_comparison *comparison, struct cacheblame_error *err)
{
	const struct bench_diff_request *request = comparison->request;

	if (!comparison->nr_differences)
		return with_remedy(err,
				   fail(err, -ENOENT, "%s and %s have no %s in common%s%s",
					request->old_path, request->new_path,
					comparison->pairs.len ? "measured event" : "benchmark",
					request->events ? " among " : "", request->events ?: ""),
				   "run both with the same --name, -e and privileges");
	if (request->fail_over >= 0 && !comparison->gate.limit.judged)
		return with_remedy(
			err, fail(err, -ENOENT, "--fail-over has no event to look at"),
			"time and context switches count only when they are named with -e");
	return 0;
}

int bench_diff(const struct bench_diff_request *request, const struct output *out,
	       struct warnings *warnings, struct cacheblame_error *err)
{
	CLEANUP(comparison_free)
	struct bench_comparison comparison = {
		.request = request,
		.gate = { .limit.percent = request->fail_over, .events = request->events },
		.warnings = warnings,
	};
	int ret;

	if (!looks_like_json(request->old_path) && !looks_like_json(request->new_path))
		return BENCH_DIFF_OTHER_FILES;
	if (out->format == FORMAT_FOLDED)
		return fail_usage(err, "results of bench have no stacks to fold");
	ret = bench_load(request->old_path, &comparison.before, err);
	ret = ret ?: bench_load(request->new_path, &comparison.after, err);
	ret = ret ?: refuse_mixture(&comparison, err);
	if (ret)
		return ret;
	warn_of_circumstances(&comparison);
	pair_results(&comparison);
	judge(&comparison);
	ret = refuse_nothing(&comparison, err);
	if (ret)
		return ret;
	must_succeed(write_comparison(&comparison, *out));
	return comparison.gate.limit.over ? BENCH_DIFF_OVER_LIMIT : BENCH_DIFF_DONE;
}
