/* SPDX-License-Identifier: BSD-2-Clause */
/* The ring buffers that carry stacks: one for each shard of the CPUs. */
#pragma once

#include "base/util.h"
#include "bpf/shared.h"

struct bpf_map;

struct stack_rings {
	size_t len;
	int fds[MAX_SHARDS]; /* the first belongs to the skeleton */
};

/* Adds rings like `first` to the map of maps `others`. Close them also after a failure. */
int stack_rings_create(struct stack_rings *rings, const struct bpf_map *first,
		       const struct bpf_map *others, size_t count);
void stack_rings_close(struct stack_rings *rings);
