// SPDX-License-Identifier: BSD-2-Clause
/* The DWARF expressions that CFI uses: PLT stubs, signal frames, realigned stacks. No branches. */
#include "symbols/unwind/rule.h"

#include <dwarf.h>

#define OPERATION_LIMIT 64

struct expression_state {
	const struct registers *registers;
	uint64_t cfa;
	struct stack_memory *memory;
	uint64_t values[OPERATION_LIMIT]; /* no operation pushes more than one */
	size_t depth;
	bool is_value;
};

static bool push(struct expression_state *machine, uint64_t value)
{
	machine->values[machine->depth++] = value;
	return true;
}

static bool push_register(struct expression_state *machine, uint64_t number, uint64_t offset)
{
	uint64_t value;

	number = register_of_dwarf(number, machine->memory->word_size);
	return register_get(machine->registers, number, &value) && push(machine, value + offset);
}

static bool push_copy(struct expression_state *machine, uint64_t below_top)
{
	return below_top < machine->depth &&
	       push(machine, machine->values[machine->depth - 1 - below_top]);
}

static bool compute(uint8_t atom, uint64_t a, uint64_t b, uint64_t *result)
{
	switch (atom) {
	case DW_OP_plus:
		*result = a + b;
		return true;
	case DW_OP_minus:
		*result = a - b;
		return true;
	case DW_OP_mul:
		*result = a * b;
		return true;
	case DW_OP_and:
		*result = a & b;
		return true;
	case DW_OP_or:
		*result = a | b;
		return true;
	case DW_OP_xor:
		*result = a ^ b;
		return true;
	case DW_OP_shl:
		*result = b < 64 ? a << b : 0;
		return true;
	case DW_OP_shr:
		*result = b < 64 ? a >> b : 0;
		return true;
	case DW_OP_eq:
	case DW_OP_ne:
		*result = (a == b) == (atom == DW_OP_eq);
		return true;
	case DW_OP_lt:
	case DW_OP_ge:
		*result = ((int64_t)a < (int64_t)b) == (atom == DW_OP_lt);
		return true;
	case DW_OP_gt:
	case DW_OP_le:
		*result = ((int64_t)a > (int64_t)b) == (atom == DW_OP_gt);
		return true;
	default:
		return false;
	}
}

static bool operate_on_top(struct expression_state *machine, const Dwarf_Op *op)
{
	uint64_t *top = &machine->values[machine->depth - 1];

	switch (op->atom) {
	case DW_OP_plus_uconst:
		*top += op->number;
		return true;
	case DW_OP_neg:
		*top = -*top;
		return true;
	case DW_OP_not:
		*top = ~*top;
		return true;
	case DW_OP_deref:
		return stack_read(machine->memory, *top, machine->memory->word_size, top);
	case DW_OP_deref_size:
		return op->number <= sizeof(*top) &&
		       stack_read(machine->memory, *top, op->number, top);
	case DW_OP_drop:
		machine->depth--;
		return true;
	case DW_OP_stack_value:
		machine->is_value = true;
		return true;
	default:
		return --machine->depth && compute(op->atom, top[-1], top[0], &top[-1]);
	}
}

static bool operate(struct expression_state *machine, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(machine, op->number, op->number2);
	case DW_OP_call_frame_cfa:
		return push(machine, machine->cfa);
	case DW_OP_dup:
		return push_copy(machine, 0);
	case DW_OP_over:
		return push_copy(machine, 1);
	case DW_OP_pick:
		return push_copy(machine, op->number);
	case DW_OP_nop:
		return true;
	default:
		return machine->depth && operate_on_top(machine, op);
	}
}

bool expression_evaluate(struct expression expression, const struct registers *registers,
			 uint64_t cfa, struct stack_memory *stack, uint64_t *result, bool *is_value)
{
	struct expression_state machine = { .registers = registers, .cfa = cfa, .memory = stack };

	if (expression.nr_ops > OPERATION_LIMIT)
		return false;
	for (size_t i = 0; i < expression.nr_ops; i++) {
		if (!operate(&machine, &expression.ops[i]))
			return false;
	}
	if (!machine.depth)
		return false;
	*result = machine.values[machine.depth - 1];
	*is_value = machine.is_value;
	return true;
}
