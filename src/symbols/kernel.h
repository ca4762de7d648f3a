/* SPDX-License-Identifier: BSD-2-Clause */
/* Names of the kernel, its modules and BPF programs. */
#pragma once

#include "base/dict.h"
#include "symbols/elf/reader.h"
#include "symbols/process/proc.h"
#include "symbols/symbol_table.h"

struct kernel {
	const char *root;		      /* of procfs and sysfs; "" for the running system */
	struct symbol_table first_modules;    /* when the recording began */
	struct symbol_table modules;	      /* when `symbols` was read */
	struct symbol_table symbols;	      /* read at the first need */
	SET(struct generated_code) generated; /* code that came or went meanwhile */
	struct symbol_table generated_names;  /* made from `generated` */
	/* Code that came or went after `symbols` were read, but before the recording. */
	struct symbol_table outdated;
	bool generated_changed;
	bool loaded;
	bool inherited; /* and its modules have not yet been compared with the present ones */
	int trouble;	/* -EACCES if the addresses are hidden */
	char build_id[BUILD_ID_TEXT_SIZE];
	char path[80];
};

struct kernel_name {
	const char *function; /* NULL if it is not known */
	const char *path;     /* "[kernel]", "[bpf]" or "[MODULE]" */
	const char *build_id;
	uint32_t ordinal; /* as in struct source_line */
};

void kernel_init(struct kernel *kernel, const char *root);
void kernel_free(struct kernel *kernel);
/* Reads the symbols now, in place of any that it has. */
void kernel_load(struct kernel *kernel);
void kernel_unload(struct kernel *kernel);
/* Moves the symbols that `from` has read, if any. They are read again if they prove out of date. */
void kernel_inherit(struct kernel *kernel, struct kernel *from);
/* Code that came or went since the symbols were read. Fails when there is too much of it. */
int kernel_note_outdated(struct kernel *kernel, const struct mapped_range *range);
/* Code that the kernel generated or freed; `range->path` is its name. */
int kernel_note_code(struct kernel *kernel, const struct mapped_range *range);
/* The strings are valid until the next call. */
struct kernel_name kernel_name(struct kernel *kernel, uint64_t address);
/* Also finds a function that the compiler has specialised. Zeroes if it is not known. */
struct range kernel_function_range(struct kernel *kernel, const char *function);
