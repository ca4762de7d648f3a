// SPDX-License-Identifier: BSD-2-Clause
/*
 * Accounts for one cgroup and all below it: prints its running total every second, until Ctrl-C.
 * Needs CAP_BPF and CAP_PERFMON.
 *
 *	cc cgroup.c $(pkg-config --cflags --libs cacheblame) -o cgroup
 *	sudo ./cgroup nginx.service [EVENT]
 */
#include <cacheblame.h>
#include <inttypes.h>
#include <stdio.h>

/* Each snapshot holds what happened since the one before. */
static int account(struct cacheblame_session *session, uint64_t *sum, struct cacheblame_error *err)
{
	struct cacheblame_reading total = { .size = sizeof(total) };
	struct cacheblame_snapshot *snapshot;
	const char *warning;
	int ret = cacheblame_session_snapshot(session, &snapshot, err);

	if (ret)
		return ret;
	cacheblame_snapshot_total(snapshot, 0, &total);
	if (total.reason) {
		printf("%s: not measured: %s\n", total.event, total.reason);
	} else {
		*sum += total.value;
		printf("%s: %" PRIu64 "\n", total.event, *sum);
	}
	fflush(stdout);
	for (size_t i = 0; (warning = cacheblame_snapshot_warning(snapshot, i, NULL)); i++)
		fprintf(stderr, "warning: %s\n", warning);
	cacheblame_snapshot_free(snapshot);
	return 0;
}

int main(int argc, char **argv)
{
	const char *cgroup = argc > 1 ? argv[1] : "/";
	struct cacheblame_session_opts opts = {
		.size = sizeof(opts),
		.events = argc > 2 ? argv[2] : NULL,
		.cgroups = &cgroup,
		.nr_cgroups = 1,
		.by = CACHEBLAME_BY_CGROUP,
	};
	struct cacheblame_session *session;
	struct cacheblame_error err;
	uint64_t sum = 0;

	if (!cacheblame_session_open(&opts, &session, &err) &&
	    !cacheblame_session_start(session, &err)) {
		while (!cacheblame_session_poll(session, 1000, &err) &&
		       !account(session, &sum, &err))
			continue;
	}
	fprintf(stderr, "%s\n%s\n", err.message, err.remedy);
	cacheblame_session_close(session);
	return 1;
}
