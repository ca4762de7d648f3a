// SPDX-License-Identifier: BSD-2-Clause
#include "cli/doctor/holders.h"

#include "base/sysfile.h"

static bool has_perf_event(int pid)
{
	CLEANUP(closedirp) DIR *descriptors = NULL;
	char path[32], target[32];
	struct dirent *entry;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	descriptors = opendir(path);
	while (descriptors && (entry = readdir(descriptors))) {
		ssize_t length =
			readlinkat(dirfd(descriptors), entry->d_name, target, sizeof(target) - 1);

		target[MAX(length, 0)] = '\0';
		if (streq(target, "anon_inode:[perf_event]"))
			return true;
	}
	return false;
}

void name_event_holders(struct name_list *names)
{
	CLEANUP(closedirp) DIR *processes = opendir("/proc");
	struct dirent *entry;

	while (processes && (entry = readdir(processes))) {
		int pid = (int)strtol(entry->d_name, NULL, 10);
		char comm[32], name[64];

		if (pid <= 0 || pid == getpid() || !has_perf_event(pid))
			continue;
		sysfile_read(comm, sizeof(comm), "/proc/%d/comm", pid);
		snprintf(name, sizeof(name), "%s (pid %d)", comm, pid);
		name_list_add(names, name);
	}
}
