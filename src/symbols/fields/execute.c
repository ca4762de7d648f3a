// SPDX-License-Identifier: BSD-2-Clause
/* What one instruction does to the known values. */
#include "symbols/fields/block_routines.h"
#include "symbols/fields/frame_state.h"

static size_t index_of(const struct code_point *now)
{
	return now->code - now->routine->code.at;
}

static struct value read_register(const struct code_point *now, uint8_t number)
{
	struct value *value = &now->state->registers[MIN(number, SCRATCH)];

	if (number >= TRACKED_REGISTERS)
		return number == ZERO ? value_at(VALUE_NUMBER, 0) : value_unknown(1);
	if (number != SCRATCH)
		value_identify(value, 1 + index_of(now) * GENERAL_REGISTERS + number);
	return *value;
}

static void write_register(const struct code_point *now, uint8_t number, struct value value)
{
	if (number == now->program->disassembler.set->sp &&
	    (value.kind != VALUE_STACK || value.reach.stride))
		value = unknown_stack(index_of(now));
	if (number < TRACKED_REGISTERS)
		now->state->registers[number] = value;
}

/* The constant of table[c - '0'] leads into the global before `table`, which is not accessed. */
static bool strays_from(const struct code_point *now, struct value base, struct value sum)
{
	struct object object;

	return base.kind == VALUE_GLOBAL && sum.reach.indexed && sum.reach.stride &&
	       program_global(now->program, base.reach.offset, &object) &&
	       sum.reach.offset < object.start;
}

/* Without PIE that constant is already in the address, so only a first element can be trusted. */
static bool may_be_folded(const struct code_point *now, struct value constant, struct value sum)
{
	struct object object;

	return constant.kind == VALUE_GLOBAL && sum.reach.indexed && sum.reach.stride &&
	       program_global(now->program, constant.reach.offset, &object) &&
	       object.type->kind == TYPE_ARRAY &&
	       constant.reach.offset - object.start >= (int64_t)sum.reach.stride;
}

static struct value linear(const struct code_point *now, uint8_t a, uint8_t b, int64_t scale,
			   struct value constant)
{
	struct value first = read_register(now, a), second = read_register(now, b), sum;

	/* A large offset from a typed pointer is no address. */
	if (constant.kind == VALUE_GLOBAL && first.kind != VALUE_NUMBER)
		constant.kind = VALUE_NUMBER;
	sum = value_sum(value_sum(first, value_times(second, scale)), constant);
	if (sum.kind == VALUE_GLOBAL &&
	    (strays_from(now, first, sum) || strays_from(now, second, sum) ||
	     strays_from(now, constant, sum) || may_be_folded(now, constant, sum)))
		return (struct value){ .kind = VALUE_OPAQUE };
	return sum;
}

struct value point_address(const struct code_point *now)
{
	const struct operation *operation = &now->code->operation;
	const struct memory_operand *operand = &operation->operand;

	if (operation->gap == GAP_THREAD_LOCAL)
		return (struct value){ .kind = VALUE_OPAQUE };
	if (operand->in_file)
		return value_at(VALUE_GLOBAL, operand->displacement);
	return linear(now, operand->base, operand->index, operand->scale,
		      program_constant(now->program, operand->displacement));
}

static bool is_exact(const struct value *address, enum value_kind kind)
{
	return address->kind == kind && !address->reach.stride;
}

/* What the declared type of the memory at `address` says of a pointer there. */
static bool declared_pointer(const struct code_point *now, struct value address, uint8_t width,
			     struct value *pointer)
{
	struct access_target found;
	struct data_type *target;

	if (width != sizeof(uint64_t) || point_locate(now, address, NULL, &found))
		return false;
	target = spot_target(&now->program->types, &found.spot);
	if (!target)
		return false;
	if (found.spot.owner->kind == TYPE_STRUCT && address.kind != VALUE_STACK)
		found.origin = (struct pointer_origin){ NULL, found.spot.owner, found.spot.offset };
	*pointer = program_pointer(now->program, target, found.origin);
	return true;
}

static struct value load(const struct code_point *now, struct value address, uint8_t width)
{
	const struct frame_state *state = now->state;
	struct value value = value_unknown(1), pointer;
	uint64_t global;

	for (size_t i = 0; is_exact(&address, VALUE_STACK) && i < state->nr_spills; i++) {
		if (state->spills[i].offset == address.reach.offset &&
		    state->spills[i].width >= width)
			value = state->spills[i].value;
	}
	if (declared_pointer(now, address, width, &pointer))
		return point_reconcile(now, value, pointer);
	global = is_exact(&address, VALUE_GLOBAL) && width == sizeof(uint64_t)
			 ? program_got_entry(now->program, address.reach.offset)
			 : 0;
	return global ? value_at(VALUE_GLOBAL, (int64_t)global) : value;
}

