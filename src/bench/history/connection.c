// SPDX-License-Identifier: BSD-2-Clause
#include "bench/history/connection.h"

#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

/* "cblm" */
#define APPLICATION_ID 0x63626c6d
#define SCHEMA_VERSION 1
#define PATIENCE_MS 60000
#define OTHER_FILE_REMEDY "name another file with --db"

#define SPELL(number) #number
#define SPELLED(macro) SPELL(macro)

DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_finalize)

/* The columns of texts are in the order of bench_texts and metric_texts. */
/* clang-format off */
static const char schema[] =
	"PRAGMA application_id = " SPELLED(APPLICATION_ID) ";\n"
	"PRAGMA user_version = " SPELLED(SCHEMA_VERSION) ";\n"
	"CREATE TABLE benches (id INTEGER PRIMARY KEY AUTOINCREMENT,\n"
	"  time TEXT, label TEXT, commit_id TEXT, host TEXT, cpu TEXT, kernel TEXT, setup TEXT,\n"
	"  version TEXT);\n"
	"CREATE TABLE warnings (bench INTEGER NOT NULL REFERENCES benches ON DELETE CASCADE,\n"
	"  code TEXT NOT NULL, message TEXT NOT NULL);\n"
	"CREATE TABLE results (id INTEGER PRIMARY KEY AUTOINCREMENT,\n"
	"  bench INTEGER NOT NULL REFERENCES benches ON DELETE CASCADE,\n"
	"  name TEXT NOT NULL, command TEXT NOT NULL);\n"
	"CREATE TABLE metrics (id INTEGER PRIMARY KEY AUTOINCREMENT,\n"
	"  result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE, at_most INTEGER NOT NULL,\n"
	"  name TEXT NOT NULL, source TEXT NOT NULL, level TEXT, role TEXT, unit TEXT,\n"
	"  state TEXT NOT NULL, encoding TEXT, meaning TEXT, reason TEXT);\n"
	"CREATE TABLE runs (metric INTEGER NOT NULL REFERENCES metrics ON DELETE CASCADE,\n"
	"  run INTEGER NOT NULL, value INTEGER NOT NULL, PRIMARY KEY (metric, run)) WITHOUT ROWID;\n"
	"CREATE INDEX warnings_of_bench ON warnings (bench);\n"
	"CREATE INDEX results_of_bench ON results (bench);\n"
	"CREATE INDEX metrics_of_result ON metrics (result);\n";
/* clang-format on */

/* As far as we read it. Numbers are big-endian. */
struct file_header {
	char magic[16];
	char other[44];
	uint32_t user_version;
	uint32_t vacuum_mode;
	uint32_t application_id;
};

static int check_identity(const struct connection *connection, uint32_t application,
			  uint32_t version)
{
	struct cacheblame_error *err = connection->err;

	if (application != APPLICATION_ID || !version)
		return with_remedy(err,
				   fail(err, -EINVAL, "%s is not a database of cacheblame's",
					connection->path),
				   OTHER_FILE_REMEDY);
	if (version <= SCHEMA_VERSION)
		return 0;
	return with_remedy(err,
			   fail(err, -EPROTONOSUPPORT,
				"%s has schema version %u, from a newer cacheblame; this one "
				"(" CACHEBLAME_VERSION ") knows up to version %d",
				connection->path, version, SCHEMA_VERSION),
			   "upgrade cacheblame, or " OTHER_FILE_REMEDY);
}

