// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/code_file.h"

#include "symbols/demangle.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/function_bounds.h"
#include "symbols/elf/symbols.h"
#include "symbols/fields/resolver.h"
#include "symbols/limits.h"

#define SMALLEST_PAGE UINT64_C(4096)

static void settle(size_t *left, size_t *taken, size_t now_taken)
{
	*left = sub_or_zero(*left + *taken, now_taken);
	*taken = now_taken;
}

/* Brings the shared allowance in line with what the file holds now. */
static void account(struct code_file *file)
{
	settle(&file->allowance->tables, &file->taken.tables,
	       symbol_table_bytes(&file->symbols) + symbol_table_bytes(&file->debug_symbols) +
		       symbol_table_bytes(&file->variables) + range_index_bytes(&file->bounds) +
		       cfi_bytes(&file->rules.cfi));
	settle(&file->allowance->dwarf, &file->taken.dwarf,
	       lines_bytes(file->lines) + field_resolver_bytes(file->fields) +
		       file->go_lines.data.size);
	settle(&file->allowance->copies, &file->taken.copies,
	       file->elf.copy ? file->elf.status.st_size : 0);
}

static void free_lines(struct code_file *file)
{
	field_resolver_free(take(file->fields));
	lines_free(take(file->lines));
}

void code_file_keep_fields(struct code_file *file, struct field_resolver *fields)
{
	field_resolver_free(file->fields);
	file->fields = fields;
	account(file);
}

void code_file_clear(struct code_file *file)
{
	symbol_table_free(&file->symbols);
	symbol_table_free(&file->debug_symbols);
	symbol_table_free(&file->variables);
	range_index_free(&file->bounds);
	rules_free(&file->rules);
	free_lines(file);
	go_table_free(&file->go_lines);
	elf_close(&file->elf);
	jit_program_release(take(file->jit));
	root_release(take(file->root));
	account(file);
}

void code_file_move_tables(struct code_file *to, struct code_file *from)
{
	SWAP(to->symbols, from->symbols);
	SWAP(to->has_symbols, from->has_symbols);
	SWAP(to->debug_symbols, from->debug_symbols);
	SWAP(to->has_debug_symbols, from->has_debug_symbols);
	SWAP(to->bounds, from->bounds);
	SWAP(to->has_bounds, from->has_bounds);
	SWAP(to->rules, from->rules);
	SWAP(to->has_rules, from->has_rules);
	SWAP(to->lines, from->lines);
	SWAP(to->fields, from->fields);
	SWAP(to->go_lines, from->go_lines);
	SWAP(to->has_lines, from->has_lines);
	lines_set_root(to->lines, to->root);
	account(from);
	account(to);
}

static void read_symbols(struct code_file *file, const struct elf_file *elf,
			 struct symbol_table *table)
{
	table->byte_limit = MIN(SYMBOL_BYTES_LIMIT, file->allowance->tables);
	keep_first_failure(&file->trouble, elf_read_symbols(elf, table));
	account(file);
}

static void need_bounds(struct code_file *file)
{
	if (file->has_bounds)
		return;
	file->has_bounds = true;
	keep_first_failure(&file->trouble,
			   elf_read_function_bounds(&file->elf,
						    MIN(CFI_BYTES_LIMIT, file->allowance->tables),
						    &file->bounds));
	account(file);
}

static void need_symbols(struct code_file *file)
{
	if (!file->has_symbols)
		read_symbols(file, &file->elf, &file->symbols);
	file->has_symbols = true;
	/* A stripped file will need these, and may be out of reach by then. */
	if (!elf_section(&file->elf, ".symtab"))
		need_bounds(file);
}

