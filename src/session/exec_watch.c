// SPDX-License-Identifier: BSD-2-Clause
#include "session/exec_watch.h"

#include <sys/epoll.h>

/* The kernel cuts names to this. */
#define PROGRAM_NAME_SIZE 16

void exec_watch_open(struct exec_watch *watch, int pid)
{
	*watch = (struct exec_watch){ .open = true };
	watch->no_records = watch->missed_some = side_band_open(&watch->band, pid, false, NULL);
}

void exec_watch_close(struct exec_watch *watch)
{
	if (watch->open)
		side_band_close(&watch->band);
	dict_free(&watch->unmapped);
	dict_free(&watch->lost);
	*watch = (struct exec_watch){};
}

int exec_watch_fd(const struct exec_watch *watch)
{
	return watch->open ? watch->band.epoll_fd : -1;
}

static int apply(void *context, const struct notice *notice)
{
	struct exec_watch *watch = context;
	char *name;

	if (watch->observe && watch->observe(watch->context, notice))
		return -ENOMEM;
	if (notice->kind == NOTICE_EXEC) {
		name = dict_get_sized(&watch->unmapped, &notice->pid, PROGRAM_NAME_SIZE);
		if (name)
			snprintf(name, PROGRAM_NAME_SIZE, "%s", notice->range.path);
		return name ? 0 : -ENOMEM;
	}
	name = dict_find(&watch->unmapped, &notice->pid);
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

void exec_watch_read(struct exec_watch *watch)
{
	struct epoll_event ready;

	if (!watch->open)
		return;
	if (watch->band.mapped_in != getpid()) {
		watch->missed_some = true;
		return;
	}
	while (epoll_wait(watch->band.epoll_fd, &ready, 1, 0) > 0)
		continue;
	watch->missed_some |= side_band_read(&watch->band, apply, watch) || watch->band.overflows;
}
