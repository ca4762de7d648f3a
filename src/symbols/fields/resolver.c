// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/resolver.h"

#include "base/append.h"
#include "symbols/fields/dataflow.h"
#include "symbols/fields/layout.h"
#include "symbols/limits.h"

struct field_resolver {
	struct code_file *file;
	struct typed_program program;
	bool can_decode;

	const void *function; /* the entry of the one that the rest describes */
	enum field_gap gap;
	struct routine routine;
	struct dataflow flow;
};

struct field_resolver *field_resolver_new(struct code_file *file)
{
	struct field_resolver *resolver = calloc(1, sizeof(*resolver));
	struct typed_program *program;

	if (!resolver)
		return NULL;
	resolver->file = file;
	program = &resolver->program;
	program->elf = &file->elf;
	program->effort.deadline_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + FIELD_TIME_LIMIT_NS;
	program->effort.bytes_left = FIELD_BYTES_LIMIT;
	program->units.effort = program->types.effort = &program->effort;
	program->types.units = &program->units;
	if (file->lines) {
		program->units.dwarf = lines_dwarf(file->lines);
		resolver->can_decode = disassembler_open(&program->disassembler, &file->elf);
	}
	return resolver;
}

void field_resolver_free(struct field_resolver *resolver)
{
	if (!resolver)
		return;
	dataflow_free(&resolver->flow);
	routine_free(&resolver->routine);
	program_free(&resolver->program);
	free(resolver);
}

static enum field_gap enter_function(struct field_resolver *resolver, uint64_t address)
{
	struct typed_program *program = &resolver->program;
	Dwarf_Die function;
	int ret = lines_find_function(resolver->file->lines, address, &function);

	if (ret)
		return ret == -ENOENT	 ? GAP_NO_DEBUG_INFO
		       : ret == -ENOTSUP ? GAP_SPLIT_DWARF
					 : GAP_TOO_COSTLY;
	if (!resolver->can_decode)
		return GAP_UNDECODED;
	if (function.addr == resolver->function)
		return resolver->gap;
	dataflow_free(&resolver->flow);
	routine_free(&resolver->routine);
	resolver->function = function.addr;
	resolver->gap = routine_read(&resolver->routine, &program->disassembler, program->elf,
				     &program->types, &function);
	if (!resolver->gap && !dataflow_solve(&resolver->flow, program, &resolver->routine))
		resolver->gap = GAP_TOO_COSTLY;
	return resolver->gap;
}

static const char *name_origin(struct types *types, const struct origin *origin)
{
	const struct data_layout *layout = origin->owner ? type_layout(types, origin->owner) : NULL;
	int member = layout ? layout_member_at(layout, origin->offset) : -1;
	char name[TYPE_NAME_SIZE] = "";

	if (member >= 0)
		append(name, sizeof(name), "%s.%s", layout->name, layout->members[member].name);
	else if (origin->variable)
		append(name, sizeof(name), "%s", origin->variable);
	return *name ? effort_check(types->effort, dict_intern(&types->names, name)) : NULL;
}

/* Compilers reach a bit field through a whole word, which may start in an earlier member. */
static void prefer_bit_field(const struct code_point *now, struct spot *spot)
{
	uint64_t width = now->code->operation.operand.width;

	if (!spot->leaf || width > sizeof(uint64_t))
		return;
	for (uint64_t byte = spot->leaf->size; byte < width; byte++) {
		struct reach later = { .offset = (int64_t)(spot->offset + byte) };
		struct spot other;

		if (!spot_in_object(spot->owner, later, NULL, &other) && !other.leaf &&
		    other.owner == spot->owner) {
			*spot = other;
			return;
		}
	}
}

/* Allocators and Rust's Vec keep objects of any type behind a pointer to bytes. */
static bool is_record_in_bytes(const struct code_point *now, const struct value *address)
{
	return address->kind == VALUE_POINTER && address->type->size == 1 &&
	       address->reach.stride > 1 && now->code->operation.operand.width > 1;
}

static enum field_gap name_access(const struct code_point *now, struct data_field *field)
{
	struct types *types = &now->program->types;
	struct value address = point_address(now);
	struct access_target found;
	enum field_gap gap = point_locate(now, address, NULL, &found);
	int member;

	if (address.kind == VALUE_STACK && (gap || found.spot.owner->kind != TYPE_STRUCT))
		return GAP_STACK;
	if (gap)
		return gap;
	if (is_record_in_bytes(now, &address))
		return GAP_UNTYPED;
	prefer_bit_field(now, &found.spot);
	field->layout = type_layout(types, found.spot.owner);
	if (!field->layout)
		return GAP_TOO_COSTLY;
	if (!field->layout->nr_members) {
		field->via = name_origin(types, &found.origin);
		return GAP_NONE;
	}
	member = layout_member_at(field->layout, found.spot.offset);
	field->member = member;
	return member < 0 ? GAP_OUTSIDE : GAP_NONE;
}

static enum field_gap resolve(struct field_resolver *resolver, uint64_t offset,
			      struct data_field *field)
{
	struct frame_state state;
	struct code_point now = { &resolver->program, &resolver->routine, NULL, &state };
	enum field_gap gap;
	uint64_t address;

	if (!resolver->file->lines || !elf_address_of(&resolver->file->elf, offset, &address))
		return GAP_NO_DEBUG_INFO;
	gap = enter_function(resolver, address);
	if (gap)
		return gap;
	now.code = routine_find(&resolver->routine, address);
	if (!now.code || now.code->operation.gap)
		return now.code ? now.code->operation.gap : GAP_UNDECODED;
	dataflow_replay(&resolver->flow, &now);
	return name_access(&now, field);
}

struct data_field field_resolver_find(struct field_resolver *resolver, uint64_t offset)
{
	const struct effort *effort = &resolver->program.effort;
	struct data_field field = {};
	enum field_gap gap = effort->spent ? GAP_NONE : resolve(resolver, offset, &field);

	if (effort->spent)
		gap = GAP_TOO_COSTLY;
	return gap ? (struct data_field){ .gap = gap } : field;
}
