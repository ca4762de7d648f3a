// SPDX-License-Identifier: BSD-2-Clause
/*
 * Lists the processes with the most misses in one second. Needs CAP_BPF and CAP_PERFMON.
 *
 *	cc top_processes.c $(pkg-config --cflags --libs cacheblame) -o top && sudo ./top [EVENT]
 */
#include <cacheblame.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

/* A process chooses its own name, so it must not reach a terminal as it is. */
static void print_name(const char *name)
{
	for (; name && *name; name++)
		putchar(isprint((unsigned char)*name) ? *name : '?');
	putchar('\n');
}

static void print(const struct cacheblame_snapshot *snapshot)
{
	const char *warning;

	for (size_t i = 0; i < cacheblame_snapshot_rows(snapshot) && i < 10; i++) {
		struct cacheblame_reading count = { .size = sizeof(count) };
		struct cacheblame_row row = { .size = sizeof(row) };

		if (cacheblame_snapshot_row(snapshot, i, &row) ||
		    cacheblame_snapshot_count(snapshot, i, 0, &count) ||
		    row.kind != CACHEBLAME_KIND_TASK || count.reason)
			continue;
		printf("%12" PRIu64 " %s %8d ", count.value, count.event, row.pid);
		print_name(row.comm);
	}
	for (size_t i = 0; (warning = cacheblame_snapshot_warning(snapshot, i, NULL)); i++)
		fprintf(stderr, "warning: %s\n", warning);
}

int main(int argc, char **argv)
{
	struct cacheblame_session_opts opts = {
		.size = sizeof(opts),
		.events = argc > 1 ? argv[1] : NULL,
		.by = CACHEBLAME_BY_PROCESS,
	};
	struct cacheblame_snapshot *snapshot = NULL;
	struct cacheblame_session *session;
	struct cacheblame_error err;
	bool failed = cacheblame_session_open(&opts, &session, &err) ||
		      cacheblame_session_start(session, &err) ||
		      cacheblame_session_poll(session, 1000, &err) ||
		      cacheblame_session_snapshot(session, &snapshot, &err);

	if (failed)
		fprintf(stderr, "%s\n%s\n", err.message, err.remedy);
	else
		print(snapshot);
	cacheblame_snapshot_free(snapshot);
	cacheblame_session_close(session);
	return failed;
}
