// SPDX-License-Identifier: BSD-2-Clause
#include "serve/profiles/directory.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/output_file.h"
#include "output/must.h"
#include "pprof/folder.h"

static int open_profile(struct output_file *file, const char *directory, uint64_t wall_ns,
			struct cacheblame_error *err)
{
	char name[STORED_NAME_SIZE];
	CLEANUP(freep)
	char *path = must_format("%s/%s", directory, stored_profile_name(wall_ns, name));

	return output_file_open(file, path, &(struct output_file_opts){ .mode = 0600 }, err);
}

int directory_prepare(const char *path, struct cacheblame_error *err)
{
	CLEANUP(output_file_close) struct output_file trial = {};
	int ret;

	if (mkdir(path, 0700) && errno != EEXIST)
		return fail_errno(err, -errno, "cannot make the directory %s", path);
	if (access(path, R_OK | W_OK | X_OK))
		return with_remedy(
			err, fail_errno(err, -errno, "cannot keep profiles in %s", path),
			"the server gives up root's right to write anywhere, so the directory must be its user's");
	ret = open_profile(&trial, path, clock_ns(CLOCK_REALTIME), err);
	/* A full disk passes, and is no reason not to count. */
	return ret == -ENOSPC || ret == -EDQUOT ? 0 : ret;
}

static bool is_link(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

int directory_trim(const char *path, struct directory_limits limits, uint64_t wall_ns,
		   struct cacheblame_error *err)
{
	CLEANUP(profile_files_free) struct profile_files files = {};
	uint64_t oldest_ns = limits.age_ns ? sub_or_zero(wall_ns, limits.age_ns) : 0, used = 0;
	int ret = profile_files_add_folder(&files, path, err);

	for (size_t i = files.list.len; !ret && i--;) {
		const struct profile_file *file = &files.list.at[i];

		if (!file->stored_ns || is_link(file->path))
			continue;
		used += file->size;
		if ((used > limits.bytes || file->stored_ns < oldest_ns) && unlink(file->path) &&
		    errno != ENOENT)
			ret = fail_errno(err, -errno, "cannot remove %s", file->path);
	}
	return ret;
}

int directory_store(const char *path, struct directory_limits limits, uint64_t wall_ns,
		    const void *bytes, size_t size, struct cacheblame_error *err)
{
	CLEANUP(output_file_close) struct output_file file = {};
	int ret;

	if (size > limits.bytes)
		return with_remedy(err,
				   fail(err, -EFBIG,
					"a profile of %zu bytes is more than %s may hold", size,
					path),
				   "raise --profile-dir-size, or lower --profile-duration");
	limits.bytes -= size;
	ret = directory_trim(path, limits, wall_ns, err) ?: open_profile(&file, path, wall_ns, err);
	if (ret)
		return ret;
	fwrite(bytes, 1, size, file.stream);
	return output_file_commit(&file, err);
}
