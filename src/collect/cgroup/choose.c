// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/choose.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/append.h"
#include "collect/cgroup/find.h"

static int suggest_mounted(const struct cgroup_mounts *mounts, int failure,
			   struct cacheblame_error *err)
{
	char names[256] = "";

	array_for_each(mount, &mounts->list)
		append(names, sizeof(names), "%s%s", *names ? ", " : "", cgroup_mount_name(mount));
	if (!*names)
		return with_remedy(err, failure, "mount -t cgroup2 cgroup2 /sys/fs/cgroup");
	return with_remedy(err, failure, "here `cgroup_hierarchy` takes %s", names);
}

static bool has_children(const struct cgroup_mount *mount)
{
	struct stat status;

	return stat(mount->directory, &status) == 0 && status.st_nlink > 2;
}

/* "v1" fits several, of which one that is in use goes first. */
static int by_name(const struct cgroup_mounts *mounts, const char *name,
		   const struct cgroup_mount **chosen, struct cacheblame_error *err)
{
	if (!is_hierarchy_name(name))
		return suggest_mounted(
			mounts, fail_usage(err, "'%s' is not v2, v1 or a controller of v1", name),
			err);
	array_for_each(mount, &mounts->list) {
		if (cgroup_mount_is_named(mount, name) &&
		    (!*chosen || (!has_children(*chosen) && has_children(mount))))
			*chosen = mount;
	}
	if (*chosen)
		return 0;
	return suggest_mounted(
		mounts, fail(err, -ENOENT, "the cgroup hierarchy '%s' is not mounted", name), err);
}

/* Leaves `*holder` NULL for a path from a hierarchy's root, a unit or a container. */
static int by_path(const struct cgroup_mounts *mounts, const char *spec,
		   const struct cgroup_mount **holder, struct cacheblame_error *err)
{
	struct statfs filesystem;
	char real[PATH_MAX];

	*holder = NULL;
	if (spec[0] != '/')
		return 0;
	if (!realpath(spec, real))
		snprintf(real, sizeof(real), "%s", spec);
	array_for_each(mount, &mounts->list) {
		if (path_below(real, mount->directory) &&
		    (!*holder || strlen(mount->directory) > strlen((*holder)->directory)))
			*holder = mount;
	}
	if (*holder || statfs(real, &filesystem) || filesystem.f_type != CGROUP_SUPER_MAGIC)
		return 0;
	/* The programs reach a task's v1 cgroup through a controller. */
	return suggest_mounted(
		mounts,
		fail(err, -EOPNOTSUPP,
		     "cannot account tasks by %s: its v1 hierarchy has no controller, or this is a second mount of it",
		     spec),
		err);
}

static int by_paths(const struct cgroup_mounts *mounts, const struct cacheblame_session_opts *opts,
		    const struct cgroup_mount **chosen, struct cacheblame_error *err)
{
	const char *name = opts->cgroup_hierarchy, *first = NULL;

	for (size_t i = 0; i < opts->nr_cgroups; i++) {
		const struct cgroup_mount *holder;
		const char *spec = opts->cgroups[i];
		int ret = by_path(mounts, spec, &holder, err);

		if (ret)
			return ret;
		if (!holder)
			continue;
		if (name && !cgroup_mount_is_named(holder, name))
			return with_remedy(
				err, fail_usage(err, "%s is not in the hierarchy '%s'", spec, name),
				"leave out `cgroup_hierarchy`, since the path names one");
		if (first && holder != *chosen)
			return with_remedy(err,
					   fail_usage(err, "%s and %s are in different hierarchies",
						      first, spec),
					   "measure each hierarchy in a session of its own");
		first = spec;
		*chosen = holder;
	}
	return 0;
}

int cgroup_mount_choose(const char *root, const struct cacheblame_session_opts *opts,
			struct cgroup_mount *mount, struct cacheblame_error *err)
{
	CLEANUP(array_free) struct cgroup_mounts mounts = {};
	const char *name = opts ? opts->cgroup_hierarchy : NULL;
	const struct cgroup_mount *named = NULL, *holder = NULL, *chosen;
	int ret = cgroup_mounts_list(root, &mounts, err) ?:
		  (name ? by_name(&mounts, name, &named, err) : 0) ?:
		  (opts ? by_paths(&mounts, opts, &holder, err) : 0);

	*mount = (struct cgroup_mount){ .top = "/" };
	if (ret)
		return ret;
	chosen = holder ?: named;
	if (!chosen && mounts.list.len && cgroup_mount_is_usual(mounts.list.at))
		chosen = mounts.list.at;
	if (chosen)
		*mount = *chosen;
	mount->asked_for = holder || (name && !streq(name, "v1"));
	if (opts && opts->pod_logs &&
	    snprintf(mount->pod_logs, PATH_MAX, "%s", opts->pod_logs) >= PATH_MAX)
		return fail_usage(err, "`pod_logs` is longer than a path can be");
	return 0;
}

void cgroup_suggest_hierarchy(const char *root, const struct cgroup_mount *in_use, const char *spec,
			      struct cacheblame_error *err)
{
	CLEANUP(array_free) struct cgroup_mounts mounts = {};
	struct cgroup_found found;

	if (cgroup_mounts_list(root, &mounts, NULL))
		return;
	array_for_each(mount, &mounts.list) {
		memcpy(mount->pod_logs, in_use->pod_logs, sizeof(mount->pod_logs));
		if (!streq(mount->directory, in_use->directory) &&
		    cgroup_find(mount, spec, &found, NULL) == 0) {
			error_set_remedy(err, "try: `cgroup_hierarchy` %s   (%s has it)",
					 cgroup_mount_name(mount), mount->directory);
			return;
		}
	}
}