static void read_debug_data(struct code_file *file, struct debuginfod *debuginfod, bool with_lines)
{
	struct debug_search search = { .root = file->root, .debuginfod = debuginfod };
	CLEANUP(elf_close) struct elf_file debug = { .fd = -1 };
	size_t limit = MIN(DWARF_BYTES_LIMIT, file->allowance->dwarf);
	const struct elf_file *source = &file->elf;

	snprintf(search.path, sizeof(search.path), "%s", file->path);
	if (!elf_section(source, ".debug_info") && debug_file_find(&search, source, &debug)) {
		source = &debug;
		if (!file->has_debug_symbols)
			read_symbols(file, &debug, &file->debug_symbols);
		file->has_debug_symbols = true;
	}
	if (!with_lines)
		return;
	if (elf_section(source, ".debug_info"))
		file->lines_trouble = lines_open(source, &search, file->path, limit, &file->lines);
	else
		file->lines_trouble = go_table_load(&file->go_lines, &file->elf, limit)
					      ?: search.mismatch ? DEBUG_FILE_MISMATCH
								 : 0;
	account(file);
}

/* Package managers replace files by renaming; builds and cp write over them. */
static bool may_be_overwritten(const struct code_file *file)
{
	return file->kind == CODE_ELF && !file->elf.copy &&
	       (after_prefix(file->path, "/usr/local/") ||
		(!after_prefix(file->path, "/usr/") && !after_prefix(file->path, "/lib")));
}

/* A launched command starts as a copy of us, and no running program can be written. */
static bool is_our_program(const struct code_file *file)
{
	struct stat own;

	return !stat("/proc/self/exe", &own) && own.st_dev == file->elf.status.st_dev &&
	       own.st_ino == file->elf.status.st_ino;
}

void code_file_protect(struct code_file *file)
{
	if (may_be_overwritten(file) && !is_our_program(file) &&
	    (size_t)file->elf.status.st_size <= MIN(COPY_LIMIT, file->allowance->copies) &&
	    !elf_keep_copy(&file->elf))
		account(file);
}

void code_file_note_sample(struct code_file *file)
{
	if (file->sampled)
		return;
	file->sampled = true;
	if (file->kind == CODE_JIT)
		jit_program_note_sample(file->jit);
	else if (may_be_overwritten(file))
		need_symbols(file);
}

void code_file_save_names(struct code_file *file)
{
	if (file->kind == CODE_ELF) {
		need_symbols(file);
		if (!file->has_debug_symbols && !file->has_lines)
			read_debug_data(file, NULL, false);
	}
}

void code_file_drop_rules(struct code_file *file)
{
	rules_free(&file->rules);
	file->has_rules = false;
	account(file);
}

void code_file_drop_lines(struct code_file *file)
{
	if (!file->lines || code_file_is_closed(file))
		return;
	free_lines(file);
	file->has_lines = false;
	account(file);
}

static struct place_facts *facts_at(struct code_file *file, struct frame_place place)
{
	if (!file->has_rules) {
		file->has_rules = true;
		keep_first_failure(&file->trouble,
				   cfi_load(&file->rules.cfi, &file->elf,
					    MIN(CFI_BYTES_LIMIT, file->allowance->tables)));
		account(file);
	}
	return rules_find(&file->rules, &file->elf, place);
}

int code_file_facts(struct code_file *file, struct frame_place place, bool inspect,
		    struct place_facts *found)
{
	struct place_facts *facts;

	*found = (struct place_facts){};
	if (file->kind != CODE_ELF)
		return 0;
	facts = facts_at(file, place);
	if (!facts)
		return -ENOMEM;
	if (inspect && !facts->inspected) {
		need_symbols(file);
		if (rules_inspect(&file->rules, &file->elf, &file->symbols, place, facts))
			return -ENOMEM;
	}
	*found = *facts;
	return 0;
}

static size_t find_lines(struct code_file *file, uint64_t address, struct source_line *lines)
{
	int count = file->lines ? lines_find(file->lines, address, lines) : 0;

	if (count < 0) {
		file->lines_trouble = count;
		free_lines(file);
	} else if (file->lines) {
		keep_first_failure(&file->lines_trouble, lines_loss(file->lines));
	}
	account(file);
	if (count > 0)
		return count;
	lines[0] = go_table_place(&file->go_lines, address);
	if (go_table_is_inlined(&file->go_lines, address))
		keep_first_failure(&file->lines_trouble, GO_DWARF_MISSING);
	return 1;
}

