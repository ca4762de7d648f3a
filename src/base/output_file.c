// SPDX-License-Identifier: BSD-2-Clause
#include "base/output_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/clock.h"

/* The kernel's own limit. */
#define SYMLINK_LIMIT 40

/* Moves to the last component of `path`, which is relative to the present directory. */
static int enter(struct output_file *file, char *path)
{
	char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;
	int directory;

	if (!*name)
		return slash ? -EISDIR : -ENOENT;
	if (snprintf(file->name, sizeof(file->name), "%s", name) > NAME_MAX)
		return -ENAMETOOLONG;
	if (slash)
		slash[1] = '\0';
	directory = openat(file->directory, slash ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0)
		return -errno;
	closep(&file->directory);
	file->directory = directory;
	return 0;
}

/* Finds the directory and the name at the end of any symbolic links. */
static int locate(struct output_file *file)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s", file->path) >= (int)sizeof(path))
		return -ENAMETOOLONG;
	for (int links = 0; links < SYMLINK_LIMIT; links++) {
		int result = enter(file, path);
		struct statfs system;
		ssize_t length;

		if (result)
			return result;
		length = readlinkat(file->directory, file->name, path, sizeof(path) - 1);
		if (length < 0)
			return 0;
		path[length] = '\0';
		/* /dev/fd/N stands for an open file, not for the name that it once had. */
		if (fstatfs(file->directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC) {
			file->in_place = true;
			return 0;
		}
	}
	return -ELOOP;
}

static int open_in_place(const struct output_file *file, const struct stat *target)
{
	struct stat own;
	int fd;

	/* Share the position of a redirected stream. A socket could not be opened again at all. */
	for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
		if (fstat(stream, &own) || own.st_dev != target->st_dev ||
		    own.st_ino != target->st_ino ||
		    (fcntl(stream, F_GETFL) & O_ACCMODE) == O_RDONLY)
			continue;
		fd = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		return fd < 0 ? -errno : fd;
	}
	fd = open(file->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/* Finds now what would make the final rename fail, or go against the file's protection. */
static int check_replaceable(const struct output_file *file, const struct stat *old)
{
	struct stat directory;
	struct statx details;
	uid_t user = geteuid();

	if (faccessat(file->directory, file->name, W_OK, AT_EACCESS) ||
	    fstat(file->directory, &directory))
		return -errno;
	if (directory.st_mode & S_ISVTX && user && user != old->st_uid && user != directory.st_uid)
		return -EPERM;
	if (statx(file->directory, file->name, 0, 0, &details) == 0 &&
	    details.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return -EBUSY;
	return 0;
}

static void name_temporary(struct output_file *file)
{
	snprintf(file->temporary, sizeof(file->temporary), ".cacheblame-%x-%08" PRIx32, gettid(),
		 (uint32_t)now_ns());
}

static int create(struct output_file *file, mode_t mode)
{
	int fd = -1;

	/* A file without a name can only be given one through procfs. */
	if (access("/proc/self/fd", X_OK) == 0)
		fd = openat(file->directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (fd >= 0)
		return fd;
	name_temporary(file);
	fd = openat(file->directory, file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
		    mode);
	if (fd >= 0)
		return fd;
	file->temporary[0] = '\0';
	return -errno;
}

/* A file system without owners, or a writer who may not give files away, still gets the result. */
static void try_chown(int fd, uid_t uid, gid_t gid)
{
	UNUSED int ignored = fchown(fd, uid, gid);
}

static int open_replacement(struct output_file *file, const struct stat *old,
			    const struct output_file_opts *opts)
{
	CLEANUP(closep) int fd = -1;
	int result = old ? check_replaceable(file, old) : 0;

	if (result)
		return result;
	fd = create(file, opts->mode);
	if (fd < 0)
		return fd;
	if (fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, 1) && (errno == ENOSPC || errno == EDQUOT))
		return -errno;
	if (old && opts->keep_access) {
		fchmod(fd, old->st_mode & ACCESSPERMS);
		try_chown(fd, old->st_uid, old->st_gid);
	} else if (opts->change_owner) {
		try_chown(fd, opts->uid, opts->gid);
	}
	return take_fd(&fd);
}

static int open_descriptor(struct output_file *file, const struct output_file_opts *opts)
{
	struct stat old;
	/* The kernel follows the links first, so that fs.protected_symlinks has its say. */
	bool exists = stat(file->path, &old) == 0;
	int result;

	if (!exists && errno != ENOENT)
		return -errno;
	result = locate(file);
	if (result)
		return result;
	file->in_place = exists && (file->in_place || !S_ISREG(old.st_mode));
	if (file->in_place)
		return open_in_place(file, &old);
	return open_replacement(file, exists ? &old : NULL, opts);
}

static int fail_to_write(struct output_file *file, int code, struct cacheblame_error *err)
{
	const char *remedy = "choose a file in a directory that you can write to";

	if (code == -ENOENT)
		remedy = "create the directory first, or choose another path";
	else if (code == -EISDIR)
		remedy = "name a file inside it";
	else if (code == -ENOSPC || code == -EDQUOT)
		remedy = "free some space, or choose a path on another file system";
	else if (code == -EBUSY)
		remedy = "a file that is a mount point cannot be replaced; mount its directory";
	code = with_remedy(err, fail_errno(err, code, "cannot write '%s'", file->path), "%s",
			   remedy);
	output_file_close(file);
	return code;
}

int output_file_open(struct output_file *file, const char *path,
		     const struct output_file_opts *opts, struct cacheblame_error *err)
{
	CLEANUP(closep) int fd = -1;

	*file = (struct output_file){ .path = strdup(path), .directory = AT_FDCWD };
	if (!file->path)
		return fail_no_memory(err);
	fd = open_descriptor(file, opts);
	if (fd < 0)
		return fail_to_write(file, fd, err);
	file->stream = fdopen(fd, "w");
	if (!file->stream)
		return fail_to_write(file, -errno, err);
	take_fd(&fd);
	return 0;
}

static int link_temporary(struct output_file *file)
{
	char self[32];

	snprintf(self, sizeof(self), "/proc/self/fd/%d", fileno(file->stream));
	name_temporary(file);
	if (linkat(AT_FDCWD, self, file->directory, file->temporary, AT_SYMLINK_FOLLOW) == 0)
		return 0;
	file->temporary[0] = '\0';
	return -errno;
}

static int publish(struct output_file *file)
{
	int result;

	/* After an earlier write that failed, errno is the only trace of its cause. */
	if (fflush(file->stream) || ferror(file->stream))
		return errno ? -errno : -EIO;
	if (file->in_place)
		return 0;
	if (fsync(fileno(file->stream)) && errno != EINVAL)
		return -errno;
	result = file->temporary[0] ? 0 : link_temporary(file);
	if (result)
		return result;
	if (renameat(file->directory, file->temporary, file->directory, file->name))
		return -errno;
	file->temporary[0] = '\0';
	return 0;
}

int output_file_commit(struct output_file *file, struct cacheblame_error *err)
{
	int result = publish(file);

	if (result)
		return fail_to_write(file, result, err);
	output_file_close(file);
	return 0;
}

void output_file_close(struct output_file *file)
{
	if (!file->path)
		return;
	if (file->stream)
		fclose(file->stream);
	if (file->temporary[0])
		unlinkat(file->directory, file->temporary, 0);
	closep(&file->directory);
	free(file->path);
	*file = (struct output_file){};
}
