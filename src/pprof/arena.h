/* SPDX-License-Identifier: BSD-2-Clause */
/* Memory for libprotobuf-c that has a limit, and is freed all at once. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/array.h"

/* Set `budget` and zero the rest. */
struct arena {
	uint64_t budget;  /* the bytes that may still be handed out */
	bool over_budget; /* why an allocation failed, if one did */
	bool out_of_memory;
	ARRAY(void *) blocks;
	char *next; /* the unused end of the last block */
	size_t room;
};

ProtobufCAllocator arena_allocator(struct arena *arena);
/* Takes back all that was handed out, and starts again with this budget. */
void arena_reuse(struct arena *arena, uint64_t budget);
/* Also serves as CLEANUP(arena_free). */
void arena_free(struct arena *arena);
