/* SPDX-License-Identifier: BSD-2-Clause */
/* One transaction on a database that is known to be ours, and of a version that we know. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

enum history_table {
	BENCHES,
	WARNINGS,
	RESULTS,
	METRICS,
	RUNS,
	NR_TABLES
};

/* A zeroed one is closed. */
struct connection {
	sqlite3 *db;
	sqlite3_stmt *statements[NR_TABLES];
	const char *path;
	struct cacheblame_error *err;
	bool writing;
	bool empty; /* it has no tables yet; a writer has been given them */
};

/* The file must exist. A writer waits for other writers, and then keeps them out. */
int connection_begin(struct connection *connection, const char *path, bool writing,
		     struct cacheblame_error *err);
/* Fills `statements`. */
int connection_prepare(struct connection *connection, const char *const sql[NR_TABLES]);
int connection_execute(const struct connection *connection, const char *sql);
/* Describes SQLite's last error, and returns -errno. */
int connection_fail(const struct connection *connection);
/* Undoes what was not committed; also serves as CLEANUP(connection_close). */
void connection_close(struct connection *connection);
