// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/process/mapped_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

#include "base/clock.h"

enum route {
	BY_PATH,    /* the inode may have been rewritten, or its number given to another file */
	BY_PROCESS, /* it is still mapped */
};

bool file_time_is_after(struct timespec stamp, uint64_t time_ns)
{
	uint64_t age_ns = now_ns() - time_ns;
	uint64_t then_ns = clock_ns(CLOCK_REALTIME) - age_ns;

	return stamp.tv_sec > 0 && (uint64_t)stamp.tv_sec * NS_PER_S + stamp.tv_nsec > then_ns;
}

static long file_system_of(int fd)
{
	struct statfs status;

	return fstatfs(fd, &status) ? 0 : status.f_type;
}

bool inodes_are_ambiguous(int fd)
{
	return file_system_of(fd) == BTRFS_SUPER_MAGIC;
}

/* On btrfs and overlayfs, stat() gives another device than the mapping does. */
static bool is_same_inode(int fd, const struct stat *status, const struct inode_id *id)
{
	if (status->st_ino == id->inode &&
	    (status->st_dev == id->device || inodes_are_ambiguous(fd)))
		return true;
	/* An overlay may keep the number of the layer in the high bits. */
	return (uint32_t)status->st_ino == (uint32_t)id->inode &&
	       file_system_of(fd) == OVERLAYFS_SUPER_MAGIC;
}

static bool is_other_generation(int fd, const struct inode_id *id)
{
	long type = file_system_of(fd), generation = 0;

	if (type != EXT4_SUPER_MAGIC && type != XFS_SUPER_MAGIC && type != BTRFS_SUPER_MAGIC)
		return false;
	return id->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
	       (uint32_t)generation != (uint32_t)id->generation;
}

static bool was_changed(const struct stat *status, uint64_t since_ns, enum route route)
{
	/* A time that is yet to come, as from a clock that was wrong, says nothing. */
	if (!file_time_is_after(status->st_ctim, since_ns) ||
	    file_time_is_after(status->st_ctim, now_ns() + NS_PER_S))
		return false;
	/* Renaming and deleting move ctime too, but mtime can be set to anything. */
	return route == BY_PATH || file_time_is_after(status->st_mtim, since_ns);
}

/* Nothing is opened for reading until it has proved to be the inode that was mapped. */
static int open_if_mapped(int path_fd, const struct backing *backing, enum route route)
{
	CLEANUP(closep) int fd = path_fd;
	struct stat status;

	if (fd < 0)
		return fd;
	if (fstat(fd, &status) || !is_same_inode(fd, &status, &backing->id) ||
	    was_changed(&status, backing->seen_ns, route))
		return -ENOENT;
	fd = open_regular(take_fd(&fd));
	if (fd >= 0 && is_other_generation(fd, &backing->id))
		return -ENOENT;
	return take_fd(&fd);
}

static int open_by_path(const struct root *root, const struct backing *backing)
{
	if (!root || backing->deleted)
		return -ENOENT;
	return open_if_mapped(root_locate(root, backing->path, FOLLOW_LINKS), backing, BY_PATH);
}

static int open_by_range(const struct file_search *search, uint64_t start, uint64_t end)
{
	char name[64];

	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, start, end);
	return open_if_mapped(proc_open(search->tid, O_PATH, name), search->span->backing,
			      BY_PROCESS);
}

struct range_search {
	const struct mapping_span *span;
	struct mapped_range found;
};

static int match_range(void *context, const struct mapped_range *range)
{
	struct range_search *search = context;

	search->found = *range;
	return range->start < search->span->end && search->span->start < range->end;
}

static int open_through_process(const struct file_search *search)
{
	struct range_search now = { .span = search->span };
	int fd = open_if_mapped(proc_open(search->tid, O_PATH, "exe"), search->span->backing,
				BY_PROCESS);

	if (fd < 0)
		fd = open_by_range(search, search->span->start, search->span->end);
	/* No notice tells that a part of a mapping was unmapped or became data. */
	if (fd == -ENOENT && search->effort == EFFORT_FULL &&
	    proc_for_each_mapping(search->tid, match_range, &now) > 0)
		fd = open_by_range(search, now.found.start, now.found.end);
	return fd;
}

int mapped_file_open(const struct file_search *search, struct root *own_root, struct root **root)
{
	int by_path = open_by_path(search->root, search->span->backing), fd = by_path;

	*root = search->root;
	if (fd < 0 && search->tid)
		fd = open_through_process(search);
	/* /proc shows the paths of a process in a chroot as we see them. */
	if (fd < 0 && search->root != own_root) {
		fd = open_by_path(own_root, search->span->backing);
		*root = search->root ? search->root : own_root;
	}
	return fd < 0 && (by_path == -EACCES || by_path == -EMFILE) ? by_path : fd;
}
