// SPDX-License-Identifier: BSD-2-Clause
#include "simulate/watch.h"

#include <sys/inotify.h>

#include "base/clock.h"

#define TAKEN "taken."

int dump_watch_open(struct dump_watch *watch, const struct valgrind *valgrind,
		    struct cacheblame_error *err)
{
	*watch = (struct dump_watch){ valgrind, .fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC) };
	if (watch->fd < 0 ||
	    inotify_add_watch(watch->fd, valgrind->path, IN_OPEN | IN_CLOSE_WRITE) < 0)
		return with_remedy(err, fail_errno(err, -errno, "cannot watch %s", valgrind->path),
				   "see the limits in /proc/sys/fs/inotify");
	return 0;
}

void dump_watch_close(struct dump_watch *watch)
{
	if (watch->valgrind)
		closep(&watch->fd);
	dict_free(&watch->processes);
	dict_free(&watch->by_pid);
	array_free(&watch->dumps);
}

static int note_start(struct dump_watch *watch, int pid)
{
	struct simulated_process **known = dict_get(&watch->by_pid, &pid), *process;
	uint64_t number = dict_len(&watch->processes);

	if (!known)
		return -ENOMEM;
	if (!*known || (*known)->exited)
		*known = dict_get(&watch->processes, &number);
	process = *known;
	if (!process)
		return -ENOMEM;
	process->pid = pid;
	process->program_ns = now_ns();
	process->has_dump = process->has_tried_file = false;
	if (!process->starts++)
		process->start_ns = process->program_ns;
	return 0;
}

/* `name` is "counts.PID" for a process's last dump, and "counts.PID.N" for the others. */
static int take_dump(struct dump_watch *watch, const char *name)
{
	int directory = dirfd(watch->valgrind->directory);
	char *part, taken[32];
	int pid = (int)strtol(after_prefix(name, VALGRIND_COUNTS), &part, 10);
	struct simulated_process **known = dict_find(&watch->by_pid, &pid),
				 *process = known ? *known : NULL;
	struct taken_dump *dump;

	/* Callgrind first makes the last one's file empty, to see that it can. */
	if (process && !*part && !process->has_tried_file) {
		process->has_tried_file = true;
		return 0;
	}
	snprintf(taken, sizeof(taken), TAKEN "%zu", watch->dumps.len);
	if (!process || renameat(directory, name, directory, taken)) {
		watch->lost_some = true;
		return 0;
	}
	dump = array_push(&watch->dumps);
	if (!dump)
		return -ENOMEM;
	*dump = (struct taken_dump){
		.process = process,
		.program_ns = process->program_ns,
		.follows_fork = process != dict_first(&watch->processes) && process->starts == 1 &&
				!process->has_dump,
	};
	process->has_dump = true;
	process->exited |= !*part;
	return 0;
}

static int take_event(struct dump_watch *watch, const struct inotify_event *event)
{
	const char *name = event->len ? event->name : "";

	watch->lost_some |= !!(event->mask & IN_Q_OVERFLOW);
	if (event->mask & IN_OPEN && after_prefix(name, VALGRIND_LOG))
		return note_start(watch, (int)strtol(after_prefix(name, VALGRIND_LOG), NULL, 10));
	if (event->mask & IN_CLOSE_WRITE && after_prefix(name, VALGRIND_COUNTS))
		return take_dump(watch, name);
	return 0;
}

int dump_watch_update(struct dump_watch *watch)
{
	_Alignas(struct inotify_event) char events[4096];
	ssize_t size;
	int ret = 0;

	while (!ret && (size = read(watch->fd, events, sizeof(events))) > 0) {
		for (char *at = events; !ret && at < events + size;) {
			const struct inotify_event *event = (const void *)at;

			ret = take_event(watch, event);
			at += sizeof(*event) + event->len;
		}
	}
	return ret;
}

static FILE *open_numbered(const struct dump_watch *watch, const char *kind, size_t number)
{
	char suffix[24];

	snprintf(suffix, sizeof(suffix), "%zu", number);
	return valgrind_file(watch->valgrind, kind, suffix);
}

FILE *dump_watch_file(const struct dump_watch *watch, const struct taken_dump *dump)
{
	return open_numbered(watch, TAKEN, dump - watch->dumps.at);
}

FILE *dump_watch_log(const struct dump_watch *watch, int pid)
{
	return open_numbered(watch, VALGRIND_LOG, pid);
}
