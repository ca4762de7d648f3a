// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/mount.h"

#include <ctype.h>
#include <fts.h>
#include <sys/stat.h>

/* The v1 controllers that container runtimes give each container a cgroup in, best first. */
static const char *const v1_controllers[] = { "perf_event", "cpuacct", "cpu", "memory", "pids" };

#define RANK_V2 0
#define RANK_UNUSABLE (ARRAY_SIZE(v1_controllers) + 1)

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

static size_t rank_of(const char *type, const char *options)
{
	if (streq(type, "cgroup2"))
		return RANK_V2;
	for (size_t i = 0; streq(type, "cgroup") && i < ARRAY_SIZE(v1_controllers); i++) {
		if (list_has(options, v1_controllers[i]))
			return i + 1;
	}
	return RANK_UNUSABLE;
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

static void consider_mount(char *line, struct cgroup_mount *best, size_t *best_rank)
{
	char *after_dash = strstr(line, " - ");
	const char *top, *directory, *type, *options;
	size_t rank;

	if (!after_dash)
		return;
	after_dash += strlen(" - ");
	type = strsep(&after_dash, " ");
	strsep(&after_dash, " ");
	options = strsep(&after_dash, "\n");
	for (int skipped = 0; skipped < 3; skipped++)
		strsep(&line, " ");
	top = strsep(&line, " ");
	directory = strsep(&line, " ");
	if (!options || !directory)
		return;

	/* A mount from outside our cgroup namespace starts above the namespace's root. */
	if (after_prefix(top, "/.."))
		top = "/";
	rank = rank_of(type, options);
	if (rank > *best_rank || rank == RANK_UNUSABLE ||
	    (rank == *best_rank && strlen(top) > strlen(best->top)))
		return;
	*best_rank = rank;
	unescape(best->directory, directory);
	unescape(best->top, top);
	best->controller = rank == RANK_V2 ? NULL : v1_controllers[rank - 1];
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

int cgroup_mount_find(const char *root, struct cgroup_mount *mount, struct cacheblame_error *err)
{
	CLEANUP(fclosep) FILE *file = NULL;
	CLEANUP(freep) char *line = NULL;
	int ret = open_self(root, "mountinfo", &file, err);
	size_t size = 0, rank = RANK_UNUSABLE;

	*mount = (struct cgroup_mount){ .top = "/" };
	if (ret)
		return ret;
	while (getline(&line, &size, file) > 0)
		consider_mount(line, mount, &rank);
	return mount->controller ? find_hierarchy_id(root, mount, err) : 0;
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
