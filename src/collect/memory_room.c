// SPDX-License-Identifier: BSD-2-Clause
#include "collect/memory_room.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "base/sysfile.h"
#include "collect/cgroup/mount.h"

#define KIB 1024
#define FILE_SIZE 16384
/* What cgroup v1 calls no limit is just short of 2^63. */
#define NO_LIMIT (UINT64_C(1) << 62)

static const struct cgroup_files {
	const char *limits[2];
	const char *usage;
	const char *cached[3]; /* lines of memory.stat */
} files_of_v2 = { { "memory.max", "memory.high" },
		  "memory.current",
		  { "active_file ", "inactive_file ", "slab_reclaimable " } },
  files_of_v1 = { { "memory.limit_in_bytes" },
		  "memory.usage_in_bytes",
		  { "total_active_file ", "total_inactive_file " } };

/* The number on the line that opens with `key`, or 0. */
static uint64_t number_at(const char *text, const char *key)
{
	for (const char *line = text; line; line = strchr(line, '\n')) {
		const char *rest = after_prefix(line += *line == '\n', key);

		if (rest)
			return strtoull(rest, NULL, 10);
	}
	return 0;
}

void memory_room_narrow(struct memory_room *room, const char *name, uint64_t limit, uint64_t used)
{
	if (limit >= NO_LIMIT || sub_or_zero(limit, used) >= room->bytes)
		return;
	room->bytes = sub_or_zero(limit, used);
	snprintf(room->limit, sizeof(room->limit), "%s, %" PRIu64 " MiB", name, limit / MIB);
}

static void narrow_by_rlimit(struct memory_room *room, const char *name, int resource,
			     uint64_t used)
{
	struct rlimit limit;

	if (!getrlimit(resource, &limit))
		memory_room_narrow(room, name, limit.rlim_cur, used);
}

/* Its line of /proc/self/cgroup has the id of the hierarchy, the controllers and the path. */
static int list_cgroups(struct memory_limits *limits, const struct cgroup_mount *mount, char *lines)
{
	for (char *line; (line = strsep(&lines, "\n"));) {
		const char *id = strsep(&line, ":"), *below;

		strsep(&line, ":");
		below = line && strtoul(id, NULL, 10) == mount->hierarchy_id
				? path_below(line, mount->top)
				: NULL;
		for (int length = below ? (int)strlen(below) : -1; length >= 0; length--) {
			char *directory;

			if (below[length] && below[length] != '/')
				continue;
			if (asprintf(&directory, "%s%s%.*s", limits->root ?: "", mount->directory,
				     length, below) < 0)
				return -ENOMEM;
			if (array_append(&limits->cgroups, directory)) {
				free(directory);
				return -ENOMEM;
			}
		}
	}
	return 0;
}

static int find_cgroups(struct memory_limits *limits, const char *root)
{
	CLEANUP(array_free) struct cgroup_mounts mounts = {};
	const struct cgroup_mount *chosen = NULL;
	char lines[FILE_SIZE];
	int ret = cgroup_mounts_list(root, &mounts, NULL)
			  ?: sysfile_read(lines, sizeof(lines), "%s/proc/self/cgroup", root);

	if (ret)
		return ret;
	/* v2 comes first, and lacks a controller that v1 has. */
	array_for_each(mount, &mounts.list) {
		if (!mount->controller || cgroup_mount_is_named(mount, "memory"))
			chosen = mount;
	}
	limits->is_v1 = chosen && chosen->controller;
	return chosen ? list_cgroups(limits, chosen, lines) : 0;
}

static void narrow_by_cgroup(struct memory_room *room, const char *directory,
			     const struct cgroup_files *files)
{
	uint64_t least = NO_LIMIT, cached = 0;
	char stat[FILE_SIZE];
	long number;

	for (size_t i = 0; i < ARRAY_SIZE(files->limits) && files->limits[i]; i++) {
		if (!sysfile_read_long(&number, "%s/%s", directory, files->limits[i]))
			least = MIN(least, (uint64_t)number);
	}
	if (least == NO_LIMIT || sysfile_read_long(&number, "%s/%s", directory, files->usage))
		return;
	sysfile_read(stat, sizeof(stat), "%s/memory.stat", directory);
	for (size_t i = 0; i < ARRAY_SIZE(files->cached) && files->cached[i]; i++)
		cached += number_at(stat, files->cached[i]);
	memory_room_narrow(room, "the cgroup's memory", least, sub_or_zero(number, cached));
}

struct memory_room memory_room_read(struct memory_limits *limits, uint64_t *resident)
{
	struct memory_room room = { .bytes = UINT64_MAX };
	const char *root = limits->root ?: "";
	char text[FILE_SIZE];
	uint64_t total;

	sysfile_read(text, sizeof(text), "%s/proc/self/status", root);
	*resident = KIB * number_at(text, "VmRSS:");
	narrow_by_rlimit(&room, "ulimit -v", RLIMIT_AS, KIB * number_at(text, "VmSize:"));
	narrow_by_rlimit(&room, "ulimit -d", RLIMIT_DATA, KIB * number_at(text, "VmData:"));

	if (!limits->has_cgroups)
		limits->has_cgroups = find_cgroups(limits, root) != -ENOMEM;
	array_for_each(directory, &limits->cgroups)
		narrow_by_cgroup(&room, *directory, limits->is_v1 ? &files_of_v1 : &files_of_v2);

	sysfile_read(text, sizeof(text), "%s/proc/meminfo", root);
	total = KIB * number_at(text, "MemTotal:");
	if (total)
		memory_room_narrow(&room, "the machine's memory", total,
				   sub_or_zero(total, KIB * number_at(text, "MemAvailable:")));
	return room;
}

void memory_limits_free(struct memory_limits *limits)
{
	array_for_each(directory, &limits->cgroups)
		free(*directory);
	array_free(&limits->cgroups);
}
