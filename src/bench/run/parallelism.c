// SPDX-License-Identifier: BSD-2-Clause
#include "bench/run/parallelism.h"

#include <sys/stat.h>

#include "symbols/process/proc.h"

#define LOOK_EVERY_MS 5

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
static int observe(void *context, const struct notice *notice)
{
	struct parallelism *parallelism = context;
	int *parent = dict_find(&parallelism->parents, &notice->pid);

	/* After a gap, an exit may be missing. */
	if (parallelism->sign || parallelism->watch->band.overflows)
		return 0;
	if (notice->kind == NOTICE_MAP && is_thread_pool(notice->range.path)) {
		parallelism->sign = "loaded a library that starts a thread for each CPU";
	} else if (notice->kind == NOTICE_FORK &&
		   dict_find(&parallelism->busy_parents, &notice->parent)) {
		parallelism->sign = "ran processes side by side";
	} else if (notice->kind == NOTICE_FORK) {
		parent = dict_get(&parallelism->parents, &notice->pid);
		if (!parent || !dict_get(&parallelism->busy_parents, &notice->parent))
			return -ENOMEM;
		*parent = notice->parent;
	} else if (notice->kind == NOTICE_EXIT && parent) {
		struct set_member *busy = dict_find(&parallelism->busy_parents, parent);

		if (busy)
			dict_remove(&parallelism->busy_parents, busy);
		dict_remove(&parallelism->parents, parent);
	}
	return 0;
}

void parallelism_watch(struct parallelism *parallelism, struct exec_watch *watch)
{
	*parallelism = (struct parallelism){ .watch = watch };
	watch->observe = observe;
	watch->context = parallelism;
}

int parallelism_timeout_ms(const struct parallelism *parallelism)
{
	return parallelism->watch && parallelism->watch->no_records && !parallelism->sign
		       ? LOOK_EVERY_MS
		       : -1;
}

/* The directory of a process's tasks has two links, and one for each thread. */
static bool has_threads(int pid)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return proc_is_ours() && !stat(path, &status) && status.st_nlink > 3;
}

void parallelism_look(struct parallelism *parallelism)
{
	const struct exec_watch *watch = parallelism->watch;

	if (watch &&
	    (watch->band.threads || (watch->no_records && has_threads(watch->band.family))))
		parallelism->sign = "started threads";
}

void parallelism_free(struct parallelism *parallelism)
{
	dict_free(&parallelism->parents);
	dict_free(&parallelism->busy_parents);
}
