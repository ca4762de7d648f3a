/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds separate debug files, and accepts only those that belong to the program. */
#pragma once

#include "symbols/elf/debuginfod.h"
#include "symbols/elf/reader.h"
#include "symbols/process/root.h"

struct debug_search {
	const struct root *root;       /* of the process; NULL if it is not known */
	struct debuginfod *debuginfod; /* NULL unless it was asked for */
	char path[PATH_MAX];	       /* of the file at hand; each find moves it on */
};

/* By build id, by .gnu_debuglink, then from debuginfod. */
bool debug_file_find(struct debug_search *search, const struct elf_file *program,
		     struct elf_file *debug);
/* The file that .gnu_debugaltlink names. */
bool debug_file_find_shared(struct debug_search *search, const struct elf_file *debug,
			    struct elf_file *shared);
