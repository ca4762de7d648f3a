/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Finds the rest of a unit of split DWARF, in a package (.dwp) or a file of its own (.dwo).
 * libdw's own search would open any path that a program names, outside the root of its process.
 */
#pragma once

#include "symbols/elf/debug_file.h"
#include "symbols/elf/split_unit.h"

struct split_files {
	struct root *root; /* held; may be NULL */
	char *program;
	char *debug_file; /* which holds the skeleton units; may be the program */
	DICT(char, struct split_file) files; /* by path, also those that are missing */
	size_t bytes;
};

int split_files_init(struct split_files *files, const struct debug_search *search,
		     const char *program);
/* Close the units first. Accepts a zeroed one. */
void split_files_free(struct split_files *files);

/* Reads at most `byte_limit` more. SPLIT_FILE_MISSING if no file has a unit with the right id. */
int split_files_open_unit(struct split_files *files, const struct skeleton *skeleton,
			  size_t byte_limit, struct split_unit **unit);
