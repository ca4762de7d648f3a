/* SPDX-License-Identifier: BSD-2-Clause */
/* The table of functions that the runtime of Go 1.18 and later needs, and so stripping leaves. */
#pragma once

#include "symbols/elf/reader.h"
#include "symbols/symbol_table.h"

/* A zeroed one is empty. */
struct go_table {
	struct section_data data;
	uint64_t nr_functions;
	uint64_t text;	/* the address that functions are counted from */
	uint64_t names; /* offsets into `data` */
	uint64_t units; /* for each, where the paths of its files are in `files` */
	uint64_t files;
	uint64_t steps;	    /* values that change from instruction to instruction */
	uint64_t functions; /* the index, which the functions' records follow */
	size_t flags_at;    /* within a record */
	uint8_t instruction_size;
};

/* A file without a table, or with one of an unknown layout, gives an empty one. */
int go_table_load(struct go_table *go, const struct elf_file *elf, size_t byte_limit);
void go_table_free(struct go_table *go);
int go_table_add_symbols(const struct go_table *go, struct symbol_table *table);
/* Sets `source` and `line`, where known. In inlined code they are those of the callee. */
struct source_line go_table_place(const struct go_table *go, uint64_t address);
bool go_table_is_inlined(const struct go_table *go, uint64_t address);

struct go_frame {
	uint32_t size; /* what x86-64 code has put on the stack since its function was called */
	bool switches_stack; /* so `size` holds only on the stack on which it was called */
};

/* False outside Go's functions, and in those that nothing called. */
bool go_table_frame(const struct go_table *go, uint64_t address, struct go_frame *frame);
