// SPDX-License-Identifier: BSD-2-Clause
#include "pprof/arena.h"

#define BLOCK_SIZE (1 << 20)

static bool add_block(struct arena *arena, size_t size)
{
	CLEANUP(freep) char *block = malloc(size);

	if (!block || array_append(&arena->blocks, block))
		return false;
	arena->next = take(block);
	arena->room = size;
	return true;
}

static void *allocate(void *context, size_t size)
{
	struct arena *arena = context;

	arena->over_budget |= size >= arena->budget;
	if (arena->over_budget)
		return NULL;
	size = roundup(MAX(size, 1), sizeof(uint64_t));
	if (size > arena->room && !add_block(arena, MAX(size, BLOCK_SIZE))) {
		arena->out_of_memory = true;
		return NULL;
	}
	arena->budget = sub_or_zero(arena->budget, size);
	arena->room -= size;
	arena->next += size;
	return arena->next - size;
}

static void keep(void *context UNUSED, void *memory UNUSED)
{
}

ProtobufCAllocator arena_allocator(struct arena *arena)
{
	return (ProtobufCAllocator){ allocate, keep, arena };
}

void arena_reuse(struct arena *arena, uint64_t budget)
{
	if (arena->blocks.len == 1) {
		arena->room += arena->next - (char *)arena->blocks.at[0];
		arena->next = arena->blocks.at[0];
	} else {
		arena_free(arena);
		*arena = (struct arena){};
	}
	arena->budget = budget;
}

void arena_free(struct arena *arena)
{
	array_for_each(block, &arena->blocks)
		free(*block);
	array_free(&arena->blocks);
}
