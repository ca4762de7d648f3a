// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/mount.h"

#include <ctype.h>
#include <fts.h>
#include <sys/stat.h>

/* Best first. Container runtimes give each container a cgroup in the usual ones. */
static const char *const v1_controllers[] = {
	"perf_event", "cpuacct", "cpu",	    "memory",  "pids",	   "cpuset", "freezer",
	"blkio",      "devices", "hugetlb", "net_cls", "net_prio", "rdma",   "misc",
};

#define USUAL_CONTROLLERS 5

DEFINE_CLEANUP(FTS *, fts_close)

static bool list_has(const char *list, const char *word)
{
	for (const char *at = list; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
		const char *rest = after_prefix(at, word);

		if (rest && (*rest == ',' || *rest == '\0'))
			return true;
	}
	return false;
}

static uint32_t controllers_in(const char *list)
{
	uint32_t controllers = 0;

	for (size_t i = 0; i < ARRAY_SIZE(v1_controllers); i++)
		controllers |= (uint32_t)list_has(list, v1_controllers[i]) << i;
	return controllers;
}

/* 0 for v2, and otherwise the place of its best controller, from 1. */
static int rank_of(const struct cgroup_mount *mount)
{
	return ffs((int)mount->controllers);
}

static int compare_ranks(const void *a, const void *b)
{
	return COMPARE(rank_of(a), rank_of(b));
}

const char *cgroup_mount_pod_logs(const struct cgroup_mount *mount)
{
	return *mount->pod_logs ? mount->pod_logs : "/var/log";
}

const char *cgroup_mount_name(const struct cgroup_mount *mount)
{
	return mount->controller ?: "v2";
}

bool cgroup_mount_is_named(const struct cgroup_mount *mount, const char *name)
{
	if (!mount->controller)
		return streq(name, "v2");
	return streq(name, "v1") || mount->controllers & controllers_in(name);
}

bool is_hierarchy_name(const char *name)
{
	return streq(name, "v2") || streq(name, "v1") || controllers_in(name);
}

bool cgroup_mount_is_usual(const struct cgroup_mount *mount)
{
	return rank_of(mount) <= USUAL_CONTROLLERS;
}

const char *path_below(const char *path, const char *directory)
{
	const char *rest = after_prefix(path, streq(directory, "/") ? "" : directory);

	return rest && (*rest == '/' || *rest == '\0') ? rest : NULL;
}

/* mountinfo writes white space and backslashes as three octal digits. */
static void unescape(char *to, const char *from)
{
	for (size_t used = 0; *from && used < PATH_MAX - 1; used++) {
		if (from[0] == '\\' && isdigit(from[1]) && isdigit(from[2]) && isdigit(from[3])) {
			*to++ = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 |
				       (from[3] - '0'));
			from += 4;
		} else {
			*to++ = *from++;
		}
	}
	*to = '\0';
}

static struct cgroup_mount *mount_of(struct cgroup_mounts *mounts, uint32_t controllers)
{
	array_for_each(mount, &mounts->list) {
		if (mount->controllers == controllers)
			return mount;
	}
	return array_push(&mounts->list);
}

static int consider_mount(char *line, struct cgroup_mounts *mounts)
{
	char *after_dash = strstr(line, " - ");
	const char *top, *directory, *type, *options;
	struct cgroup_mount *mount;
	uint32_t controllers;

	if (!after_dash)
		return 0;
	after_dash += strlen(" - ");
	type = strsep(&after_dash, " ");
	strsep(&after_dash, " ");
	options = strsep(&after_dash, "\n");
	for (int skipped = 0; skipped < 3; skipped++)
		strsep(&line, " ");
	top = strsep(&line, " ");
	directory = strsep(&line, " ");
	if (!options || !directory)
		return 0;

	/* A mount from outside our cgroup namespace starts above the namespace's root. */
	if (after_prefix(top, "/.."))
		top = "/";
	controllers = streq(type, "cgroup") ? controllers_in(options) : 0;
	if (!controllers && !streq(type, "cgroup2"))
		return 0;
	mount = mount_of(mounts, controllers);
	if (!mount)
		return -ENOMEM;
	/* Of several mounts of one hierarchy, the widest serves. */
	if (mount->directory[0] && strlen(top) > strlen(mount->top))
		return 0;
	unescape(mount->directory, directory);
	unescape(mount->top, top);
	mount->controllers = controllers;
	mount->controller = controllers ? v1_controllers[rank_of(mount) - 1] : NULL;
	return 0;
}

static int open_self(const char *root, const char *name, FILE **file, struct cacheblame_error *err)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/proc/self/%s", root, name);
	*file = fopen(path, "re");
	if (*file)
		return 0;
	return with_remedy(err, fail_errno(err, -errno, "cannot read %s", path),
			   "mount procfs: mount -t proc proc /proc");
}

static int find_hierarchy_id(const char *root, struct cgroup_mount *mount,
			     struct cacheblame_error *err)
{
	CLEANUP(fclosep) FILE *file = NULL;
	CLEANUP(freep) char *line = NULL;
	int ret = open_self(root, "cgroup", &file, err);
	size_t size = 0;

	if (ret)
		return ret;
	while (getline(&line, &size, file) > 0) {
		char *rest = line;
		const char *id = strsep(&rest, ":"), *controllers = strsep(&rest, ":");

		if (controllers && list_has(controllers, mount->controller)) {
			mount->hierarchy_id = strtoul(id, NULL, 10);
			return 0;
		}
	}
	return fail(err, -ENOENT, "/proc/self/cgroup does not list the mounted controller %s",
		    mount->controller);
}

int cgroup_mounts_list(const char *root, struct cgroup_mounts *mounts, struct cacheblame_error *err)
{
	CLEANUP(fclosep) FILE *file = NULL;
	CLEANUP(freep) char *line = NULL;
	int ret = open_self(root, "mountinfo", &file, err);
	size_t size = 0;

	*mounts = (struct cgroup_mounts){};
	if (ret)
		return ret;
	while (getline(&line, &size, file) > 0) {
		if (consider_mount(line, mounts))
			return fail_no_memory(err);
	}
	array_sort(&mounts->list, compare_ranks);
	array_for_each(mount, &mounts->list)
		ret = ret ?: mount->controller ? find_hierarchy_id(root, mount, err) : 0;
	return ret;
}

int cgroup_mount_walk(const struct cgroup_mount *mount, cgroup_visit_fn *visit, void *context)
{
	char *const roots[] = { (char *)mount->directory, NULL };
	const char *prefix = streq(mount->top, "/") ? "" : mount->top;
	CLEANUP(fts_closep) FTS *tree = NULL;
	FTSENT *node;

	if (!mount->directory[0])
		return 0;
	tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	if (!tree)
		return -errno;
	while ((node = fts_read(tree))) {
		CLEANUP(freep) char *path = NULL;
		int ret;

		if (node->fts_info != FTS_D)
			continue;
		/* Two links mean no children, which saves listing a leaf's dozens of files. */
		if (node->fts_statp->st_nlink == 2)
			fts_set(tree, node, FTS_SKIP);
		if (asprintf(&path, "%s%s", prefix, node->fts_path + strlen(mount->directory)) <
		    0) {
			path = NULL;
			return -ENOMEM;
		}
		ret = visit(node->fts_statp->st_ino, path[0] ? path : "/", context);
		if (ret)
			return ret;
	}
	return 0;
}
