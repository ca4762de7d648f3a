/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Text that a process has copied to other memory at the same address, to have it on huge pages.
 * The kernel reports that just as it does JIT code where a closed library was, so bytes must tell.
 */
#pragma once

#include "symbols/file_cache.h"

/* Compares what thread `tid` has in `range` now with the text at that offset of the file. */
enum likeness text_copy_compare(int tid, const struct mapped_range *range,
				const struct elf_file *elf);

/*
 * Calls `visit` for each copy that a running process has, as the mapping of a file that it stands
 * for. Fails only for lack of memory.
 */
int text_copies_find(int tid, struct root *root, struct root *own_root,
		     int (*visit)(void *context, const struct mapped_range *range), void *context);
