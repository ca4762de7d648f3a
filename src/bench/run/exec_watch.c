// SPDX-License-Identifier: BSD-2-Clause
#include "bench/run/exec_watch.h"

#include <sys/epoll.h>
#include <sys/stat.h>

#include "symbols/process/proc.h"

/* The kernel cuts names to this. */
#define PROGRAM_NAME_SIZE 16
#define LOOK_EVERY_MS 5

void exec_watch_open(struct exec_watch *watch, int pid)
{
	*watch = (struct exec_watch){ .open = true };
	watch->blind = watch->missed_some = side_band_open(&watch->band, pid, NULL);
}

void exec_watch_close(struct exec_watch *watch)
{
	if (watch->open)
		side_band_close(&watch->band);
	dict_free(&watch->unmapped);
	dict_free(&watch->lost);
	dict_free(&watch->parents);
	dict_free(&watch->busy_parents);
	*watch = (struct exec_watch){};
}

int exec_watch_fd(const struct exec_watch *watch)
{
	return watch->open ? watch->band.epoll_fd : -1;
}

int exec_watch_timeout_ms(const struct exec_watch *watch)
{
	return watch->blind && !watch->parallel ? LOOK_EVERY_MS : -1;
}

/* These start one thread for each CPU that they may use, and so none when they are pinned. */
static bool is_thread_pool(const char *path)
{
	static const char *const names[] = { "/libgomp", "/libomp", "/libiomp", "/libtbb",
					     "/libopenblas" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strstr(path, names[i]))
			return true;
	}
	return false;
}

/* A parent with one child is taken to be waiting for it. */
static int look_for_parallelism(struct exec_watch *watch, const struct notice *notice)
{
	const size_t size = sizeof(notice->pid);
	int *parent = dict_find(&watch->parents, &notice->pid, size);

	if (notice->kind == NOTICE_MAP && is_thread_pool(notice->range.path)) {
		watch->parallel = "loaded a library that starts a thread for each CPU";
	} else if (notice->kind == NOTICE_FORK &&
		   dict_find(&watch->busy_parents, &notice->parent, size)) {
		watch->parallel = "ran processes side by side";
	} else if (notice->kind == NOTICE_FORK) {
		parent = dict_get(&watch->parents, &notice->pid, size, size);
		if (!parent || !dict_get(&watch->busy_parents, &notice->parent, size, 0))
			return -ENOMEM;
		*parent = notice->parent;
	} else if (notice->kind == NOTICE_EXIT && parent) {
		void *busy = dict_find(&watch->busy_parents, parent, size);

		if (busy)
			dict_remove(&watch->busy_parents, busy);
		dict_remove(&watch->parents, parent);
	}
	return 0;
}

static int look_for_lost_events(struct exec_watch *watch, const struct notice *notice)
{
	char *name;

	if (notice->kind == NOTICE_EXEC) {
		name = dict_get(&watch->unmapped, &notice->pid, sizeof(notice->pid),
				PROGRAM_NAME_SIZE);
		if (name)
			snprintf(name, PROGRAM_NAME_SIZE, "%s", notice->range.path);
		return name ? 0 : -ENOMEM;
	}
	name = dict_find(&watch->unmapped, &notice->pid, sizeof(notice->pid));
	if (!name)
		return 0;
	if (notice->kind == NOTICE_EXIT) {
		if (!dict_intern(&watch->lost, name))
			return -ENOMEM;
		watch->command_lost |= notice->pid == watch->band.family;
	}
	dict_remove(&watch->unmapped, name);
	return 0;
}

static int apply(void *context, const struct notice *notice)
{
	struct exec_watch *watch = context;
	int ret = look_for_lost_events(watch, notice);

	/* After a gap, an exit may be missing. */
	if (ret || watch->parallel || watch->band.overflows)
		return ret;
	return look_for_parallelism(watch, notice);
}

/* The directory of a process's tasks has two links, and one for each thread. */
static bool has_threads(int pid)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return proc_is_ours() && !stat(path, &status) && status.st_nlink > 3;
}

void exec_watch_read(struct exec_watch *watch)
{
	struct epoll_event ready;

	if (!watch->open)
		return;
	while (epoll_wait(watch->band.epoll_fd, &ready, 1, 0) > 0)
		continue;
	watch->missed_some |= side_band_read(&watch->band, apply, watch) || watch->band.overflows;
	if (watch->band.threads || (watch->blind && has_threads(watch->band.family)))
		watch->parallel = "started threads";
}
