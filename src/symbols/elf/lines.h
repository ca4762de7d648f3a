/* SPDX-License-Identifier: BSD-2-Clause */
/* Source lines and inlined functions, from DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf/debug_file.h"
#include "symbols/frame.h"

struct lines;

/* `search` is at `elf`, which has the DWARF of the file at `program`. `elf` may be closed after. */
int lines_open(const struct elf_file *elf, const struct debug_search *search, const char *program,
	       size_t byte_limit, struct lines **lines);
void lines_free(struct lines *lines);
/* Split DWARF is looked for in `root` from now on, which may be NULL. Accepts NULL for `lines`. */
void lines_set_root(struct lines *lines, struct root *root);
size_t lines_bytes(const struct lines *lines);
/* Why some addresses so far were found without their lines or inlined calls, as -errno; or 0. */
int lines_loss(const struct lines *lines);

/*
 * Fills `found`, innermost first, all but `function`; `system_name` may be NULL. Returns how many,
 * or -errno once the file has proved too costly.
 */
int lines_find(struct lines *lines, uint64_t address,
	       struct source_line found[static INLINE_DEPTH_LIMIT]);
/* The entry of the function at `address`. -ENOENT without one, and -ENOTSUP in a split unit. */
int lines_find_function(struct lines *lines, uint64_t address, Dwarf_Die *function);
Dwarf *lines_dwarf(const struct lines *lines);
