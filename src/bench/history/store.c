// SPDX-License-Identifier: BSD-2-Clause
#include <fcntl.h>

#include "bench/history/connection.h"
#include "bench/history/database.h"

static const char *const inserts[NR_TABLES] = {
	[BENCHES] =
		"INSERT INTO benches (time, label, commit_id, host, cpu, kernel, setup, version)"
		" VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
	[WARNINGS] = "INSERT INTO warnings (bench, code, message) VALUES (?, ?, ?)",
	[RESULTS] = "INSERT INTO results (bench, name, command) VALUES (?, ?, ?)",
	[METRICS] = "INSERT INTO metrics (result, at_most, name, source, level, role, unit, state,"
		    " encoding, meaning, reason) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
	[RUNS] = "INSERT INTO runs (metric, run, value) VALUES (?, ?, ?)",
};

/* Every row is some numbers, and then some texts. */
struct db_row {
	int64_t numbers[3];
	const char *texts[METRIC_TEXTS];
	int nr_numbers;
};

/* `id` may be NULL. */
static int insert(struct connection *writer, enum history_table table, const struct db_row *row,
		  int64_t *id)
{
	sqlite3_stmt *statement = writer->statements[table];
	int failed = sqlite3_reset(statement);

	for (int i = 0; i < sqlite3_bind_parameter_count(statement) && !failed; i++) {
		if (i < row->nr_numbers)
			failed = sqlite3_bind_int64(statement, i + 1, row->numbers[i]);
		else
			failed =
				sqlite3_bind_text(statement, i + 1, row->texts[i - row->nr_numbers],
						  -1, SQLITE_STATIC);
	}
	if (failed || sqlite3_step(statement) != SQLITE_DONE)
		return connection_fail(writer);
	if (id)
		*id = sqlite3_last_insert_rowid(writer->db);
	return 0;
}

static int store_metric(struct connection *writer, int64_t result, const struct metric *metric)
{
	struct db_row row = { .numbers = { result, metric->at_most }, .nr_numbers = 2 };
	int64_t id = 0;
	int ret;

	for (int text = 0; text < METRIC_TEXTS; text++)
		row.texts[text] = stored_text_get(&metric_texts[text], metric);
	ret = insert(writer, METRICS, &row, &id);
	for (size_t i = 0; i < metric->runs.len && !ret; i++) {
		row = (struct db_row){ .numbers = { id, i + 1, MIN(metric->runs.at[i], INT64_MAX) },
				       .nr_numbers = 3 };
		ret = insert(writer, RUNS, &row, NULL);
	}
	return ret;
}

static int store_result(struct connection *writer, int64_t bench, const struct bench_result *result)
{
	const struct db_row row = { { bench }, { result->name, result->command }, 1 };
	int64_t id = 0;
	int ret = insert(writer, RESULTS, &row, &id);

	array_for_each(metric, &result->metrics)
		ret = ret ?: store_metric(writer, id, metric);
	return ret;
}

static int store_bench(struct connection *writer, const struct bench *bench)
{
	struct db_row row = {};
	int64_t id = 0;
	int ret;

	for (int text = 0; text < BENCH_TEXTS; text++)
		row.texts[text] = stored_text_get(&bench_texts[text], bench);
	ret = insert(writer, BENCHES, &row, &id);
	array_for_each(warning, &bench->warnings.list) {
		row = (struct db_row){ { id }, { warning->code, warning->message }, 1 };
		ret = ret ?: insert(writer, WARNINGS, &row, NULL);
	}
	array_for_each(result, &bench->results)
		ret = ret ?: store_result(writer, id, result);
	return ret;
}

/* An empty file is an empty database, so of two who make it at once, either may win. */
static int make_file(const char *path, const struct output_file_opts *opts,
		     struct cacheblame_error *err)
{
	CLEANUP(closep) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, opts->mode);

	if (fd < 0)
		return errno == EEXIST ? 0 : fail_errno(err, -errno, "cannot make %s", path);
	/* Some file systems have no owners to change. */
	if (opts->change_owner && fchown(fd, opts->uid, opts->gid) && errno == EIO)
		return fail_errno(err, -errno, "cannot make %s", path);
	return 0;
}

int database_store(const char *path, const struct output_file_opts *opts, const struct bench *bench,
		   struct cacheblame_error *err)
{
	CLEANUP(connection_close) struct connection writer = {};
	int ret = make_file(path, opts, err);

	ret = ret ?: connection_begin(&writer, path, true, err);
	ret = ret ?: connection_prepare(&writer, inserts);
	ret = ret ?: store_bench(&writer, bench);
	return ret ?: connection_execute(&writer, "COMMIT");
}

/* By trying, since access() knows nothing of a full disk or a name that is too long. */
static int check_journal(const char *path, struct cacheblame_error *err)
{
	CLEANUP(closep) int fd = -1;
	char trial[PATH_MAX];

	/* As long as the journal's name. */
	snprintf(trial, sizeof(trial), "%s-.XXXXXX", path);
	fd = mkostemp(trial, O_CLOEXEC);
	if (fd < 0 || unlink(trial) || write(fd, "", 1) < 0)
		return with_remedy(
			err, fail_errno(err, -errno, "cannot write to %s", path),
			"choose a file in a directory that you can write to, with room for its journal");
	return 0;
}

int database_check(const char *path, struct cacheblame_error *err)
{
	CLEANUP(connection_close) struct connection connection = {};
	bool exists = !faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) || errno != ENOENT;
	int ret = exists ? connection_begin(&connection, path, false, err) : 0;

	if (!ret && exists && access(path, W_OK))
		return fail_errno(err, -errno, "cannot write to %s", path);
	return ret ?: check_journal(path, err);
}
