/* SPDX-License-Identifier: BSD-2-Clause */
/* The names that people gave to pods and containers, of which a cgroup's path has only the ids. */
#pragma once

#include <limits.h>

#include "base/dict.h"

/* In place of a name, for the container that only holds a pod's namespaces. */
#define PAUSE_CONTAINER "[pause]"
#define ALIAS_LIMIT NAME_MAX

/*
 * "NAMESPACE/POD" by a pod's UID, and a name by a container's id. They are raw, untrusted bytes.
 * They are no part of an owner, so that a name which comes late splits no sum. A zeroed one is
 * empty.
 */
struct aliases {
	DICT(char, char) by_id;
};

/* NULL if it has none. `aliases` may be NULL. */
const char *aliases_get(const struct aliases *aliases, const char *id);
/*
 * Returns 1 if that changed something, 0 or -ENOMEM. A name that is NULL, empty or too long changes
 * nothing, and nor does PAUSE_CONTAINER where there is a name.
 */
int aliases_set(struct aliases *aliases, const char *id, const char *name);
/* Takes the names of the pod and the container in `path`, which may be NULL. Returns likewise. */
int aliases_copy(struct aliases *into, const struct aliases *from, const char *path);
int aliases_merge(struct aliases *into, const struct aliases *from);
/* Also serves as CLEANUP(aliases_free). */
void aliases_free(struct aliases *aliases);
