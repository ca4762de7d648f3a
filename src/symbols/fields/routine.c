// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/routine.h"

#include <dwarf.h>

#define CODE_BYTES_LIMIT (512 << 10)
/* Over all instructions of a function. */
#define LIVE_BINDING_LIMIT (8 << 20)

bool disassembler_open(struct disassembler *disassembler, const struct elf_file *elf)
{
	const struct instruction_set *set =
		elf->header.e_machine == EM_AARCH64 ? &arm64_instructions : &x86_64_instructions;

	*disassembler = (struct disassembler){ .set = set };
	if (elf->header.e_machine != set->machine || !elf_is_64_bit(elf) ||
	    cs_open(set->arch, set->mode, &disassembler->handle) ||
	    cs_option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON))
		return false;
	disassembler->instruction = cs_malloc(disassembler->handle);
	return disassembler->instruction;
}

void disassembler_close(struct disassembler *disassembler)
{
	if (disassembler->instruction)
		cs_free(disassembler->instruction, 1);
	if (disassembler->handle)
		cs_close(&disassembler->handle);
}

static bool read_code(const struct elf_file *elf, uint64_t address, void *bytes, size_t size)
{
	for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + elf->nr_segments;
	     segment++) {
		uint64_t into = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && address >= segment->p_vaddr &&
		    size <= sub_or_zero(segment->p_filesz, into))
			return elf_read(elf, segment->p_offset + into, bytes, size) == 0;
	}
	return false;
}

/* After bytes that mean nothing to the disassembler: the next place where an instruction starts. */
static uint64_t next_boundary(const struct routine *routine, struct effort_limit *effort,
			      uint64_t after, uint64_t end)
{
	array_for_each(code, &routine->code) {
		if (effort_goes_on(effort) && code->operation.target > after)
			end = MIN(end, code->operation.target);
	}
	array_for_each(binding, &routine->variables.bindings) {
		if (effort_goes_on(effort) && binding->start > after)
			end = MIN(end, binding->start);
	}
	return end;
}

void disassemble(const struct disassembler *disassembler, const uint8_t *bytes, size_t size,
		 uint64_t address, struct operation *operation)
{
	const struct instruction_set *set = disassembler->set;
	cs_insn *instruction = disassembler->instruction;

	*operation = (struct operation){ .address = address,
					 .gap = GAP_NO_ACCESS,
					 .use = USE_EITHER,
					 .operand = { .base = UNTRACKED, .index = ZERO } };
	if (!cs_disasm_iter(disassembler->handle, &bytes, &size, &address, instruction)) {
		operation->gap = GAP_UNDECODED;
		operation->size = set->fixed_size;
		operation->clobbers = ~(UINT32_C(1) << set->sp);
		return;
	}
	operation->size = instruction->size;
	set->translate(disassembler->handle, instruction, operation);
}

static enum field_gap decode_range(struct routine *routine, const struct disassembler *disassembler,
				   const struct elf_file *elf, struct effort_limit *effort,
				   uint64_t start, uint64_t end)
{
	CLEANUP(freep) uint8_t *bytes = malloc(end - start);

	if (!bytes || !read_code(elf, start, bytes, end - start))
		return bytes ? GAP_UNDECODED : GAP_TOO_COSTLY;
	for (uint64_t address = start; address < end;) {
		struct decoded *code = effort_check(effort, array_push(&routine->code));
		const struct callee *callee;

		if (!code || !effort_goes_on(effort))
			return GAP_TOO_COSTLY;
		disassemble(disassembler, bytes + (address - start), end - address, address,
			    &code->operation);
		address = code->operation.size ? address + code->operation.size
					       : next_boundary(routine, effort, address, end);
		callee = dict_find(&routine->variables.callees, &address);
		if (code->operation.flow == FLOW_CALL && callee && callee->never_returns)
			code->operation.flow = FLOW_STOP;
	}
	return GAP_NONE;
}

static int compare_code(const void *first, const void *second)
{
	return COMPARE(((const struct decoded *)first)->operation.address,
		       ((const struct decoded *)second)->operation.address);
}

size_t routine_seek(const struct routine *routine, uint64_t address)
{
	size_t low = 0, high = routine->code.len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (routine->code.at[middle].operation.address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct decoded *routine_find(const struct routine *routine, uint64_t address)
{
	size_t index = routine_seek(routine, address);

	return index < routine->code.len && routine->code.at[index].operation.address == address
		       ? &routine->code.at[index]
		       : NULL;
}

static bool attach_bindings(struct routine *routine)
{
	size_t count = 0;

	array_for_each(binding, &routine->variables.bindings) {
		size_t end = routine_seek(routine, binding->end);

		for (size_t i = routine_seek(routine, binding->start); i < end; i++) {
			const struct binding **slot = array_push(&routine->code.at[i].bindings);

			if (!slot || ++count > LIVE_BINDING_LIMIT)
				return false;
			*slot = binding;
		}
	}
	return true;
}

/* The first range holds the entry; the others are parts that the compiler took to be cold. */
enum field_gap routine_read(struct routine *routine, const struct disassembler *disassembler,
			    const struct elf_file *elf, struct types *types, Dwarf_Die *function)
{
	Dwarf_Addr base, start, end, entry = 0;
	uint64_t bytes_left = CODE_BYTES_LIMIT;
	enum field_gap gap = GAP_NONE;
	ptrdiff_t at = 0;

	variables_read(&routine->variables, types, function);
	while (!gap && (at = dwarf_ranges(function, at, &base, &start, &end)) > 0) {
		if (start >= end)
			continue;
		if (end - start > bytes_left)
			return GAP_TOO_COSTLY;
		bytes_left -= end - start;
		entry = entry ?: start;
		gap = decode_range(routine, disassembler, elf, types->effort, start, end);
	}
	if (gap || !routine->code.len)
		return gap ?: GAP_UNDECODED;
	array_sort(&routine->code, compare_code);
	return attach_bindings(routine) && routine_connect(routine, entry, disassembler->set->sp)
		       ? GAP_NONE
		       : GAP_TOO_COSTLY;
}

void routine_free(struct routine *routine)
{
	array_for_each(code, &routine->code)
		array_free(&code->bindings);
	array_free(&routine->code);
	array_free(&routine->blocks);
	array_free(&routine->order);
	variables_free(&routine->variables);
}
