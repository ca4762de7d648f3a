// SPDX-License-Identifier: BSD-2-Clause
#include "serve/profiles/directory.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/output_file.h"
#include "output/must.h"

#define TWO "[0-9][0-9]"
#define PATTERN "cacheblame-" TWO TWO TWO TWO "T" TWO TWO TWO "." TWO "[0-9]Z.pb.gz"

struct stored {
	char name[NAME_MAX + 1];
	uint64_t size;
};

static int open_profile(struct output_file *file, const char *directory, uint64_t wall_ns,
			struct cacheblame_error *err)
{
	time_t seconds = (time_t)(wall_ns / NS_PER_S);
	CLEANUP(freep) char *path = NULL;
	char stamp[32];
	struct tm utc;

	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%S", gmtime_r(&seconds, &utc));
	path = must_format("%s/cacheblame-%s.%03dZ.pb.gz", directory, stamp,
			   (int)(wall_ns % NS_PER_S / NS_PER_MS));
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

static int newest_first(const void *first, const void *second)
{
	const struct stored *a = first, *b = second;

	return strcmp(b->name, a->name);
}

static int trim(const char *path, uint64_t limit, struct cacheblame_error *err)
{
	CLEANUP(closedirp) DIR *directory = opendir(path);
	CLEANUP(array_free) ARRAY(struct stored) profiles = {};
	const struct dirent *entry;
	uint64_t used = 0;

	if (!directory)
		return fail_errno(err, -errno, "cannot list %s", path);
	while ((entry = readdir(directory))) {
		struct stored *stored;
		struct stat status;

		if (fnmatch(PATTERN, entry->d_name, 0) ||
		    fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode))
			continue;
		stored = must(array_push(&profiles));
		snprintf(stored->name, sizeof(stored->name), "%s", entry->d_name);
		stored->size = status.st_size;
	}

	array_sort(&profiles, newest_first);
	array_for_each(stored, &profiles) {
		used += stored->size;
		if (used > limit && unlinkat(dirfd(directory), stored->name, 0) && errno != ENOENT)
			return fail_errno(err, -errno, "cannot remove %s/%s", path, stored->name);
	}
	return 0;
}

int directory_store(const char *path, uint64_t limit, uint64_t wall_ns, const void *bytes,
		    size_t size, struct cacheblame_error *err)
{
	CLEANUP(output_file_close) struct output_file file = {};
	int ret;

	if (size > limit)
		return with_remedy(err,
				   fail(err, -EFBIG,
					"a profile of %zu bytes is more than %s may hold", size,
					path),
				   "raise --profile-dir-size, or lower --profile-duration");
	ret = trim(path, limit - size, err) ?: open_profile(&file, path, wall_ns, err);
	if (ret)
		return ret;
	fwrite(bytes, 1, size, file.stream);
	return output_file_commit(&file, err);
}
