// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/find.h"

#include <sys/stat.h>

#include "collect/cgroup/labels.h"

struct cgroup_search {
	const char *spec;
	bool (*matches)(const char *name, const char *spec);
	char first[PATH_MAX];
	char second[PATH_MAX];
};

/* `relative` starts at the mount point. */
static bool look_up(const struct cgroup_mount *mount, const char *relative,
		    struct cgroup_found *found)
{
	char wanted[2 * PATH_MAX], real[PATH_MAX];
	struct stat status;
	const char *inside;

	if (!relative)
		return false;
	snprintf(wanted, sizeof(wanted), "%s/%s", mount->directory, relative);
	inside = realpath(wanted, real) ? path_below(real, mount->directory) : NULL;
	if (!inside || stat(real, &status) || !S_ISDIR(status.st_mode))
		return false;

	*found = (struct cgroup_found){ .id = status.st_ino };
	if (snprintf(found->path, sizeof(found->path), "%s%s",
		     *inside && streq(mount->top, "/") ? "" : mount->top, inside) >= PATH_MAX)
		return false;
	snprintf(wanted, sizeof(wanted), "%s/..", real);
	if (*inside && stat(wanted, &status) == 0)
		found->parent_id = status.st_ino;
	return true;
}

static bool is_unit(const char *name, const char *spec)
{
	const char *suffix = after_prefix(name, spec);

	if (!suffix)
		return false;
	if (!*suffix)
		return strchr(spec, '.');
	return streq(suffix, ".service") || streq(suffix, ".scope") || streq(suffix, ".slice");
}

static bool is_container(const char *name, const char *spec)
{
	/* The runtime's monitor has the container's id in its name, but is not the container. */
	return !strstr(name, "conmon") && has_container_id(name, spec);
}

static int consider(uint64_t id UNUSED, const char *path, void *context)
{
	struct cgroup_search *search = context;

	if (!search->matches(strrchr(path, '/') + 1, search->spec))
		return 0;
	if (!search->first[0])
		snprintf(search->first, sizeof(search->first), "%s", path);
	else if (!path_below(path, search->first))
		snprintf(search->second, sizeof(search->second), "%s", path);
	return 0;
}

int cgroup_find(const struct cgroup_mount *mount, const char *spec, struct cgroup_found *found,
		struct cacheblame_error *err)
{
	struct cgroup_search search = { .spec = spec, .matches = is_unit };
	char real[PATH_MAX];
	int ret;

	if (!spec[0])
		return with_remedy(err, fail_usage(err, "a cgroup's name is empty"),
				   "the root cgroup is /");
	if (!mount->directory[0])
		return with_remedy(
			err,
			fail(err, -ENOENT,
			     "cannot find the cgroup '%s': no cgroup hierarchy is mounted", spec),
			"mount -t cgroup2 cgroup2 /sys/fs/cgroup");
	if (look_up(mount, spec[0] == '/' ? path_below(spec, mount->top) : spec, found) ||
	    look_up(mount, path_below(spec, mount->directory), found) ||
	    (spec[0] == '/' && realpath(spec, real) &&
	     look_up(mount, path_below(real, mount->directory), found)))
		return 0;

	ret = cgroup_mount_walk(mount, consider, &search);
	if (!ret && !search.first[0]) {
		search.matches = is_container;
		ret = cgroup_mount_walk(mount, consider, &search);
	}
	if (ret)
		return fail_errno(err, ret, "cannot list the cgroups in %s", mount->directory);
	if (search.second[0])
		return with_remedy(err,
				   fail(err, -ENOTUNIQ, "'%s' matches both %s and %s", spec,
					search.first, search.second),
				   "give the cgroup's path, or more of the container's id");
	if (search.first[0] && look_up(mount, path_below(search.first, mount->top), found))
		return 0;
	return with_remedy(err,
			   fail(err, -ENOENT, "there is no cgroup, unit or container '%s' in %s",
				spec, mount->directory),
			   "try: cacheblame stat --by cgroup -d 1   (the cgroups in use)");
}
