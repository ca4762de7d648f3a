// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/resolver.h"

#include "base/append.h"
#include "symbols/fields/block_routines.h"
#include "symbols/fields/dataflow.h"
#include "symbols/fields/layout.h"
#include "symbols/limits.h"

/* So that one which is resumed has nearly as much room as a new one. */
#define SUSPENDED_BYTES_LIMIT (FIELD_BYTES_LIMIT / 8)

struct field_query {
	uint64_t offset;
	uint64_t use;
};

struct field_resolver {
	struct code_file *file;
	struct typed_program program;
	bool can_decode;
	bool from_pmu;
	DICT(struct field_query, struct data_field) found;

	const void *function; /* the entry of the one that the rest describes */
	enum field_gap gap;
	struct routine routine;
	struct dataflow flow;
};

static void begin_pass(struct field_resolver *resolver, struct code_file *file)
{
	struct typed_program *program = &resolver->program;

	resolver->file = file;
	program->elf = &file->elf;
	program->symbols = &file->symbols;
	program->effort.deadline_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + FIELD_TIME_LIMIT_NS;
}

static void leave_function(struct field_resolver *resolver)
{
	dataflow_free(&resolver->flow);
	routine_free(&resolver->routine);
	resolver->function = NULL;
}

struct field_resolver *field_resolver_new(struct code_file *file, bool from_pmu)
{
	struct field_resolver *resolver = calloc(1, sizeof(*resolver));
	struct typed_program *program;

	if (!resolver)
		return NULL;
	begin_pass(resolver, file);
	resolver->from_pmu = from_pmu;
	program = &resolver->program;
	program->effort.bytes_left = FIELD_BYTES_LIMIT;
	program->units.effort = program->types.effort = &program->effort;
	program->types.units = &program->units;
	program->units.dwarf = file->lines ? lines_dwarf(file->lines) : NULL;
	resolver->can_decode = (file->lines || is_c_library(file->path)) &&
			       disassembler_open(&program->disassembler, &file->elf);
	return resolver;
}

void field_resolver_free(struct field_resolver *resolver)
{
	if (!resolver)
		return;
	leave_function(resolver);
	program_free(&resolver->program);
	dict_free(&resolver->found);
	free(resolver);
}

struct field_resolver *field_resolver_resume(struct code_file *file, bool from_pmu)
{
	CLEANUP(field_resolver_freep) struct field_resolver *kept = take(file->fields);

	if (kept)
		code_file_keep_fields(file, NULL);
	if (!kept || kept->from_pmu != from_pmu)
		return field_resolver_new(file, from_pmu);
	begin_pass(kept, file);
	return take(kept);
}

void field_resolver_suspend(struct field_resolver *resolver)
{
	/* What was found without the file's code, or on half of the facts, must not last. */
	if (!resolver || !resolver->file->lines || resolver->program.effort.spent ||
	    !elf_is_unchanged(&resolver->file->elf) || code_file_is_closed(resolver->file) ||
	    field_resolver_bytes(resolver) > SUSPENDED_BYTES_LIMIT) {
		field_resolver_free(resolver);
		return;
	}
	leave_function(resolver);
	code_file_keep_fields(resolver->file, resolver);
}

size_t field_resolver_bytes(const struct field_resolver *resolver)
{
	return resolver ? FIELD_BYTES_LIMIT - resolver->program.effort.bytes_left +
				  dict_bytes(&resolver->found)
			: 0;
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
	leave_function(resolver);
	resolver->function = function.addr;
	resolver->gap = routine_read(&resolver->routine, &program->disassembler, program->elf,
				     &program->types, &function);
	if (!resolver->gap && !dataflow_solve(&resolver->flow, program, &resolver->routine))
		resolver->gap = GAP_TOO_COSTLY;
	return resolver->gap;
}

static const char *name_origin(struct types *types, const struct pointer_origin *origin)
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
	uint8_t width = now->code->operation.operand.width;

	return address->kind == VALUE_POINTER && address->type->size == 1 && width > 1 &&
	       address->reach.stride > width;
}

