/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Makes a line program fit for libdw, which expands it all at once and joins a directory to the
 * name of each file in it. A long directory and many files would cost it gigabytes.
 */
#pragma once

#include "symbols/elf/image.h"

/* Cuts every string of a string section to the length that the check below counts on. */
void cut_long_strings(const struct image_part *strings);
/*
 * Bounds the cost, and moves the lines of discarded code out of the way. Returns 0, -ENOEXEC or
 * -EFBIG. `directory` is that of the compile unit, or NULL.
 */
int line_program_prepare(const struct image_part *programs, uint64_t offset, const char *directory,
			 size_t address_size);
