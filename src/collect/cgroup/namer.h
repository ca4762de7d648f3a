/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Finds the names of the pods and containers on this machine, in files alone. A name may come after
 * its cgroup and go before it, so it is looked for until it is found, and then kept.
 */
#pragma once

#include "collect/cgroup/container_state.h"
#include "collect/cgroup/mount.h"
#include "collect/cgroup/pod_logs.h"

/* A zeroed one is empty. */
struct namer {
	const char
		*root; /* of the file system, but for the pods' logs; NULL for the running system */
	struct aliases known;
	DICT(char, struct unnamed) unnamed; /* by path */
	struct pod_logs logs;
	struct container_state state;
};

/* Has namer_look() see to this cgroup, if it is that of a pod or a container. */
int namer_add(struct namer *namer, const char *path);
/* Fails only for lack of memory. It costs next to nothing while nothing changes. */
int namer_look(struct namer *namer, const struct cgroup_mount *mount);
/* Both of those, for every cgroup in sight. */
int namer_look_at_all(struct namer *namer, const struct cgroup_mount *mount);
/* Whether a pod has no name because the logs cannot be listed. */
bool namer_lacks_logs(const struct namer *namer);
/* Stops looking for a cgroup's name. */
void namer_remove(struct namer *namer, const char *path);
/* Also serves as CLEANUP(namer_free). */
void namer_free(struct namer *namer);
