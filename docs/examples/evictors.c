// SPDX-License-Identifier: BSD-2-Clause
/*
 * Watches a process for ten seconds, or until it exits, and names those who cause its misses.
 * With FILE it also writes a profile. Needs CAP_BPF and CAP_PERFMON.
 *
 *	cc evictors.c $(pkg-config --cflags --libs cacheblame) -o evictors
 *	sudo ./evictors PID [EVENT [FILE]]
 */
#include <cacheblame.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define STEP_MS 200
#define STEPS 50

/* A process chooses its own name, so it must not reach a terminal as it is. */
static void print_name(const char *name)
{
	for (; name && *name; name++)
		putchar(isprint((unsigned char)*name) ? *name : '?');
}

static void print_evictor(const struct cacheblame_evictor *evictor)
{
	if (evictor->kind == CACHEBLAME_KIND_TASK) {
		fputs("  ", stdout);
		print_name(evictor->comm);
		printf(" (pid %d)", evictor->pid);
	} else if (evictor->kind == CACHEBLAME_KIND_MIGRATION) {
		fputs("  a move to another cache", stdout);
	} else {
		fputs(evictor->kind == CACHEBLAME_KIND_IDLE ? "  nobody"
							    : "  tasks without samples",
		      stdout);
	}
	if (evictor->evidence == CACHEBLAME_EVIDENCE_OBSERVED)
		printf(": observed to cause %" PRIu64 " to %" PRIu64 " misses\n",
		       evictor->caused_low, evictor->caused_high);
	else if (evictor->evidence == CACHEBLAME_EVIDENCE_POSSIBLE)
		printf(": a possible cause of %" PRIu64 " after waking\n", evictor->reload.value);
	else
		puts(": not seen to matter");
}

static int print_victim(struct cacheblame_snapshot *snapshot, size_t index,
			struct cacheblame_error *err)
{
	struct cacheblame_reload victim = { .size = sizeof(victim) };
	struct cacheblame_row row = { .size = sizeof(row) };
	int ret = cacheblame_snapshot_reload(snapshot, index, 0, &victim, err);

	if (ret)
		return ret;
	cacheblame_snapshot_row(snapshot, index, &row);
	print_name(row.comm);
	if (victim.reload.state == CACHEBLAME_FIGURE_UNKNOWN)
		printf(" (pid %d): too few samples to tell its misses after waking\n", row.pid);
	else
		printf(" (pid %d): %s %" PRIu64 " misses came after waking\n", row.pid,
		       victim.reload.state == CACHEBLAME_FIGURE_LOWER_BOUND ? "at least" : "about",
		       victim.reload.value);
	for (size_t i = 0; !ret && i < victim.nr_evictors; i++) {
		struct cacheblame_evictor evictor = { .size = sizeof(evictor) };

		ret = cacheblame_snapshot_evictor(snapshot, index, 0, i, &evictor, err);
		if (!ret)
			print_evictor(&evictor);
	}
	return ret;
}

static int watch(struct cacheblame_session *session, struct cacheblame_error *err)
{
	int ret = cacheblame_session_start(session, err);

	if (!ret)
		fputs("watching\n", stderr);
	for (int i = 0; !ret && i < STEPS && !cacheblame_session_target_gone(session); i++)
		ret = cacheblame_session_poll(session, STEP_MS, err);
	return ret ? ret : cacheblame_session_stop(session, err);
}

int main(int argc, char **argv)
{
	int pid = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
	struct cacheblame_session_opts opts = {
		.size = sizeof(opts),
		.events = argc > 2 ? argv[2] : "cache-misses",
		.pids = &pid,
		.nr_pids = 1,
		.mode = CACHEBLAME_MODE_BOTH,
		.blame = CACHEBLAME_BLAME_ALWAYS,
		.profile = argc > 3,
	};
	struct cacheblame_snapshot *snapshot = NULL;
	struct cacheblame_session *session;
	struct cacheblame_error err;
	const char *warning;
	bool failed;

	if (pid <= 0) {
		fputs("usage: evictors PID [EVENT [FILE]]\n", stderr);
		return 2;
	}
	failed = cacheblame_session_open(&opts, &session, &err) || watch(session, &err) ||
		 cacheblame_session_snapshot(session, &snapshot, &err) ||
		 (opts.profile && cacheblame_session_write_profile(session, argv[3], &err));
	for (size_t i = 0; !failed && i < cacheblame_snapshot_rows(snapshot); i++)
		failed = print_victim(snapshot, i, &err);
	for (size_t i = 0; snapshot && (warning = cacheblame_snapshot_warning(snapshot, i, NULL));
	     i++)
		fprintf(stderr, "warning: %s\n", warning);
	if (failed)
		fprintf(stderr, "%s\n%s\n", err.message, err.remedy);
	cacheblame_snapshot_free(snapshot);
	cacheblame_session_close(session);
	return failed;
}