static void forget_spills(struct frame_state *state, int64_t start, int64_t end)
{
	for (size_t i = state->nr_spills; i--;) {
		const struct spill *spill = &state->spills[i];

		if (spill->offset < end && spill->offset + spill->width > start)
			state->spills[i] = state->spills[--state->nr_spills];
	}
}

static bool says_nothing(const struct value *value)
{
	return value->kind == VALUE_NUMBER && value->reach.stride == 1;
}

static void spill(struct frame_state *state, int64_t offset, uint8_t width, struct value value)
{
	size_t place;

	forget_spills(state, offset, offset + width);
	if (says_nothing(&value) || width < sizeof(uint32_t) || width > sizeof(uint64_t))
		return;
	place = state->nr_spills;
	/* When there is no room, a number gives way. */
	for (size_t i = 0; place == SPILL_LIMIT && i < SPILL_LIMIT; i++)
		place = state->spills[i].value.kind == VALUE_NUMBER ? i : place;
	if (place == SPILL_LIMIT)
		return;
	state->nr_spills = MAX(state->nr_spills, place + 1);
	state->spills[place] = (struct spill){ offset, width, value };
}

/* A pointer that is stored in a typed place has that type, as after `table->slots = malloc()`. */
static void store(const struct code_point *now, struct value address, const struct step *step)
{
	struct value value = read_register(now, step->a), pointer;

	if (step->a < GENERAL_REGISTERS && value.kind == VALUE_NUMBER && value.factor == 1 &&
	    declared_pointer(now, address, step->width, &pointer))
		point_declare(now, step->a, pointer);
	if (is_exact(&address, VALUE_STACK))
		spill(now->state, address.reach.offset, step->width, read_register(now, step->a));
}

/* Only a program at a fixed address has pointers of 32 bits. */
static struct value narrowed(struct value value, uint8_t width)
{
	if (width >= sizeof(uint64_t))
		return value;
	return width == sizeof(uint32_t) &&
			       (value.kind == VALUE_NUMBER || value.kind == VALUE_GLOBAL)
		       ? value
		       : value_unknown(1);
}

static struct value compute(const struct code_point *now, const struct step *step,
			    struct value address)
{
	switch (step->kind) {
	case STEP_SUM:
		return linear(now, step->a, step->b, step->scale,
			      program_constant(now->program, step->constant));
	case STEP_PRODUCT:
		return value_sum(
			read_register(now, step->a),
			value_product(read_register(now, step->b), read_register(now, step->c)));
	case STEP_AND:
		return value_and(read_register(now, step->a), step->constant);
	case STEP_OR:
		return value_or(read_register(now, step->a), step->constant);
	case STEP_EITHER:
		return point_join(now, read_register(now, step->a), read_register(now, step->b),
				  false);
	case STEP_LOAD:
		return load(now, address, step->width);
	default:
		return address;
	}
}

/*
 * Code reads a register after a call only if the callee keeps it, whatever the convention says.
 * The callee may write to variables in the frame, which keeps their types and not their values.
 */
static void call(const struct code_point *now)
{
	const struct operation *operation = &now->code->operation;
	const struct callee *callee =
		dict_find(&now->routine->variables.callees,
			  &(uint64_t){ operation->address + operation->size });
	const struct block_routine *routine =
		block_routine_find(symbol_table_find(now->program->symbols, operation->target));
	struct frame_state *state = now->state;
	struct value first = state->registers[now->program->disassembler.set->arguments[0]];

	for (size_t i = 0; i < GENERAL_REGISTERS; i++) {
		if (now->program->disassembler.set->results >> i & 1)
			state->registers[i] = value_unknown(1);
	}
	if (routine && routine->returns_target)
		state->registers[0] = first;
	else if (callee && callee->result)
		state->registers[0] =
			program_pointer(now->program, callee->result, (struct pointer_origin){});
	for (size_t i = state->nr_spills; i--;) {
		struct value place = value_at(VALUE_STACK, state->spills[i].offset);
		struct access_target found;

		if (value_is_constant(&state->spills[i].value) ||
		    (state->spills[i].value.kind != VALUE_POINTER &&
		     point_locate(now, place, NULL, &found) != GAP_STACK))
			state->spills[i] = state->spills[--state->nr_spills];
	}
}

void point_execute(const struct code_point *now)
{
	const struct operation *operation = &now->code->operation;
	struct value address = operation->nr_steps ? point_address(now) : value_unknown(1);

	for (const struct step *step = operation->steps;
	     step < operation->steps + operation->nr_steps; step++) {
		struct value place = address;

		if (step->kind == STEP_LOAD || step->kind == STEP_STORE)
			place = value_sum(address, value_at(VALUE_NUMBER, step->constant));
		if (step->kind == STEP_STORE)
			store(now, place, step);
		else
			write_register(now, step->to,
				       narrowed(compute(now, step, place), step->width));
	}
	for (size_t i = 0; i < GENERAL_REGISTERS; i++) {
		if (operation->clobbers >> i & 1)
			write_register(now, i, value_unknown(1));
	}
	if (operation->flow == FLOW_CALL)
		call(now);
}
