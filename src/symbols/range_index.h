/* SPDX-License-Identifier: BSD-2-Clause */
/* Address ranges that may overlap, each with a value: add them, seal, then search. */
#pragma once

#include "base/array.h"

struct range {
	uint64_t start;
	uint64_t end;
	uint64_t reach; /* the highest end up to this range; set by sealing */
	uint32_t value;
	uint32_t rank : 31;	 /* the highest wins where ranges overlap */
	uint32_t open_ended : 1; /* it also ends where the next one starts */
};

/* A zeroed one is empty. */
struct range_index {
	ARRAY(struct range) ranges;
};

int range_index_add(struct range_index *index, struct range range);
void range_index_seal(struct range_index *index);
/* Each range that covers `address` in turn, from a `last` of NULL until it returns NULL. */
const struct range *range_index_next(const struct range_index *index, uint64_t address,
				     const struct range *last);
const struct range *range_index_find(const struct range_index *index, uint64_t address);
size_t range_index_bytes(const struct range_index *index);
void range_index_free(struct range_index *index);
