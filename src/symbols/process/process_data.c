// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/process/process_data.h"

#include "base/dict.h"
#include "symbols/process/process_code.h"

/* Of forks within about a second, each by the child of the last. */
#define FORK_DEPTH_LIMIT 64

/* The side band is read ahead of the calls, so a child that was forked later may be known. */
static int allocate_in(struct processes *processes, struct process *process,
		       const struct allocation_call *call, int depth)
{
	if (data_space_allocate(&process->data, call))
		return -ENOMEM;
	for (size_t i = process->forks.len; i-- && depth < FORK_DEPTH_LIMIT;) {
		struct recent_fork fork = process->forks.at[i];
		struct process *child;

		if (fork.time_ns < call->time_ns)
			break;
		child = process_at(processes_get(processes, fork.pid), fork.time_ns);
		if (child && allocate_in(processes, child, call, depth + 1))
			return -ENOMEM;
	}
	return 0;
}

int processes_allocate(struct processes *processes, const struct allocation_call *call)
{
	struct process *process = process_at(processes_get(processes, call->pid), call->time_ns);

	return process ? allocate_in(processes, process, call, 0) : 0;
}

/* Never 0, and within the integers that files can hold. */
static uint64_t identity(uint64_t a, uint64_t b, uint64_t c)
{
	const uint64_t words[] = { a, b, c };

	return hash_bytes(words, sizeof(words)) >> 1 | 1;
}

/* How far from its linked addresses the file of this code lies. */
static bool find_bias(const struct elf_file *elf, const struct mapping_span *code, uint64_t *bias)
{
	for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + elf->nr_segments;
	     segment++) {
		*bias = code->start - code->offset - (segment->p_vaddr - segment->p_offset);
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    segment->p_offset < code->offset + (code->end - code->start) &&
		    code->offset < segment->p_offset + segment->p_filesz)
			return true;
	}
	return false;
}

static const Elf64_Phdr *segment_at(const struct elf_file *elf, uint64_t address)
{
	for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + elf->nr_segments;
	     segment++) {
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
			return segment;
	}
	return NULL;
}

static void describe_section(const struct elf_file *elf, const Elf64_Phdr *segment,
			     uint64_t address, struct data_place *found)
{
	found->section = "data";
	found->linked_start = segment->p_vaddr;
	found->size = segment->p_memsz;
	for (const Elf64_Shdr *section = elf->sections; section < elf->sections + elf->nr_sections;
	     section++) {
		if ((section->sh_flags & (SHF_ALLOC | SHF_TLS)) != SHF_ALLOC ||
		    address - section->sh_addr >= section->sh_size)
			continue;
		found->section = elf_section_name(elf, section);
		found->linked_start = section->sh_addr;
		found->size = section->sh_size;
	}
}

/* Nothing tells that a library was unloaded, but a loader maps its later parts at fixed places. */
static bool may_be_part_of(const struct mapping_span *data, const struct mapping_span *code)
{
	return !data || data->backing->id.inode == code->backing->id.inode ||
	       (!data->backing->id.inode &&
		(data->backing->allocation->is_fixed || code->backing->is_program ||
		 !data->backing->allocation->is_call));
}

/* Most of .bss is anonymous memory, so only the program headers can tell. */
static int find_global(struct processes *processes, struct process *process,
		       const struct mapping_span *code, uint64_t address, struct data_place *found)
{
	const struct range *variable;
	const Elf64_Phdr *segment;
	struct code_file *file;
	uint64_t bias;

	if (!code->backing->file && process_open_backing(processes, process, code, EFFORT_FULL))
		return -ENOMEM;
	file = code->backing->file;
	if (!file || file->kind != CODE_ELF || !find_bias(&file->elf, code, &bias))
		return 0;
	segment = segment_at(&file->elf, address - bias);
	if (!segment)
		return 0;
	if (!file->has_variables)
		file_cache_reopen(processes->files, file);
	variable = code_file_variable(file, address - bias);
	if (!variable && !(segment->p_flags & PF_W))
		return 0;
	code_file_note_sample(file);
	found->class = DATA_GLOBAL;
	found->file = file;
	found->maker = found->name = NULL;
	if (variable) {
		found->name = symbol_name(&file->variables, variable);
		found->linked_start = variable->start;
		found->size = variable->end - variable->start;
	} else {
		describe_section(&file->elf, segment, address - bias, found);
	}
	found->start = found->linked_start + bias;
	found->memory = found->mapping = identity(process->pid, process->since_ns, code->since_ns);
	found->position = address;
	return 0;
}

static void describe_mapping(const struct process *process, const struct mapping_span *span,
			     uint64_t address, struct data_place *found)
{
	const struct backing *backing = span->backing;
	const struct allocation *allocation = backing->allocation;
	uint64_t offset = span->offset + (address - span->start);

	*found = (struct data_place){
		.class = allocation->class,
		.is_first_stack = allocation->grows && allocation->class == DATA_STACK,
		.name = allocation->class == DATA_FILE ? backing->path : NULL,
		.maker = allocation->class == DATA_ANONYMOUS ? allocation->maker : NULL,
		.start = allocation->start,
		.size = allocation->size,
		.mapping = identity(process->pid, process->since_ns,
				    allocation->grows ? allocation->class
						      : backing->seen_ns + allocation->start),
		.position = address,
	};
	found->memory = allocation->class ? found->mapping : 0;
	if (allocation->is_shared && backing->id.inode) {
		found->memory = identity(0, backing->id.device, backing->id.inode);
		found->position = offset;
	}
	/* A file is one object however often it is mapped, and reaches as far as any mapping. */
	if (allocation->class == DATA_FILE && backing->id.inode) {
		found->start = address - offset;
		found->size = allocation->start + allocation->size - found->start;
		found->mapping = identity(0, backing->id.device, backing->id.inode);
	}
}

int process_find_data(struct processes *processes, struct process *process, uint64_t address,
		      uint64_t time_ns, struct data_place *found)
{
	const struct mapping_span *span = data_space_find(&process->data, address, time_ns);

	*found = (struct data_place){};
	if (span)
		describe_mapping(process, span, address, found);
	/* An allocation that was forgotten may have been any of several. */
	if (span && !span->backing->allocation->is_call && !span->backing->allocation->is_shared &&
	    process->data.calls.forgot_some)
		found->memory = 0;
	for (int side = 0; side < 2 && found->class != DATA_GLOBAL; side++) {
		const struct mapping_span *code =
			address_space_beside(&process->space, address, side);

		if (code && code->since_ns <= time_ns && code->backing->kind == BACKING_FILE &&
		    may_be_part_of(span, code) &&
		    find_global(processes, process, code, address, found))
			return -ENOMEM;
	}
	return 0;
}
