// SPDX-License-Identifier: BSD-2-Clause
#include "app/caller.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>

#include "app/account.h"
#include "base/output_file.h"
#include "output/must.h"

int as_caller_begin(struct as_caller *as, struct cacheblame_error *err)
{
	int count = getgroups(0, NULL);
	struct account caller;

	*as = (struct as_caller){ .gid = getegid() };
	if (!account_of_sudo_user(&caller))
		return 0;
	as->groups = must(calloc(count + 1, sizeof(gid_t)));
	as->nr_groups = getgroups(count, as->groups);
	as->changed = true;
	if ((*caller.name ? initgroups(caller.name, caller.gid) : setgroups(0, NULL)) ||
	    setegid(caller.gid) || seteuid(caller.uid))
		return fail_errno(err, -errno, "cannot act as user %u", caller.uid);
	return 0;
}

void as_caller_end(struct as_caller *as)
{
	/* Going on as half of each would launch the next command with the wrong rights. */
	if (as->changed && (seteuid(0) || setegid(as->gid)))
		abort();
	if (as->changed)
		setgroups(as->nr_groups, as->groups);
	free(as->groups);
	*as = (struct as_caller){};
}

const char *caller_home(void)
{
	static struct account caller;
	const char *home = account_of_sudo_user(&caller) ? caller.home : getenv("HOME");

	return home && *home == '/' ? home : NULL;
}

int caller_open(const char *path, FILE **file)
{
	CLEANUP(as_caller_end) struct as_caller as = {};
	CLEANUP(closep) int place = -1;
	int result = as_caller_begin(&as, NULL);
	char reopened[32];
	struct stat status;

	if (result)
		return result;
	/* Merely opening a device can act on it. */
	place = open(path, O_PATH | O_CLOEXEC);
	if (place < 0 || fstat(place, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? -EISDIR : -EINVAL;
	/* What procfs and sysfs hold has no size, and reading it may block or consume it. */
	snprintf(reopened, sizeof(reopened), "/proc/self/fd/%d", place);
	*file = fopen(status.st_size ? reopened : "/dev/null", "re");
	return *file ? 0 : -errno;
}

int caller_write(const char *path, const void *bytes, size_t size, struct cacheblame_error *err)
{
	CLEANUP(as_caller_end) struct as_caller as = {};
	CLEANUP(output_file_close) struct output_file file = {};
	int result = as_caller_begin(&as, err)
			     ?: output_file_open(&file, path,
						 &(struct output_file_opts){ .mode = 0600 }, err);

	if (result)
		return result;
	if (!bytes)
		return 0;
	fwrite(bytes, 1, size, file.stream);
	return output_file_commit(&file, err);
}