static enum field_gap name_target(struct types *types, const struct access_target *found,
				  struct data_field *field)
{
	int member;

	field->layout = type_layout(types, found->spot.owner);
	if (!field->layout)
		return GAP_TOO_COSTLY;
	if (!field->layout->nr_members) {
		field->via = name_origin(types, &found->origin);
		return GAP_NONE;
	}
	member = layout_member_at(field->layout, found->spot.offset);
	field->member = member;
	return member < 0 ? GAP_OUTSIDE : GAP_NONE;
}

/* Of what lies in the frame, only structs are worth a name. */
static enum field_gap locate(const struct code_point *now, struct value address,
			     struct access_target *found)
{
	enum field_gap gap = point_locate(now, address, NULL, found);

	return address.kind == VALUE_STACK && (gap || found->spot.owner->kind != TYPE_STRUCT)
		       ? GAP_STACK
		       : gap;
}

static enum field_gap name_access(const struct code_point *now, struct data_field *field)
{
	struct value address = point_address(now);
	struct access_target found;
	enum field_gap gap = locate(now, address, &found);

	if (gap || is_record_in_bytes(now, &address))
		return gap ?: GAP_UNTYPED;
	prefer_bit_field(now, &found.spot);
	return name_target(&now->program->types, &found, field);
}

/* As in memcpy(header + 1, ...). */
static bool is_payload(const struct value *address)
{
	return address->kind == VALUE_POINTER && address->type->kind == TYPE_STRUCT &&
	       !address->type->open_ended && !address->reach.stride &&
	       address->reach.offset == (int64_t)address->type->size;
}

/*
 * A block is taken to stay within an array of bytes that it starts in, unless that is also the
 * start of the struct, which may be copied whole.
 */
static enum field_gap name_argument(const struct code_point *now, int argument,
				    struct data_field *field)
{
	const struct instruction_set *set = now->program->disassembler.set;
	struct value address = now->state->registers[set->arguments[argument]];
	const struct data_member *member;
	struct access_target found;
	enum field_gap gap;

	if (is_payload(&address)) {
		field->layout = type_layout(&now->program->types, address.type);
		field->member = PAYLOAD;
		return field->layout ? GAP_NONE : GAP_TOO_COSTLY;
	}
	gap = locate(now, address, &found) ?: name_target(&now->program->types, &found, field);
	if (gap)
		return gap == GAP_STACK ? gap : GAP_BLOCK;
	member = data_field_member(field);
	if (member && !(found.spot.offset && found.spot.leaf && found.spot.leaf->size == 1 &&
			member->size != 1))
		field->member = SEVERAL_MEMBERS;
	return GAP_NONE;
}

static enum field_gap name_either(const struct code_point *now, int first, int second,
				  struct data_field *field)
{
	struct types *types = &now->program->types;
	struct data_field other = {};
	enum field_gap gap = name_argument(now, first, field);
	char both[2 * TYPE_NAME_SIZE] = "";

	if (first == second)
		return gap;
	if (gap != name_argument(now, second, &other) ||
	    (!gap && (field->layout->name != other.layout->name || field->member != other.member)))
		return GAP_BLOCK;
	if (!gap && field->via != other.via) {
		append(both, sizeof(both), "%s or %s", field->via ?: "another",
		       other.via ?: "another");
		field->via = effort_check(types->effort, dict_intern(&types->names, both));
	}
	return gap;
}

static enum field_gap name_block(struct field_resolver *resolver, const struct code_point *now,
				 enum field_use use, struct data_field *field)
{
	const struct operation *call = &now->code->operation;
	const char *symbol = symbol_table_find(&resolver->file->symbols, call->target);
	const struct block_routine *routine =
		call->flow == FLOW_CALL ? block_routine_find(symbol) : NULL;

	if (!routine || (use == USE_WRITTEN && routine->written == NO_ARGUMENT))
		return GAP_NOT_RECORDED;
	dataflow_replay(&resolver->flow, now);
	if (use == USE_WRITTEN)
		return name_argument(now, routine->written, field);
	if (use == USE_EITHER && routine->written != NO_ARGUMENT)
		return name_either(now, routine->read, routine->written, field);
	return name_either(now, routine->read, routine->also_read, field);
}

