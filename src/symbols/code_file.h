/* SPDX-License-Identifier: BSD-2-Clause */
/* One source of code, and the tables that are read from it when they are first needed. */
#pragma once

#include "symbols/elf/debuginfod.h"
#include "symbols/elf/lines.h"
#include "symbols/jit_names.h"
#include "symbols/process/proc.h"
#include "symbols/process/root.h"
#include "symbols/unwind/rules.h"

#define VDSO32_PATH "[vdso32]"

enum code_kind {
	CODE_ELF,
	CODE_JIT,
	CODE_KERNEL,
	CODE_OPAQUE, /* not found, or not ELF: its addresses stay offsets */
};

/* The bytes that all files together may still take. */
struct allowance {
	size_t tables;
	size_t dwarf;
	size_t copies;
};

struct field_resolver;

struct code_file {
	enum code_kind kind;
	const char *path; /* as the process saw it */
	struct allowance *allowance;
	struct allowance taken;
	struct root *root; /* held; where its debug files are; may be NULL */

	unsigned int holders; /* mappings; with none, and no sample, it is soon freed */
	uint64_t used_ns;
	bool sampled;
	int trouble;	   /* the first thing that cost it names or rules, as -errno */
	int lines_trouble; /* likewise, for lines alone */

	struct elf_file elf;
	struct symbol_table symbols;
	struct symbol_table debug_symbols;
	struct symbol_table variables;
	struct range_index bounds; /* of functions, for those without a symbol */
	struct rules rules;
	struct lines *lines;
	struct go_table go_lines;      /* for a Go program without DWARF */
	struct field_resolver *fields; /* kept for the next profile; it points into `lines` */
	bool has_symbols;
	bool has_debug_symbols;
	bool has_variables;
	bool has_bounds;
	bool has_rules;
	bool has_lines;

	struct inode_id mapped_as; /* its key among the inodes, while it is open */
	struct proc_identity jit_process;
	struct jit_program *jit; /* held; NULL if there is no telling which map is its own */
};

static inline struct code_file *code_file_hold(struct code_file *file)
{
	if (file)
		file->holders++;
	return file;
}

static inline void code_file_release(struct code_file *file)
{
	if (file)
		file->holders--;
}

static inline bool code_file_is_closed(const struct code_file *file)
{
	return file->kind == CODE_ELF && file->elf.fd < 0 && !file->elf.copy;
}

/* Frees what it holds, but not `file` itself. */
void code_file_clear(struct code_file *file);
/* Moves all that was read from a file to another of the same contents, which has read nothing. */
void code_file_move_tables(struct code_file *to, struct code_file *from);
void code_file_note_sample(struct code_file *file);
/* Reads the names now, since the file may soon be out of reach. */
void code_file_save_names(struct code_file *file);
void code_file_drop_rules(struct code_file *file);
/* Takes over a resolver of this file, or NULL, and frees the one that it had. */
void code_file_keep_fields(struct code_file *file, struct field_resolver *fields);
/* Unless they could not be read again. */
void code_file_drop_lines(struct code_file *file);
/* Keeps a private copy, if the file is small and may be overwritten in place. */
void code_file_protect(struct code_file *file);

/* Fails only for lack of memory. The rules last until the next call. See rules_inspect(). */
int code_file_facts(struct code_file *file, struct frame_place place, bool inspect,
		    struct place_facts *found);

void code_file_read_lines(struct code_file *file, struct debuginfod *debuginfod);
/* The symbol in `variables` that holds a linked address, or NULL. */
const struct range *code_file_variable(struct code_file *file, uint64_t address);
/* Fills `lines` as lines_find() does, with at least one; the last may have no `system_name`. */
size_t code_file_describe(struct code_file *file, uint64_t offset, struct debuginfod *debuginfod,
			  struct source_line lines[static INLINE_DEPTH_LIMIT]);
/* Where the unwind tables say that the function at `offset` starts; failing that, `offset`. */
uint64_t code_file_function_start(struct code_file *file, uint64_t offset);
struct code_segment code_file_segment(const struct code_file *file, uint64_t offset);
/* Call it after code_file_describe(). */
struct code_extent code_file_extent(const struct code_file *file, uint64_t offset);
