// SPDX-License-Identifier: BSD-2-Clause
/*
 * Reads a profile, and prints the main evictor of each cgroup and then every stack, heaviest first.
 * VALUE weighs the stacks: an event, off-cpu, waits or reload. Needs no privileges.
 *
 *	cc read_profile.c $(pkg-config --cflags --libs cacheblame) -o read_profile
 *	./read_profile FILE [VALUE]
 */
#include <cacheblame.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

/* Names come from the profiled programs, so they must not reach a terminal as they are. */
static void print_name(const char *before, const char *name, const char *after)
{
	fputs(before, stdout);
	for (name = name ? name : "?"; *name; name++)
		putchar(isprint((unsigned char)*name) ? *name : '?');
	fputs(after, stdout);
}

static void print_figure(struct cacheblame_figure figure)
{
	if (figure.state == CACHEBLAME_FIGURE_UNKNOWN)
		fputs("unknown", stdout);
	else
		printf("%s%" PRIu64, figure.state == CACHEBLAME_FIGURE_LOWER_BOUND ? ">=" : "~",
		       figure.value);
}

static void print_main_evictors(struct cacheblame_snapshot *snapshot, size_t event)
{
	for (size_t i = 0; i < cacheblame_snapshot_rows(snapshot); i++) {
		struct cacheblame_evictor evictor = { .size = sizeof(evictor) };
		struct cacheblame_reading count = { .size = sizeof(count) };
		struct cacheblame_row row = { .size = sizeof(row) };
		bool observed;

		/* The first fails where nobody is blamed, and for an event that has no blame. */
		if (cacheblame_snapshot_evictor(snapshot, i, event, 0, &evictor, NULL) ||
		    cacheblame_snapshot_count(snapshot, i, event, &count) ||
		    cacheblame_snapshot_row(snapshot, i, &row))
			continue;
		if (evictor.evidence == CACHEBLAME_EVIDENCE_NOT_SEEN)
			continue;
		observed = evictor.evidence == CACHEBLAME_EVIDENCE_OBSERVED;
		print_name("", row.cgroup, " has ");
		print_figure(observed ? evictor.caused : evictor.reload);
		print_name(" ", count.event,
			   observed ? " because of " : " after waking, possibly because of ");
		print_name("", evictor.cgroup ? evictor.cgroup : "no task that is known", "\n");
	}
}

static void print_stack(const struct cacheblame_stacks *stacks, size_t index)
{
	struct cacheblame_stack stack = { .size = sizeof(stack) };
	struct cacheblame_frame frame = { .size = sizeof(frame) };

	cacheblame_stacks_get(stacks, index, &stack);
	putchar('\n');
	print_figure(stack.weight);
	print_name(" in ", stack.comm, "");
	printf(" (pid %d, %s)\n", stack.pid, stack.end);
	for (size_t depth = 0; !cacheblame_stacks_frame(stacks, index, depth, &frame); depth++) {
		print_name("\t", frame.function, "\t");
		print_name("", frame.source, "");
		printf(":%" PRIu32 "\n", frame.line);
	}
}

int main(int argc, char **argv)
{
	const char *path = argc > 1 ? argv[1] : "cacheblame.pb.gz", *warning;
	struct cacheblame_snapshot *snapshot = NULL;
	struct cacheblame_stacks *stacks = NULL;
	struct cacheblame_profile *profile;
	struct cacheblame_error err;
	bool failed = cacheblame_profile_read(path, &profile, &err) ||
		      cacheblame_profile_snapshot(profile, CACHEBLAME_BY_CGROUP, &snapshot, &err) ||
		      cacheblame_profile_stacks(profile, argc > 2 ? argv[2] : NULL, &stacks, &err);

	if (failed) {
		fprintf(stderr, "%s\n%s\n", err.message, err.remedy);
	} else {
		for (size_t i = 0; i < cacheblame_snapshot_events(snapshot); i++)
			print_main_evictors(snapshot, i);
		for (size_t i = 0; i < cacheblame_stacks_size(stacks); i++)
			print_stack(stacks, i);
		for (size_t i = 0; (warning = cacheblame_snapshot_warning(snapshot, i, NULL)); i++)
			print_name("warning: ", warning, "\n");
	}
	cacheblame_stacks_free(stacks);
	cacheblame_snapshot_free(snapshot);
	cacheblame_profile_free(profile);
	return failed;
}
