/* SPDX-License-Identifier: BSD-2-Clause */
/* What a trial reads about a process, and writes to its cgroups. */
#pragma once

#include "collect/cgroup/mount.h"

struct process_stat {
	char comm[64];
	pid_t parent;
	bool kernel_thread;
	bool in_foreground; /* of its terminal */
	uint64_t start_ticks;
	uint64_t reaped_ns; /* the CPU time of the children that it has waited for */
};

/* Returns false if it has exited, even if nobody has reaped it. */
bool process_read(pid_t pid, struct process_stat *process);
bool process_is_self_or_ancestor(pid_t pid);
/* Such as "redis-server (pid 117)". Leaves `text` alone if it has gone. */
void process_label(pid_t pid, char *text, size_t size);
/* The number after "KEY:" in /proc/TID/status, or 0. */
uint64_t process_status(pid_t tid, const char *key);
/* Of all its threads, past and present. 0 if it has gone. */
uint64_t process_cpu_ns(pid_t pid);

/* The hierarchy of a controller, or "v2"; NULL if it is not mounted. */
const struct cgroup_mount *hierarchy_named(const struct cgroup_mounts *mounts, const char *name);
/* Where the cgroup of a process is mounted. `mount` may be NULL. */
bool process_cgroup(pid_t pid, const struct cgroup_mount *mount, char directory[static PATH_MAX]);
bool cgroup_directory(const struct cgroup_mount *mount, const char *path,
		      char directory[static PATH_MAX]);
/* Returns 0 or -errno. */
int file_write(const char *directory, const char *name, const char *text);
