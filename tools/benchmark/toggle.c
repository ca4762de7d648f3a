// SPDX-License-Identifier: BSD-2-Clause
/*
 * toggle FLOOR_OBJECT EVENTS CGROUP: holds the programs of floor.bpf.c, and the switch programs of
 * three sessions. Each line of standard input names the one to have attached, and is then echoed.
 * That takes far less time than starting a tool, in which a noisy machine can change its speed.
 */
#include <err.h>

#include "collect/live/skeleton.h"
#include "collect/live/state.h"

struct choice {
	const char *name;
	struct bpf_program *program;
};

static struct collector *start_session(struct cacheblame_session_opts opts, struct collector *owner)
{
	struct cacheblame_error error;
	struct collector *collector;

	if (collector_open(&opts, owner, &collector, &error) || collector_start(collector, &error))
		errx(1, "%s", error.message);
	bpf_link__destroy(take(collector->programs.skeleton->links.on_switch));
	return collector;
}

static struct bpf_program *switch_program(const struct collector *collector)
{
	return collector->programs.skeleton->progs.on_switch;
}

static struct bpf_object *load_floor(const char *path, const struct collector *owner)
{
	struct bpf_object *object = bpf_object__open(path);

	if (owner->counters->nr_counters != 2)
		errx(1, "the floor needs two events that work here");
	if (!object ||
	    bpf_map__reuse_fd(bpf_object__find_map_by_name(object, "counters"),
			      owner->programs.maps.counters) ||
	    bpf_object__load(object))
		errx(1, "cannot load %s", path);
	return object;
}

static void serve(const struct choice *choices, size_t nr_choices)
{
	struct bpf_link *link = NULL;
	char line[32];

	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		bpf_link__destroy(take(link));
		for (size_t i = 0; i < nr_choices; i++) {
			if (streq(line, choices[i].name))
				link = bpf_program__attach(choices[i].program);
		}
		if (!link && !streq(line, "nothing"))
			errx(1, "cannot attach %s", line);
		dprintf(STDOUT_FILENO, "%s\n", line);
	}
}

static void hold_programs(const char *floor_path, const char *events, const char *cgroup)
{
	const struct cacheblame_session_opts by_thread = { .events = events,
							   .by = CACHEBLAME_BY_THREAD };
	const struct cacheblame_session_opts by_cgroup = { .by = CACHEBLAME_BY_CGROUP };
	const struct cacheblame_session_opts elsewhere = { .cgroups = &cgroup, .nr_cgroups = 1 };
	/* All read the same two counters, or they would compete for the PMU. */
	struct collector *owner = start_session(by_thread, NULL);
	struct bpf_object *floors = load_floor(floor_path, owner);
	const struct choice choices[] = {
		{ "empty", bpf_object__find_program_by_name(floors, "empty") },
		{ "two_reads", bpf_object__find_program_by_name(floors, "two_reads") },
		{ "times_once", bpf_object__find_program_by_name(floors, "times_once") },
		{ "by_thread", switch_program(owner) },
		{ "by_cgroup", switch_program(start_session(by_cgroup, owner)) },
		{ "elsewhere", switch_program(start_session(elsewhere, owner)) },
	};

	serve(choices, ARRAY_SIZE(choices));
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: toggle FLOOR_OBJECT EVENTS CGROUP");
	hold_programs(argv[1], argv[2], argv[3]);
	return 0;
}
