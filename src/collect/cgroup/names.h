/* SPDX-License-Identifier: BSD-2-Clause */
/* The path of each cgroup id, kept for as long as anything can still be charged to it. */
#pragma once

#include "base/dict.h"
#include "collect/cgroup/namer.h"

/* A zeroed one is empty. */
struct cgroup_names {
	DICT(uint64_t, struct cgroup_name) by_id;
	struct namer namer; /* of their pods and containers */
	uint32_t generation;
	bool mounted;
};

/* Learns every cgroup in sight, and takes any other to be removed. */
int cgroup_names_scan(struct cgroup_names *names, const struct cgroup_mount *mount);
int cgroup_names_add(struct cgroup_names *names, uint64_t id, uint64_t parent_id, const char *name);
/* Returns its path, or NULL if that is not known. */
const char *cgroup_names_note_removed(struct cgroup_names *names, uint64_t id);

/* "[cgroup ID]" for one that was never in sight. NULL when out of memory. */
const char *cgroup_names_path(struct cgroup_names *names, uint64_t id);

/* Forgets removed cgroups whose paths nobody has asked for since the last call, with their aliases.
 */
void cgroup_names_sweep(struct cgroup_names *names);
void cgroup_names_free(struct cgroup_names *names);