/* Before SQLite sees the file, since it would replay another program's journal into it. */
static int check_header(const struct connection *connection)
{
	CLEANUP(closep) int fd = open(connection->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct file_header header = {};
	struct stat file;

	if (fd < 0 || fstat(fd, &file))
		return fail_errno(connection->err, -errno, "cannot open %s", connection->path);
	if (!S_ISREG(file.st_mode))
		return check_identity(connection, 0, 0);
	if (!file.st_size)
		return 0;
	if (read(fd, &header, sizeof(header)) < 0)
		return fail_errno(connection->err, -errno, "cannot read %s", connection->path);
	/* A first transaction that is not over has not written its first page. */
	if (!header.magic[0] && file.st_size >= 4096)
		return 0;
	if (memcmp(header.magic, "SQLite format 3", sizeof(header.magic)) != 0)
		return check_identity(connection, 0, 0);
	if (!header.application_id && !header.user_version)
		return 0;
	return check_identity(connection, be32toh(header.application_id),
			      be32toh(header.user_version));
}

int connection_fail(const struct connection *connection)
{
	struct cacheblame_error *err = connection->err;
	int code = sqlite3_errcode(connection->db);
	int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN
			    ? sqlite3_system_errno(connection->db)
			    : 0;
	const char *action = connection->writing ? "write to" : "read";
	int ret;

	/* SQLite's own words for these blame the disk or the file. */
	if (cause == EMFILE || cause == ENFILE || cause == EFBIG || cause == EDQUOT)
		return fail_errno(err, -cause, "cannot %s %s", action, connection->path);
	ret = fail(err, code == SQLITE_NOMEM ? -ENOMEM : -EIO, "cannot %s %s: %s", action,
		   connection->path, sqlite3_errmsg(connection->db));
	if (code == SQLITE_BUSY)
		error_set_remedy(err, "another program has held it for %d s", PATIENCE_MS / 1000);
	if (code == SQLITE_READONLY || code == SQLITE_CANTOPEN)
		error_set_remedy(err, "it takes write access to the file and to its directory");
	if (code == SQLITE_CORRUPT)
		error_set_remedy(err, "sqlite3's .recover may save what is left");
	return ret;
}

static int prepare(const struct connection *connection, const char *sql, sqlite3_stmt **statement)
{
	return sqlite3_prepare_v2(connection->db, sql, -1, statement, NULL)
		       ? connection_fail(connection)
		       : 0;
}

int connection_prepare(struct connection *connection, const char *const sql[NR_TABLES])
{
	int ret = 0;

	for (int table = 0; table < NR_TABLES && !ret; table++)
		ret = prepare(connection, sql[table], &connection->statements[table]);
	return ret;
}

int connection_execute(const struct connection *connection, const char *sql)
{
	return sqlite3_exec(connection->db, sql, NULL, NULL, NULL) ? connection_fail(connection)
								   : 0;
}

/* Once more, now that nobody can change the answer. */
static int check_schema(struct connection *connection)
{
	CLEANUP(sqlite3_finalizep) sqlite3_stmt *query = NULL;
	uint32_t application, version;
	int ret = prepare(connection,
			  "SELECT application_id, user_version,"
			  " (SELECT count(*) FROM sqlite_master)"
			  " FROM pragma_application_id, pragma_user_version",
			  &query);

	if (ret || sqlite3_step(query) != SQLITE_ROW)
		return ret ?: connection_fail(connection);
	application = sqlite3_column_int(query, 0);
	version = sqlite3_column_int(query, 1);
	connection->empty = !application && !version && !sqlite3_column_int(query, 2);
	return connection->empty ? 0 : check_identity(connection, application, version);
}

int connection_begin(struct connection *connection, const char *path, bool writing,
		     struct cacheblame_error *err)
{
	char plain[PATH_MAX + 2];
	int ret;

	*connection = (struct connection){ .path = path, .err = err, .writing = writing };
	ret = check_header(connection);
	if (ret)
		return ret;
	/* To SQLite, ":memory:" and "file:..." are not the names of files. */
	snprintf(plain, sizeof(plain), "%s%s", *path == '/' ? "" : "./", path);
	/* A reader may have to undo the half of a transaction that a killed writer left. */
	if (sqlite3_open_v2(plain, &connection->db, SQLITE_OPEN_READWRITE, NULL))
		return connection_fail(connection);
	/* Should it turn out to be newer after all, closing it must not write to it. */
	sqlite3_db_config(connection->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sqlite3_busy_timeout(connection->db, PATIENCE_MS);
	sqlite3_db_config(connection->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(connection->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	ret = connection_execute(connection,
				 writing ? "PRAGMA synchronous = EXTRA; BEGIN IMMEDIATE" : "BEGIN");
	ret = ret ?: check_schema(connection);
	if (ret)
		return ret;
	sqlite3_db_config(connection->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
	return writing && connection->empty ? connection_execute(connection, schema) : ret;
}

void connection_close(struct connection *connection)
{
	for (int table = 0; table < NR_TABLES; table++)
		sqlite3_finalize(take(connection->statements[table]));
	sqlite3_close_v2(take(connection->db));
}
