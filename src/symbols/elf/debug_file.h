/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds separate debug files, and accepts only those that belong to the program. */
#pragma once

#include "symbols/elf/debuginfod.h"
#include "symbols/elf/reader.h"
#include "symbols/process/root.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

/* Why debug information that a program refers to stays unread, beside the reader's errors. */
#define DEBUG_FILE_MISMATCH (-EXDEV)
#define SHARED_FILE_MISSING (-ENOLINK)
#define SPLIT_FILE_MISSING (-ENODATA)
#define GO_DWARF_MISSING (-ENOMSG)

struct debug_search {
	struct root *root;	       /* of the process; NULL if it is not known */
	struct debuginfod *debuginfod; /* NULL unless it was asked for */
	char path[PATH_MAX];	       /* of the file at hand; each find moves it on */
	bool mismatch;		       /* a file was there, but corrupt or of another build */
};

/* By build id, by .gnu_debuglink, then from debuginfod. */
bool debug_file_find(struct debug_search *search, const struct elf_file *program,
		     struct elf_file *debug);
/* The file that .gnu_debugaltlink or .debug_sup names. Returns 1, 0 if none is named, or -errno. */
int debug_file_find_shared(const struct debug_search *search, const struct elf_file *debug,
			   struct elf_file *shared);

static inline int directory_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)(slash - path) : 0;
}
