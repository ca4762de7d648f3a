// SPDX-License-Identifier: BSD-2-Clause
/* The basic blocks of a routine, and the order in which to visit them. */
#include "symbols/fields/routine.h"

#define BLOCK_LIMIT 32768
/* How many instructions may stand between an epilogue and its tail call. */
#define EPILOGUE_REACH 4

/* Until the blocks are made, `block` says how an instruction is reached. */
enum {
	BY_JUMP = 1,
	AFTER_JUMP = 2,
};

static bool falls_through(const struct operation *operation)
{
	return operation->flow == FLOW_NEXT || operation->flow == FLOW_CALL ||
	       operation->flow == FLOW_BRANCH;
}

static struct decoded *jump_target(const struct routine *routine, const struct operation *operation)
{
	return operation->flow == FLOW_JUMP || operation->flow == FLOW_BRANCH
		       ? routine_find(routine, operation->target)
		       : NULL;
}

static bool runs_into_next(const struct routine *routine, size_t index)
{
	const struct operation *operation = &routine->code.at[index].operation;

	return falls_through(operation) && index + 1 < routine->code.len &&
	       (!operation->size || routine->code.at[index + 1].operation.address ==
					    operation->address + operation->size);
}

static void mark_leaders(struct routine *routine)
{
	for (size_t i = 0; i < routine->code.len; i++) {
		const struct operation *operation = &routine->code.at[i].operation;
		struct decoded *target = jump_target(routine, operation);

		if (target)
			target->block |= BY_JUMP;
		if (i + 1 < routine->code.len &&
		    (operation->flow == FLOW_BRANCH || !runs_into_next(routine, i)))
			routine->code.at[i + 1].block |= AFTER_JUMP;
	}
}

/* Padding that nothing runs into belongs to no block. */
static bool split(struct routine *routine)
{
	struct block *block = NULL;

	for (size_t i = 0; i < routine->code.len; i++) {
		struct decoded *code = &routine->code.at[i];
		bool run_into = block && runs_into_next(routine, i - 1);
		bool jumped_to = code->block & BY_JUMP;

		if (!run_into && !jumped_to && code->operation.is_padding) {
			code->block = NO_BLOCK;
			block = NULL;
			continue;
		}
		if (code->block || !block) {
			block = array_push(&routine->blocks);
			if (!block || routine->blocks.len > BLOCK_LIMIT)
				return false;
			*block = (struct block){ .first = i, .is_case = !run_into && !jumped_to };
		}
		code->block = routine->blocks.len - 1;
		block->end = i + 1;
	}
	return true;
}

static bool is_tail_call(const struct routine *routine, const struct block *block, uint8_t sp)
{
	for (size_t i = MAX(block->first, sub_or_zero(block->end, EPILOGUE_REACH + 1));
	     i < block->end; i++) {
		const struct operation *operation = &routine->code.at[i].operation;

		for (size_t step = 0; step < operation->nr_steps; step++) {
			if (operation->steps[step].kind == STEP_SUM &&
			    operation->steps[step].to == sp && operation->steps[step].constant > 0)
				return true;
		}
	}
	return false;
}

static void link_block(struct routine *routine, struct block *block, uint8_t sp)
{
	const struct operation *last = &routine->code.at[block->end - 1].operation;
	const struct decoded *target = jump_target(routine, last);

	block->next[0] = target ? target->block : NO_BLOCK;
	block->next[1] = runs_into_next(routine, block->end - 1)
				 ? routine->code.at[block->end].block
				 : NO_BLOCK;
	if (last->flow == FLOW_INDIRECT && !is_tail_call(routine, block, sp))
		block->next[0] = routine->dispatcher;
}

uint32_t routine_successor(const struct routine *routine, uint32_t block, uint32_t *cursor)
{
	const struct block *blocks = routine->blocks.at;

	while (block == routine->dispatcher && *cursor < routine->dispatcher) {
		if (blocks[(*cursor)++].is_case)
			return *cursor - 1;
	}
	while (block != routine->dispatcher && *cursor < ARRAY_SIZE(blocks->next)) {
		if (blocks[block].next[(*cursor)++] != NO_BLOCK)
			return blocks[block].next[*cursor - 1];
	}
	return NO_BLOCK;
}

/* Appends the blocks that `root` leads to and that have no rank yet, in reverse postorder. */
static void rank_from(struct routine *routine, uint32_t root, uint32_t (*path)[2])
{
	size_t start = routine->order.len, depth = 1;
	struct block *blocks = routine->blocks.at;
	uint32_t *order = routine->order.at;

	path[0][0] = root;
	path[0][1] = blocks[root].rank = 0;
	while (depth) {
		uint32_t next = routine_successor(routine, path[depth - 1][0], &path[depth - 1][1]);

		if (next == NO_BLOCK) {
			order[routine->order.len++] = path[--depth][0];
		} else if (blocks[next].rank == NO_BLOCK) {
			path[depth][0] = next;
			path[depth++][1] = blocks[next].rank = 0;
		}
	}
	for (size_t low = start, high = routine->order.len - 1; low < high; low++, high--) {
		uint32_t block = order[low];

		order[low] = order[high];
		order[high] = block;
	}
	for (size_t rank = start; rank < routine->order.len; rank++)
		blocks[order[rank]].rank = rank;
}

bool routine_connect(struct routine *routine, uint64_t entry, uint8_t sp)
{
	struct decoded *first = routine_find(routine, entry);
	CLEANUP(freep) uint32_t(*path)[2] = NULL;

	if (!first)
		return false;
	first->block = BY_JUMP;
	mark_leaders(routine);
	if (!split(routine) || !array_push(&routine->blocks))
		return false;
	routine->dispatcher = routine->blocks.len - 1;
	array_for_each(block, &routine->blocks) {
		block->rank = NO_BLOCK;
		if (block->end)
			link_block(routine, block, sp);
	}
	path = calloc(routine->blocks.len, sizeof(*path));
	routine->order.at = calloc(routine->blocks.len, sizeof(*routine->order.at));
	if (!path || !routine->order.at)
		return false;
	rank_from(routine, first->block, path);
	routine->nr_reachable = routine->order.len;
	for (uint32_t block = 0; block < routine->blocks.len; block++) {
		if (routine->blocks.at[block].rank == NO_BLOCK)
			rank_from(routine, block, path);
	}
	return true;
}