void code_file_read_lines(struct code_file *file, struct debuginfod *debuginfod)
{
	if (!file->has_lines)
		read_debug_data(file, debuginfod, true);
	file->has_lines = true;
}

const struct range *code_file_variable(struct code_file *file, uint64_t address)
{
	CLEANUP(elf_close) struct elf_file debug = { .fd = -1 };

	if (!file->has_variables) {
		struct debug_search search = { .root = file->root };
		bool is_stripped = !elf_section(&file->elf, ".symtab");

		snprintf(search.path, sizeof(search.path), "%s", file->path);
		file->has_variables = true;
		file->variables.byte_limit = MIN(SYMBOL_BYTES_LIMIT, file->allowance->tables);
		keep_first_failure(
			&file->trouble,
			elf_read_variables(
				is_stripped && debug_file_find(&search, &file->elf, &debug) &&
						elf_section(&debug, ".symtab")
					? &debug
					: &file->elf,
				&file->variables));
		account(file);
	}
	return range_index_find(&file->variables.index, address);
}

size_t code_file_describe(struct code_file *file, uint64_t offset, struct debuginfod *debuginfod,
			  struct source_line lines[static INLINE_DEPTH_LIMIT])
{
	struct source_line *function;
	uint64_t address;
	size_t count;

	lines[0] = (struct source_line){};
	if (file->kind != CODE_ELF || !elf_address_of(&file->elf, offset, &address))
		return 1;
	need_symbols(file);
	code_file_read_lines(file, debuginfod);

	count = find_lines(file, address, lines);
	function = &lines[count - 1];
	if (!symbol_table_describe(&file->debug_symbols, address, function))
		symbol_table_describe(&file->symbols, address, function);
	/* Rust's symbols are unique, and the files in its symbol tables are not source files. */
	if (function->system_name && !function->home_line &&
	    is_rust_symbol(function->system_name)) {
		function->home = NULL;
		function->ordinal = 0;
	}
	return count;
}

uint64_t code_file_function_start(struct code_file *file, uint64_t offset)
{
	const struct range *function;
	uint64_t address;

	if (file->kind != CODE_ELF || !elf_address_of(&file->elf, offset, &address))
		return offset;
	need_bounds(file);
	function = range_index_find(&file->bounds, address);
	return function && address - function->start <= offset
		       ? offset - (address - function->start)
		       : offset;
}

/* Rounded out as a loader would, which is what readers of profiles expect of a mapping. */
struct code_segment code_file_segment(const struct code_file *file, uint64_t offset)
{
	const Elf64_Phdr *segment =
		file->kind == CODE_ELF ? elf_segment_at(&file->elf, offset) : NULL;
	uint64_t lead;

	if (!segment)
		return (struct code_segment){};
	lead = MIN(segment->p_vaddr % MAX(segment->p_align, SMALLEST_PAGE), segment->p_offset);
	return (struct code_segment){
		.start = segment->p_vaddr - lead,
		.end = roundup(segment->p_vaddr + segment->p_filesz, SMALLEST_PAGE),
		.offset = segment->p_offset - lead,
	};
}

struct code_extent code_file_extent(const struct code_file *file, uint64_t offset)
{
	const struct range *symbol = NULL;
	uint64_t address;

	if (file->kind == CODE_ELF && elf_address_of(&file->elf, offset, &address))
		symbol = range_index_find(&file->debug_symbols.index, address)
				 ?: range_index_find(&file->symbols.index, address);
	if (!symbol)
		return (struct code_extent){};
	return (struct code_extent){ MIN(address - symbol->start, UINT32_MAX),
				     MIN(symbol->end - address - 1, UINT32_MAX) };
}
