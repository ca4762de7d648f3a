// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/dataflow.h"

/* Real functions settle in under twenty. */
#define SWEEP_LIMIT 64

struct block_state {
	struct frame_state entry;
	unsigned int sweep; /* the last that reached it; 0 for none */
	bool heads_loop;
};

struct solver {
	struct block_state *blocks;
	struct typed_program *program;
	const struct routine *routine;
	unsigned int sweep;
	bool changed;
};

static const struct spill *spill_like(const struct frame_state *state, const struct spill *wanted)
{
	for (size_t i = 0; i < state->nr_spills; i++) {
		if (state->spills[i].offset == wanted->offset &&
		    state->spills[i].width == wanted->width)
			return &state->spills[i];
	}
	return NULL;
}

static bool join_value(const struct code_point *now, struct value *into, const struct value *from,
		       bool loops)
{
	struct value before = *into;

	if (values_equal(into, from))
		return false;
	*into = point_join(now, before, *from, loops);
	return !values_equal(into, &before);
}

static bool join_states(const struct code_point *now, struct frame_state *into, bool loops)
{
	bool changed = false;

	for (size_t i = 0; i < GENERAL_REGISTERS; i++)
		changed |= join_value(now, &into->registers[i], &now->state->registers[i], loops);
	for (size_t i = into->nr_spills; i--;) {
		const struct spill *other = spill_like(now->state, &into->spills[i]);

		if (other)
			changed |= join_value(now, &into->spills[i].value, &other->value, loops);
		else
			into->spills[i] = into->spills[--into->nr_spills];
		changed |= !other;
	}
	return changed;
}

/* Only the heads of loops remember earlier sweeps, which keeps the other blocks precise. */
static void pass_on(struct solver *solver, const struct code_point *now, uint32_t from, uint32_t to)
{
	const struct routine *routine = solver->routine;
	const struct block *blocks = routine->blocks.at;
	struct block_state *next = &solver->blocks[to];
	bool loops = blocks[to].rank <= blocks[from].rank;
	struct frame_state arriving = *now->state;
	struct code_point there = { now->program, routine, &routine->code.at[blocks[to].first],
				    &arriving };

	/* The handler of an exception knows too little to have a say about the usual path. */
	if (blocks[from].rank >= routine->nr_reachable && blocks[to].rank < routine->nr_reachable)
		return;
	if (to != routine->dispatcher)
		point_apply_bindings(&there);
	next->heads_loop |= loops;
	if (!next->sweep || (next->sweep != solver->sweep && !next->heads_loop))
		next->entry = arriving;
	else if (join_states(&there, &next->entry, loops) && next->heads_loop)
		solver->changed = true;
	next->sweep = solver->sweep;
}

static void begin(struct solver *solver, uint32_t index)
{
	const struct instruction_set *set = solver->program->disassembler.set;
	const struct block *block = &solver->routine->blocks.at[index];
	struct block_state *state = &solver->blocks[index];

	for (size_t i = 0; i < TRACKED_REGISTERS; i++)
		state->entry.registers[i] = value_unknown(1);
	state->entry.registers[set->sp] =
		block->rank ? unknown_stack(block->first) : value_at(VALUE_STACK, set->entry_sp);
	if (index != solver->routine->dispatcher)
		point_apply_bindings(&(struct code_point){ solver->program, solver->routine,
							   &solver->routine->code.at[block->first],
							   &state->entry });
	state->sweep = solver->sweep;
	state->heads_loop = true;
}

/* From the start of a block up to `end`, which is not executed. */
static void run(struct code_point now, const struct block *block, size_t end)
{
	for (size_t i = block->first; i < end && effort_goes_on(&now.program->effort); i++) {
		now.code = &now.routine->code.at[i];
		point_apply_bindings(&now);
		point_execute(&now);
	}
}

static void visit(struct solver *solver, uint32_t index)
{
	const struct block *block = &solver->routine->blocks.at[index];
	struct frame_state state;
	struct code_point now = { solver->program, solver->routine, NULL, &state };
	uint32_t cursor = 0, next;

	if (!solver->blocks[index].sweep)
		begin(solver, index);
	state = solver->blocks[index].entry;
	run(now, block, block->end);
	while ((next = routine_successor(solver->routine, index, &cursor)) != NO_BLOCK)
		pass_on(solver, &now, index, next);
}

bool dataflow_solve(struct dataflow *flow, struct typed_program *program,
		    const struct routine *routine)
{
	struct solver solver = { .program = program, .routine = routine, .changed = true };

	flow->blocks = solver.blocks = calloc(routine->blocks.len, sizeof(*flow->blocks));
	if (!flow->blocks)
		return false;
	while (solver.changed && solver.sweep++ < SWEEP_LIMIT && !program->effort.spent) {
		solver.changed = false;
		array_for_each(block, &routine->order)
			visit(&solver, *block);
	}
	return !solver.changed;
}

void dataflow_replay(const struct dataflow *flow, const struct code_point *now)
{
	const struct routine *routine = now->routine;

	*now->state = flow->blocks[now->code->block].entry;
	run(*now, &routine->blocks.at[now->code->block], now->code - routine->code.at);
	point_apply_bindings(now);
}

void dataflow_free(struct dataflow *flow)
{
	free(take(flow->blocks));
}
