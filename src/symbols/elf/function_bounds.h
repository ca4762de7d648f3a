/* SPDX-License-Identifier: BSD-2-Clause */
/* Where functions start and end, from the entries of .eh_frame, which stripping leaves. */
#pragma once

#include "symbols/elf/reader.h"
#include "symbols/range_index.h"

/* Fills and seals an empty index. A file without the table is no failure; one keeps the rest. */
int elf_read_function_bounds(const struct elf_file *elf, size_t byte_limit,
			     struct range_index *bounds);
