// SPDX-License-Identifier: BSD-2-Clause
#include "bench/history/connection.h"
#include "bench/history/database.h"

/* All but the first select the rows that belong to one row of another table. */
static const char *const queries[NR_TABLES] = {
	[BENCHES] = "SELECT id, time, label, commit_id, host, cpu, kernel, setup, version"
		    " FROM benches ORDER BY id",
	[WARNINGS] = "SELECT code, message FROM warnings WHERE bench = ? ORDER BY rowid",
	[RESULTS] = "SELECT id, name, command FROM results WHERE bench = ? ORDER BY id",
	[METRICS] = "SELECT id, at_most, name, source, level, role, unit, state, encoding, meaning,"
		    " reason FROM metrics WHERE result = ? ORDER BY id",
	[RUNS] = "SELECT value FROM runs WHERE metric = ? ORDER BY run",
};

typedef int row_reader(struct connection *reader, sqlite3_stmt *row, void *into);

static const char *text_at(sqlite3_stmt *row, int column)
{
	return (const char *)sqlite3_column_text(row, column);
}

static int refuse_value(const struct connection *reader, sqlite3_stmt *row, int column)
{
	return fail(reader->err, -EINVAL, "%s is damaged: a %s of '%.60s' is not valid",
		    reader->path, sqlite3_column_name(row, column), text_at(row, column) ?: "");
}

/* `parent` is a row whose first column is its id, or NULL for the whole table. */
static int read_rows(struct connection *reader, enum history_table table, sqlite3_stmt *parent,
		     row_reader *read_row, void *into)
{
	sqlite3_stmt *query = reader->statements[table];
	int step;

	sqlite3_reset(query);
	if (parent)
		sqlite3_bind_int64(query, 1, sqlite3_column_int64(parent, 0));
	while ((step = sqlite3_step(query)) == SQLITE_ROW) {
		int ret = read_row(reader, query, into);

		if (ret)
			return ret;
	}
	return step == SQLITE_DONE ? 0 : connection_fail(reader);
}

static int read_run(struct connection *reader, sqlite3_stmt *row, void *into)
{
	if (sqlite3_column_type(row, 0) != SQLITE_INTEGER || sqlite3_column_int64(row, 0) < 0)
		return refuse_value(reader, row, 0);
	metric_add_run((struct metric *)into, sqlite3_column_int64(row, 0));
	return 0;
}

static int read_metric(struct connection *reader, sqlite3_stmt *row, void *into)
{
	struct bench_result *result = into;
	struct metric *metric = must(array_push(&result->metrics));

	metric->at_most = sqlite3_column_int(row, 1);
	for (int text = 0; text < METRIC_TEXTS; text++) {
		if (!stored_text_set(&metric_texts[text], metric, text_at(row, 2 + text)))
			return refuse_value(reader, row, 2 + text);
	}
	return read_rows(reader, RUNS, row, read_run, metric);
}

static int read_result(struct connection *reader, sqlite3_stmt *row, void *bench)
{
	struct bench_result *result =
		bench_add_result(bench, text_at(row, 1) ?: "", text_at(row, 2) ?: "");

	return read_rows(reader, METRICS, row, read_metric, result);
}

static int read_warning(struct connection *reader UNUSED, sqlite3_stmt *row, void *into)
{
	struct bench *bench = into;

	must_warn(&bench->warnings, text_at(row, 0) ?: "", "%s", text_at(row, 1) ?: "");
	return 0;
}

static int read_bench(struct connection *reader, sqlite3_stmt *row, void *into)
{
	struct benches *benches = into;
	struct bench *bench = must(array_push(&benches->list));

	bench->id = sqlite3_column_int64(row, 0);
	for (int text = 0; text < BENCH_TEXTS; text++) {
		if (!stored_text_set(&bench_texts[text], bench, text_at(row, 1 + text)))
			return refuse_value(reader, row, 1 + text);
	}
	return read_rows(reader, WARNINGS, row, read_warning, bench)
		       ?: read_rows(reader, RESULTS, row, read_result, bench);
}

int database_load(const char *path, struct benches *benches, struct cacheblame_error *err)
{
	CLEANUP(connection_close) struct connection reader = {};
	int ret = connection_begin(&reader, path, false, err);

	if (ret || reader.empty)
		return ret;
	ret = connection_prepare(&reader, queries);
	return ret ?: read_rows(&reader, BENCHES, NULL, read_bench, benches);
}

void benches_free(struct benches *benches)
{
	array_for_each(bench, &benches->list)
		bench_free(bench);
	array_free(&benches->list);
}
