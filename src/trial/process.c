// SPDX-License-Identifier: BSD-2-Clause
#include "trial/process.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/sysfile.h"

#define PF_KTHREAD 0x00200000

/* As proc(5) numbers them. */
enum stat_field {
	STAT_PARENT = 4,
	STAT_GROUP = 5,
	STAT_TERMINAL_GROUP = 8,
	STAT_FLAGS = 9,
	STAT_CHILD_USER = 16,
	STAT_CHILD_SYSTEM = 17,
	STAT_THREADS = 20,
	STAT_START = 22,
};

bool process_read(pid_t pid, struct process_stat *process)
{
	long long fields[STAT_START + 1] = {};
	char text[2048], *name, *at;
	bool dead;

	if (sysfile_read(text, sizeof(text), "/proc/%d/stat", pid))
		return false;
	name = strchr(text, '(');
	at = strrchr(text, ')');
	if (!name || !at || strlen(at) < 3)
		return false;
	snprintf(process->comm, sizeof(process->comm), "%.*s", (int)(at - name - 1), name + 1);
	dead = strchr("ZX", at[2]);
	at += 3;
	for (int i = STAT_PARENT; i <= STAT_START; i++)
		fields[i] = strtoll(at, &at, 10);
	process->parent = (pid_t)fields[STAT_PARENT];
	process->kernel_thread = fields[STAT_FLAGS] & PF_KTHREAD;
	process->in_foreground =
		fields[STAT_GROUP] && fields[STAT_GROUP] == fields[STAT_TERMINAL_GROUP];
	process->start_ticks = fields[STAT_START];
	process->reaped_ns = (fields[STAT_CHILD_USER] + fields[STAT_CHILD_SYSTEM]) *
			     (NS_PER_S / sysconf(_SC_CLK_TCK));
	/* A first thread that has exited is a zombie while the others run on. */
	return !dead || fields[STAT_THREADS] > 1;
}

bool process_is_self_or_ancestor(pid_t pid)
{
	struct process_stat process;

	for (pid_t at = getpid(); at != pid; at = process.parent) {
		if (!process_read(at, &process))
			return false;
	}
	return true;
}

void process_label(pid_t pid, char *text, size_t size)
{
	struct process_stat process;

	if (process_read(pid, &process))
		snprintf(text, size, "%s (pid %d)", process.comm, pid);
}

uint64_t process_status(pid_t tid, const char *key)
{
	char text[16384], line[64];
	const char *at;

	snprintf(line, sizeof(line), "\n%s:", key);
	if (sysfile_read(text, sizeof(text), "/proc/%d/status", tid) || !(at = strstr(text, line)))
		return 0;
	return strtoull(at + strlen(line), NULL, 10);
}

uint64_t process_cpu_ns(pid_t pid)
{
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) ? 0 : clock_ns(clock);
}

const struct cgroup_mount *hierarchy_named(const struct cgroup_mounts *mounts, const char *name)
{
	array_for_each(mount, &mounts->list) {
		if (cgroup_mount_is_named(mount, name))
			return mount;
	}
	return NULL;
}

bool cgroup_directory(const struct cgroup_mount *mount, const char *path,
		      char directory[static PATH_MAX])
{
	const char *below = path_below(path, mount->top);

	return below && snprintf(directory, PATH_MAX, "%s%s", mount->directory, below) < PATH_MAX;
}

bool process_cgroup(pid_t pid, const struct cgroup_mount *mount, char directory[static PATH_MAX])
{
	char text[16384], *rest = text, *line;

	if (!mount || sysfile_read(text, sizeof(text), "/proc/%d/cgroup", pid))
		return false;
	while ((line = strsep(&rest, "\n"))) {
		if (strtoul(strsep(&line, ":"), NULL, 10) == mount->hierarchy_id &&
		    strsep(&line, ":") && line)
			return cgroup_directory(mount, line, directory);
	}
	return false;
}

int file_write(const char *directory, const char *name, const char *text)
{
	CLEANUP(closep) int fd = -1;
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	return fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;
}
