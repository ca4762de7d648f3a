/* SPDX-License-Identifier: BSD-2-Clause */
/* One transaction on a database that is known to be ours, and of a version that we know. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

/* A zeroed one is closed. */
struct connection {
	sqlite3 *db;
	const char *path;
	struct cacheblame_error *err;
	bool writing;
	bool empty; /* it has no tables yet; a writer has been given them */
};

DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_finalize)

/* The file must exist. A writer waits for other writers, and then keeps them out. */
int connection_begin(struct connection *connection, const char *path, bool writing,
		     struct cacheblame_error *err);
int connection_prepare(const struct connection *connection, const char *sql,
		       sqlite3_stmt **statement);
int connection_execute(const struct connection *connection, const char *sql);
/* Describes SQLite's last error, and returns -errno. */
int connection_fail(const struct connection *connection);
/* Undoes what was not committed; also serves as CLEANUP(connection_close). */
void connection_close(struct connection *connection);
