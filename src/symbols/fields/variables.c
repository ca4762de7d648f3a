// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/variables.h"

#include <dwarf.h>

#include "symbols/elf/definition.h"
#include "symbols/fields/operation.h"
#include "symbols/fields/spot.h"

#define SCOPE_DEPTH_LIMIT 256
#define BINDING_LIMIT (1 << 20)
#define NO_FRAME_BASE UNTRACKED

struct variable_reader {
	struct variables *variables;
	struct types *types;
	uint8_t frame_base;
};

static bool is_constant(const Dwarf_Op *op, int64_t *constant)
{
	bool literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;

	*constant = literal ? op->atom - DW_OP_lit0 : (int64_t)op->number;
	return literal || (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts);
}

/* Takes a register plus constants, as a value or as an address, and nothing else. */
static bool read_place(const struct variable_reader *reader, const Dwarf_Op *op,
		       const Dwarf_Op *end, struct binding *binding)
{
	uint64_t offset = op->number;
	int64_t constant;

	binding->offset = 0;
	binding->in_memory = false;
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) {
		binding->base = op->atom - DW_OP_reg0;
		return op + 1 == end;
	}
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		binding->base = op->atom - DW_OP_breg0;
	else if (op->atom == DW_OP_fbreg && reader->frame_base != NO_FRAME_BASE)
		binding->base = reader->frame_base;
	else
		return false;
	for (op++; op < end; op++) {
		if (op->atom == DW_OP_plus_uconst)
			offset += op->number;
		else if (op + 1 < end && is_constant(op, &constant) &&
			 (op[1].atom == DW_OP_plus || op[1].atom == DW_OP_minus))
			offset += (++op)->atom == DW_OP_plus ? (uint64_t)constant
							     : -(uint64_t)constant;
		else
			break;
	}
	binding->offset = (int32_t)offset;
	binding->in_memory = op == end;
	return binding->offset == (int64_t)offset &&
	       (op == end || (op + 1 == end && op->atom == DW_OP_stack_value));
}

static void add_binding(struct variable_reader *reader, struct binding binding)
{
	struct reach piece = { .offset = (int64_t)binding.piece_start };
	struct binding *slot;
	struct spot spot;

	if (!binding.in_memory) {
		if (binding.base == FRAME_ADDRESS ||
		    (binding.piece_size ?: binding.type->size) != sizeof(uint64_t) ||
		    spot_in_object(binding.type, piece, NULL, &spot))
			return;
		binding.type = spot_target(reader->types, &spot);
	}
	if (!binding.type || reader->variables->bindings.len == BINDING_LIMIT)
		return;
	slot = effort_check(reader->types->effort, array_push(&reader->variables->bindings));
	if (slot)
		*slot = binding;
}

static void add_pieces(struct variable_reader *reader, struct binding binding, const Dwarf_Op *ops,
		       size_t nr_ops)
{
	const Dwarf_Op *end = ops + nr_ops;

	while (ops < end) {
		const Dwarf_Op *piece = ops;

		while (piece < end && piece->atom != DW_OP_piece && piece->atom != DW_OP_bit_piece)
			piece++;
		if (piece < end && (piece->atom == DW_OP_bit_piece || piece->number > UINT32_MAX))
			return;
		binding.piece_size = piece < end ? piece->number : 0;
		if (piece > ops && read_place(reader, ops, piece, &binding))
			add_binding(reader, binding);
		binding.piece_start += binding.piece_size;
		ops = piece + (piece < end);
	}
}

/* A location without a range of its own holds throughout the variable's scope. */
static void read_variable(struct variable_reader *reader, Dwarf_Die *die, Dwarf_Die *scope)
{
	struct effort_limit *effort = reader->types->effort;
	struct binding binding = {};
	Dwarf_Attribute location;
	ptrdiff_t at = 0;
	Dwarf_Addr base;
	size_t nr_ops;
	Dwarf_Op *ops;

	if (!dwarf_attr(die, DW_AT_location, &location))
		return;
	binding.type = type_of(reader->types, die);
	binding.name = dwarf_diename(die);
	if (!binding.type || binding.type->kind == TYPE_NUMBER)
		return;
	while (effort_goes_on(effort) &&
	       (at = dwarf_getlocations(&location, at, &base, &binding.start, &binding.end, &ops,
					&nr_ops)) > 0) {
		ptrdiff_t range = 0;

		if (binding.end != (Dwarf_Addr)-1) {
			add_pieces(reader, binding, ops, nr_ops);
			continue;
		}
		while (effort_goes_on(effort) &&
		       (range = dwarf_ranges(scope, range, &base, &binding.start, &binding.end)) >
			       0)
			add_pieces(reader, binding, ops, nr_ops);
		return;
	}
}

static void read_call(struct variable_reader *reader, Dwarf_Die *die, unsigned int return_pc,
		      unsigned int origin)
{
	Dwarf_Attribute attribute;
	struct callee *callee;
	Dwarf_Die function;
	Dwarf_Addr address;

	if (dwarf_formaddr(dwarf_attr(die, return_pc, &attribute), &address) ||
	    !entry_follow(die, origin, &function) || dwarf_tag(&function) != DW_TAG_subprogram)
		return;
	callee = effort_check(reader->types->effort,
			      dict_get(&reader->variables->callees, &address));
	if (!callee)
		return;
	callee->result = type_pointed_to(reader->types, type_of(reader->types, &function));
	callee->never_returns = dwarf_hasattr_integrate(&function, DW_AT_noreturn);
}

static void read_scope(struct variable_reader *reader, Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;

	for (int end = depth < SCOPE_DEPTH_LIMIT ? dwarf_child(scope, &die) : 1;
	     !end && effort_goes_on(reader->types->effort); end = dwarf_siblingof(&die, &die)) {
		switch (dwarf_tag(&die)) {
		case DW_TAG_variable:
		case DW_TAG_formal_parameter:
			read_variable(reader, &die, scope);
			break;
		case DW_TAG_call_site:
			read_call(reader, &die, DW_AT_call_return_pc, DW_AT_call_origin);
			break;
		case DW_TAG_GNU_call_site:
			read_call(reader, &die, DW_AT_low_pc, DW_AT_abstract_origin);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_inlined_subroutine:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
			read_scope(reader, &die, depth + 1);
			break;
		default:
			break;
		}
	}
}

static uint8_t frame_base_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	size_t nr_ops;
	Dwarf_Op *op;

	if (!dwarf_attr(function, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation(&attribute, &op, &nr_ops) || nr_ops != 1)
		return NO_FRAME_BASE;
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return op->atom - DW_OP_reg0;
	return op->atom == DW_OP_call_frame_cfa ? FRAME_ADDRESS : NO_FRAME_BASE;
}

void variables_read(struct variables *variables, struct types *types, Dwarf_Die *function)
{
	struct variable_reader reader = { variables, types, frame_base_of(function) };

	read_scope(&reader, function, 0);
}

void variables_free(struct variables *variables)
{
	array_free(&variables->bindings);
	dict_free(&variables->callees);
}
