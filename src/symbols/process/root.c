// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/process/root.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "symbols/process/proc.h"

#define RENAME_RETRIES 8

/* Each mount namespace has mount ids of its own. */
struct root_identity {
	uint64_t mount;
	uint64_t inode;
};

static struct root *add_root(struct roots *roots, int fd)
{
	CLEANUP(closep) int owned = fd;
	struct root_identity identity;
	struct statx status;
	struct root *root;

	if (fd < 0 ||
	    statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID, &status))
		return NULL;
	identity = (struct root_identity){ status.stx_mnt_id, status.stx_ino };
	root = dict_find(&roots->by_identity, &identity);
	if (root || dict_len(&roots->by_identity) >= roots->limit)
		return root;
	root = dict_get(&roots->by_identity, &identity);
	if (root)
		*root = (struct root){ .fd = take_fd(&owned), .namespace_fd = -1, .set = roots };
	return root;
}

int roots_init(struct roots *roots, size_t limit)
{
	roots->limit = limit;
	roots->own = root_hold(add_root(roots, open("/", O_PATH | O_CLOEXEC)));
	return roots->own ? 0 : -errno;
}

void roots_free(struct roots *roots)
{
	root_release(take(roots->own));
}

struct root *roots_enter(struct roots *roots, int tid)
{
	struct root *root = add_root(roots, proc_open(tid, O_PATH, "root"));

	if (root && root != roots->own && root->namespace_fd < 0)
		root->namespace_fd = proc_open(tid, O_RDONLY, "ns/mnt");
	return root_enter(root);
}

struct root *root_hold(struct root *root)
{
	if (root)
		root->holders++;
	return root;
}

void root_release(struct root *root)
{
	if (!root || --root->holders)
		return;
	close(root->fd);
	dict_remove(&root->set->by_identity, root);
}

struct root *root_enter(struct root *root)
{
	if (root)
		root->residents++;
	return root_hold(root);
}

void root_leave(struct root *root)
{
	if (root && !--root->residents)
		closep(&root->namespace_fd);
	root_release(root);
}

int root_locate(const struct root *root, const char *path, enum links links)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | (links == REFUSE_LAST_LINK ? O_NOFOLLOW : 0),
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	int tries = RENAME_RETRIES;
	long fd;

	/* The kernel gives up on ".." if anything was renamed meanwhile. */
	do
		fd = syscall(SYS_openat2, root->fd, path, &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN && tries--);
	/* A seccomp filter may not know openat2(). Our own root needs no confining. */
	if (fd < 0 && (errno == ENOSYS || errno == EPERM) && root == root->set->own)
		fd = openat(root->fd, path, (int)how.flags);
	return fd < 0 ? -errno : (int)fd;
}

int open_regular(int path_fd)
{
	CLEANUP(closep) int owned = path_fd;
	struct stat status;
	char path[32];
	int fd;

	if (owned < 0)
		return owned;
	if (fstat(owned, &status) || !S_ISREG(status.st_mode))
		return -EBADFD;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", owned);
	/* O_NONBLOCK, since the file's owner may hold a lease on it. */
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}
