/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * All the memory of one program in one process, over time. The kernel's records say what backs an
 * address, but merge neighbours; the calls say which allocation it is, but not of what file.
 */
#pragma once

#include "symbols/data_place.h"
#include "symbols/process/address_space.h"

/* What a backing of data adds to one of code. */
struct allocation {
	enum data_class class;
	bool is_shared;
	bool is_call; /* as opposed to an area */
	bool is_fixed;
	bool grows; /* and stays itself: the heap, and the first stack */
	uint64_t start;
	uint64_t size;
	const void *maker;
};

/* A zeroed one is empty. */
struct data_space {
	struct address_space areas;
	struct address_space calls;
};

void data_space_free(struct data_space *space);
int data_space_copy(struct data_space *space, const struct data_space *parent);
void data_space_forget_before(struct data_space *space, uint64_t time_ns);

/* From the side band. */
int data_space_map(struct data_space *space, const struct mapped_range *range, uint64_t time_ns);
/* From /proc, as address_space_fill(). */
int data_space_fill(struct data_space *space, const struct mapped_range *range, uint64_t since_ns,
		    uint64_t seen_ns);
/* The areas must be known up to the time of the call. */
int data_space_allocate(struct data_space *space, const struct allocation_call *call);

/* Its backing has an allocation. Valid until the space changes. NULL if it is not known. */
const struct mapping_span *data_space_find(const struct data_space *space, uint64_t address,
					   uint64_t time_ns);
