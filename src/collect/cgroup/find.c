// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/find.h"

#include <sys/stat.h>

#include "base/sysfile.h"
#include "base/text.h"
#include "collect/cgroup/namer.h"
#include "collect/cgroup/title.h"

struct cgroup_search {
	const char *spec;
	const struct cgroup_mount *mount;
	struct namer namer;
	struct suggestion nearest;
	char in_a_pod[CGROUP_TITLE_SIZE]; /* a pod's container whose own name is `spec` */
	bool (*matches)(struct cgroup_search *search, const char *path);
	char first[PATH_MAX];
	char second[PATH_MAX];
	bool by_short_id;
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

static bool is_unit(struct cgroup_search *search, const char *path)
{
	const char *suffix = after_prefix(strrchr(path, '/') + 1, search->spec);

	if (!suffix)
		return false;
	if (!*suffix)
		return strchr(search->spec, '.');
	return streq(suffix, ".service") || streq(suffix, ".scope") || streq(suffix, ".slice");
}

static bool is_called(struct cgroup_search *search, const char *path)
{
	struct cgroup_labels labels;
	char title[CGROUP_TITLE_SIZE];

	if (!cgroup_labels_parse(path, &search->namer.known, &labels))
		return false;
	if (*labels.at[LABEL_POD] || *labels.at[LABEL_CONTAINER])
		suggestion_consider(&search->nearest,
				    cgroup_selector(path, &search->namer.known, title));
	if (*labels.at[LABEL_POD_UID] && streq(labels.at[LABEL_CONTAINER], search->spec))
		cgroup_title(path, &search->namer.known, search->in_a_pod);
	return cgroup_is_called(&labels, search->spec, streq);
}

/* A pod or a container that was started again may have left an empty cgroup of the same name. */
static bool is_called_and_runs(struct cgroup_search *search, const char *path)
{
	char events[256];

	return is_called(search, path) &&
	       sysfile_read(events, sizeof(events), "%s%s/cgroup.events", search->mount->directory,
			    path_below(path, search->mount->top)) == 0 &&
	       strstr(events, "populated 1");
}

static bool is_container(struct cgroup_search *search, const char *path)
{
	const char *name = strrchr(path, '/') + 1;

	/* The runtime's monitor has the container's id in its name, but is not the container. */
	if (*search->in_a_pod || strstr(name, "conmon") || !has_container_id(name, search->spec))
		return false;
	search->by_short_id = strlen(search->spec) < SHORTEST_SURE_ID;
	return true;
}

static bool is_pod(struct cgroup_search *search, const char *path)
{
	struct cgroup_labels labels;

	return cgroup_labels_parse(path, NULL, &labels) &&
	       cgroup_has_pod_uid(&labels, search->spec);
}

static int consider(uint64_t id UNUSED, const char *path, void *context)
{
	struct cgroup_search *search = context;

	if (!search->matches(search, path))
		return 0;
	if (!search->first[0])
		snprintf(search->first, sizeof(search->first), "%s", path);
	else if (!path_below(path, search->first))
		snprintf(search->second, sizeof(search->second), "%s", path);
	return 0;
}

/* Does nothing once an earlier way has found something. */
static int search_by(struct cgroup_search *search,
		     bool (*matches)(struct cgroup_search *, const char *))
{
	search->matches = matches;
	return search->first[0] ? 0 : cgroup_mount_walk(search->mount, consider, search);
}

static int search_by_name(struct cgroup_search *search)
{
	if (search->first[0])
		return 0;
	return namer_look_at_all(&search->namer, search->mount)
		       ?: search_by(search, is_called_and_runs) ?: search_by(search, is_called);
}

static int fail_ambiguous(const struct cgroup_search *search, struct cacheblame_error *err)
{
	char texts[2][CGROUP_TITLE_SIZE];
	const char *first = cgroup_selector(search->first, &search->namer.known, texts[0]);
	const char *second = cgroup_selector(search->second, &search->namer.known, texts[1]);

	if (!streq(first, second) && *first != '/' && *second != '/')
		return with_remedy(err,
				   fail(err, -ENOTUNIQ, "'%s' matches both %s and %s", search->spec,
					first, second),
				   "give one of those");
	return with_remedy(err,
			   fail(err, -ENOTUNIQ, "'%s' matches both %s and %s", search->spec,
				search->first, search->second),
			   "give the cgroup's path, or more of the container's id");
}

static int fail_missing(const struct cgroup_search *search, struct cacheblame_error *err)
{
	int ret = fail(err, -ENOENT, "there is no cgroup, unit or container '%s' in %s",
		       search->spec, search->mount->directory);

	if (*search->in_a_pod)
		return with_remedy(err, ret, "a pod's container takes the pod's name too, as in %s",
				   search->in_a_pod);
	if (*search->nearest.best)
		return with_remedy(err, ret, "did you mean %s?", search->nearest.best);
	if (namer_lacks_logs(&search->namer) && *search->spec != '/' && strchr(search->spec, '/'))
		return with_remedy(
			err, ret,
			"the names of pods come from %s/pods, which cannot be listed (%s); give the folder that holds it as `pod_logs`",
			cgroup_mount_pod_logs(search->mount),
			strerror(-search->namer.logs.failure));
	return with_remedy(err, ret,
			   "try: cacheblame stat --by cgroup -d 1   (the cgroups in use)");
}

static void search_free(struct cgroup_search *search)
{
	namer_free(&search->namer);
}

int cgroup_find_with(const struct cgroup_mount *mount, const struct aliases *known,
		     const char *spec, struct cgroup_found *found, struct cacheblame_error *err)
{
	CLEANUP(search_free)
	struct cgroup_search search = { .spec = spec, .mount = mount, .nearest.typed = spec };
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

	if (known && aliases_merge(&search.namer.known, known))
		return fail_no_memory(err);
	ret = search_by(&search, is_unit) ?: search_by_name(&search) ?:
	      search_by(&search, is_container) ?: search_by(&search, is_pod);
	if (ret)
		return fail_errno(err, ret, "cannot list the cgroups in %s", mount->directory);
	if (search.second[0])
		return fail_ambiguous(&search, err);
	if (!search.first[0] || !look_up(mount, path_below(search.first, mount->top), found))
		return fail_missing(&search, err);
	found->by_short_id = search.by_short_id;
	return 0;
}

int cgroup_find(const struct cgroup_mount *mount, const char *spec, struct cgroup_found *found,
		struct cacheblame_error *err)
{
	return cgroup_find_with(mount, NULL, spec, found, err);
}
