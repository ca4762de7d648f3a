/* SPDX-License-Identifier: BSD-2-Clause */
/* The names of Docker's and Podman's containers, from the files in which those keep them. */
#pragma once

#include "collect/cgroup/aliases.h"

/* A zeroed one is empty. */
struct container_state {
	DICT(char, struct podman_list) lists; /* by path */
};

/*
 * Names the container `id`, whose cgroup is at `path`, if a runtime's files tell. `root` is that of
 * the file system, "" for the running system. Fails only for lack of memory.
 */
int container_state_name(struct container_state *state, const char *root, const char *path,
			 const char *id, struct aliases *aliases);
void container_state_free(struct container_state *state);