static enum field_gap resolve(struct field_resolver *resolver, uint64_t offset, enum field_use use,
			      struct data_field *field)
{
	const struct routine *routine = &resolver->routine;
	struct frame_state state;
	struct code_point now = { &resolver->program, routine, NULL, &state };
	enum field_gap gap = GAP_NO_DEBUG_INFO;
	uint64_t address;
	size_t after;

	if (resolver->file->lines && elf_address_of(&resolver->file->elf, offset, &address))
		gap = enter_function(resolver, address);
	if (gap)
		return use == USE_OWN ? gap : GAP_NOT_RECORDED;
	after = routine_seek(routine, address + 1);
	if (!after)
		return GAP_UNDECODED;
	now.code = &routine->code.at[after - 1];
	if (use != USE_OWN)
		return name_block(resolver, &now, use, field);
	if (now.code->operation.address != address)
		return GAP_UNDECODED;
	if (resolver->from_pmu && now.code->operation.flow == FLOW_BRANCH && after > 1 &&
	    now.code[-1].operation.fuses && now.code[-1].block == now.code->block)
		now.code--;
	if (now.code->operation.gap)
		return now.code->operation.gap;
	dataflow_replay(&resolver->flow, &now);
	return name_access(&now, field);
}

struct data_field field_resolver_find(struct field_resolver *resolver, uint64_t offset,
				      enum field_use use)
{
	const struct effort_limit *effort = &resolver->program.effort;
	const struct field_query query = { offset, use };
	struct data_field field = {}, *known = dict_find(&resolver->found, &query);
	enum field_gap gap;

	if (known)
		return *known;
	gap = effort->spent ? GAP_NONE : resolve(resolver, offset, use, &field);
	if (effort->spent)
		return (struct data_field){ .gap = GAP_TOO_COSTLY };
	if (gap)
		field = (struct data_field){ .gap = gap };
	known = dict_get(&resolver->found, &query);
	if (known)
		*known = field;
	return field;
}

enum field_use field_resolver_callers_use(struct field_resolver *resolver, uint64_t offset)
{
	const struct disassembler *disassembler = &resolver->program.disassembler;
	uint8_t bytes[LONGEST_INSTRUCTION];
	struct operation operation;

	if (!resolver->can_decode || !is_c_library(resolver->file->path) ||
	    elf_read(&resolver->file->elf, offset, bytes, sizeof(bytes)))
		return USE_OWN;
	disassemble(disassembler, bytes, sizeof(bytes), offset, &operation);
	if ((operation.gap && operation.gap != GAP_BLOCK) || operation.operand.in_file ||
	    operation.operand.base == disassembler->set->sp)
		return USE_OWN;
	return operation.use;
}

struct variable_shape field_resolver_variable(struct field_resolver *resolver, uint64_t address)
{
	struct variable_shape shape = {};
	struct object object;
	Dwarf_Die range;

	if (!resolver->program.units.dwarf ||
	    !program_global(&resolver->program, (int64_t)address, &object) ||
	    object.start != (int64_t)address)
		return shape;
	shape.is_array = object.type->kind == TYPE_ARRAY;
	shape.has_one_index = shape.is_array && object.type->target->kind != TYPE_ARRAY &&
			      !dwarf_child(&object.type->die, &range) &&
			      dwarf_siblingof(&range, &range);
	while (object.type->kind == TYPE_ARRAY)
		object.type = object.type->target;
	shape.element = type_layout(&resolver->program.types, object.type);
	return shape;
}

const struct data_member *variable_member(const struct variable_shape *shape, uint64_t offset)
{
	const struct data_member *member;
	int index;

	if (!shape->element)
		return NULL;
	offset = shape->is_array ? offset % shape->element->size : offset;
	index = layout_member_at(shape->element, offset);
	member = index < 0 ? NULL : &shape->element->members[index];
	return member && (!member->size || offset - member->offset < member->size) ? member : NULL;
}
