// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/names.h"

#include <inttypes.h>

/* Every hierarchy's root has this id. */
#define ROOT_ID 1

struct cgroup_name {
	char *path;
	uint32_t used_in; /* generation */
	bool exists;
};

/* Takes over `path`, which may be NULL for lack of memory. */
static struct cgroup_name *set_path(struct cgroup_names *names, uint64_t id, char *path,
				    bool exists)
{
	struct cgroup_name *name = path ? dict_get(&names->by_id, &id) : NULL;

	if (!name) {
		free(path);
		return NULL;
	}
	free(name->path);
	*name = (struct cgroup_name){ .path = path,
				      .used_in = names->generation,
				      .exists = exists };
	return namer_add(&names->namer, path) ? NULL : name;
}

static int learn(uint64_t id, const char *path, void *names)
{
	return set_path(names, id, strdup(path), true) ? 0 : -ENOMEM;
}

int cgroup_names_scan(struct cgroup_names *names, const struct cgroup_mount *mount)
{
	dict_for_each(name, &names->by_id)
		name->exists = false;
	names->mounted = mount->directory[0];
	return cgroup_mount_walk(mount, learn, names);
}

int cgroup_names_add(struct cgroup_names *names, uint64_t id, uint64_t parent_id, const char *name)
{
	const struct cgroup_name *known = dict_find(&names->by_id, &id);
	const char *parent = cgroup_names_path(names, parent_id);
	char *path;

	/* A scan may have got there first. The root of a cgroup namespace has no parent to name. */
	if (known && known->path[0] == '/')
		return 0;
	if (!parent || asprintf(&path, "%s/%s", streq(parent, "/") ? "" : parent, name) < 0)
		return -ENOMEM;
	return set_path(names, id, path, true) ? 0 : -ENOMEM;
}

const char *cgroup_names_note_removed(struct cgroup_names *names, uint64_t id)
{
	struct cgroup_name *name = dict_find(&names->by_id, &id);

	if (name) {
		name->exists = false;
		name->used_in = names->generation;
	}
	return name ? name->path : NULL;
}

const char *cgroup_names_path(struct cgroup_names *names, uint64_t id)
{
	struct cgroup_name *name = dict_find(&names->by_id, &id);

	if (!name) {
		char unseen[sizeof("[cgroup 18446744073709551615]")];

		snprintf(unseen, sizeof(unseen), "[cgroup %" PRIu64 "]", id);
		/* With nothing mounted, the root at least is known. */
		name = set_path(names, id, strdup(id == ROOT_ID && !names->mounted ? "/" : unseen),
				false);
	}
	if (!name)
		return NULL;
	name->used_in = names->generation;
	return name->path;
}

/* Another cgroup may share an alias, so those that stay are picked out. */
static void sweep_aliases(struct cgroup_names *names)
{
	CLEANUP(aliases_free) struct aliases kept = {};

	dict_for_each(name, &names->by_id) {
		if (aliases_copy(&kept, &names->namer.known, name->path) < 0)
			return;
	}
	aliases_free(&names->namer.known);
	names->namer.known = kept;
	kept = (struct aliases){};
}

void cgroup_names_sweep(struct cgroup_names *names)
{
	size_t before = dict_len(&names->by_id);

	dict_for_each(name, &names->by_id) {
		if (!name->exists && name->used_in != names->generation) {
			namer_remove(&names->namer, name->path);
			free(name->path);
			dict_remove(&names->by_id, name);
		}
	}
	if (dict_len(&names->by_id) < before)
		sweep_aliases(names);
	names->generation++;
}

void cgroup_names_free(struct cgroup_names *names)
{
	dict_for_each(name, &names->by_id)
		free(name->path);
	dict_free(&names->by_id);
	namer_free(&names->namer);
}
