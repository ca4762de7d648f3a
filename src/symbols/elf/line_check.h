/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * libdw expands a line program all at once, and joins a directory to the name of each file in it.
 * A long directory and many files would cost it gigabytes, so this bounds the cost beforehand.
 */
#pragma once

#include "symbols/elf/image.h"

/* Cuts every string of a string section to the length that the check below counts on. */
void cut_long_strings(const struct image_part *strings);
/* Returns 0, -ENOEXEC or -EFBIG. `directory` is that of the compile unit, or NULL. */
int line_program_check(const struct image_part *programs, uint64_t offset, const char *directory);
