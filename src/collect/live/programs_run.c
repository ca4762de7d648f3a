// SPDX-License-Identifier: BSD-2-Clause
/* Running programs and reading maps from user space. */
#include "collect/live/programs.h"

#include "collect/live/libbpf_log.h"
#include "collect/live/skeleton.h"
#include "events/diagnose.h"

/* What a flush would interrupt ends within microseconds, unless it was preempted. */
#define FLUSH_QUICK_ATTEMPTS 20
#define FLUSH_ATTEMPTS 10000
#define FLUSH_PAUSE_US 1000

#define BATCH_ENTRIES 512

int programs_flush(struct programs *programs, int cpu, enum flush_job job)
{
	uint64_t args[] = { job, programs->epoch };

	for (int attempt = 0; attempt < FLUSH_ATTEMPTS; attempt++) {
		LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = args, .ctx_size_in = sizeof(args),
			    .flags = cpu < 0 ? 0 : BPF_F_TEST_RUN_ON_CPU, .cpu = MAX(cpu, 0));
		int ret = bpf_prog_test_run_opts(bpf_program__fd(programs->skeleton->progs.flush),
						 &run);

		if (ret || run.retval == FLUSH_DONE)
			return ret;
		if (attempt >= FLUSH_QUICK_ATTEMPTS)
			usleep(FLUSH_PAUSE_US);
	}
	return -EBUSY;
}

/* Older kernels refuse a second link, while a forked child still holds the last one. */
static int set_hook(struct bpf_program *program, struct bpf_link **link, bool wanted)
{
	if (!wanted)
		bpf_link__destroy(take(*link));
	if (!wanted || *link || !bpf_program__autoload(program))
		return 0;
	*link = bpf_program__attach(program);
	return *link ? 0 : errno == EEXIST ? -EAGAIN : -errno;
}

int programs_set_hooks(struct programs *programs, enum hooks hooks)
{
	QUIET_LIBBPF;
	struct cacheblame_bpf *all = programs->skeleton;

	return set_hook(all->progs.on_timer, &all->links.on_timer, hooks == HOOKS_ALL) ?:
	       set_hook(all->progs.on_migration, &all->links.on_migration, hooks != HOOKS_FOR_GAP) ?:
	       set_hook(all->progs.on_switch, &all->links.on_switch, hooks != HOOKS_FOR_GAP);
}

static uint64_t skipped_runs(const struct bpf_program *program)
{
	struct bpf_prog_info info = {};
	uint32_t size = sizeof(info);

	return bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size)
		       ? 0
		       : info.recursion_misses;
}

/* A skipped run may have been for any system call. */
uint64_t programs_unreported_mappings(const struct programs *programs)
{
	uint64_t count = skipped_runs(programs->skeleton->progs.on_syscall_exit);

	for (uint32_t cpu = 0; cpu < programs->config.nr_cpus; cpu++)
		count += programs->cpus[cpu].unreported_mappings;
	return count;
}

uint64_t programs_preemptions(const struct programs *programs)
{
	const __typeof__(programs->skeleton->progs) *all = &programs->skeleton->progs;
	/* The others are not preempted, but for a resume hook, whose wait is then recorded with no
	 * stack. */
	const struct bpf_program *exposed[] = { all->on_rename,		all->on_cgroup_made,
						all->on_cgroup_removed, all->on_cgroup_move,
						all->on_task_exit,	all->on_task_freed };
	uint64_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(exposed); i++)
		count += skipped_runs(exposed[i]);
	for (uint32_t cpu = 0; cpu < programs->config.nr_cpus; cpu++)
		count += programs->cpus[cpu].preempted_splits;
	return count;
}

/* Reads on through signals, and through the kernel's pauses in a long walk that yields nothing. */
static ssize_t read_whole(int fd, void *buffer, size_t size)
{
	size_t used = 0;

	while (used < size) {
		ssize_t got = read(fd, (char *)buffer + used, size - used);

		if (got == 0)
			break;
		if (got < 0 && errno != EINTR && errno != EAGAIN)
			return -errno;
		used += MAX(got, 0);
	}
	return (ssize_t)used;
}

int programs_iterate_tasks(struct programs *programs, enum iter_job job,
			   struct cacheblame_error *err)
{
	CLEANUP(closep)
	int walk = bpf_iter_create(bpf_link__fd(programs->skeleton->links.iterate_tasks));
	char nothing;
	int ret;

	programs->control->iter_job = job;
	programs->control->iter_found = 0;
	ret = walk < 0 ? walk : (int)read_whole(walk, &nothing, sizeof(nothing));
	return ret < 0 ? diagnose_bpf("list the tasks", ret, err) : 0;
}

struct fetch {
	const struct programs *programs;
	uint64_t addresses[TASKS_PER_FETCH];
	size_t count;
};

/* Addresses left over from the last run are only fetched again. */
static int run_fetch(struct fetch *fetch)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = fetch->addresses,
		    .ctx_size_in = sizeof(fetch->addresses));

	fetch->count = 0;
	return bpf_prog_test_run_opts(
		bpf_program__fd(fetch->programs->skeleton->progs.fetch_queued), &run);
}

static int add_to_fetch(const void *address, const void *value UNUSED, void *context)
{
	struct fetch *fetch = context;

	fetch->addresses[fetch->count++] = *(const uint64_t *)address;
	return fetch->count == TASKS_PER_FETCH ? run_fetch(fetch) : 0;
}

int programs_fetch_queued(const struct programs *programs)
{
	struct fetch fetch = { .programs = programs };

	if (!programs->control->has_runqueue && !programs->config.windows)
		return 0;
	return map_for_each(programs->maps.tasks, sizeof(uint64_t), programs->entry_size,
			    add_to_fetch, &fetch)
		       ?: run_fetch(&fetch);
}

int programs_open_waits(struct programs *programs, open_wait_fn *visit, void *context)
{
	CLEANUP(closep)
	int walk = bpf_iter_create(bpf_link__fd(programs->skeleton->links.open_waits));
	const ssize_t header_size = offsetof(struct open_wait, frames);
	struct open_wait wait;

	if (walk < 0)
		return walk;
	for (;;) {
		ssize_t got = read_whole(walk, &wait, header_size);
		int ret;

		if (got < header_size)
			return (int)MIN(got, 0);
		wait.nr_frames = MIN(wait.nr_frames, MAX_FRAMES);
		got = read_whole(walk, wait.frames, wait.nr_frames * sizeof(wait.frames[0]));
		ret = got < 0 ? (int)got : visit(&wait, context);
		if (ret)
			return ret;
	}
}

int map_for_each(int map, size_t key_size, size_t value_size, map_entry_fn *visit, void *context)
{
	CLEANUP(freep) char *keys = calloc(BATCH_ENTRIES, key_size);
	CLEANUP(freep) char *values = calloc(BATCH_ENTRIES, value_size);
	uint32_t position, *from = NULL;

	if (!keys || !values)
		return -ENOMEM;
	for (;; from = &position) {
		uint32_t count = BATCH_ENTRIES;
		int read = bpf_map_lookup_batch(map, from, &position, keys, values, &count, NULL);

		if (read && read != -ENOENT)
			return read;
		for (size_t i = 0; i < count; i++) {
			int ret = visit(keys + i * key_size, values + i * value_size, context);

			if (ret)
				return ret;
		}
		if (read)
			return 0;
	}
}
