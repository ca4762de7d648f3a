/* SPDX-License-Identifier: BSD-2-Clause */
/* What one file, and all files together, may cost. docs/stacks.md has the main ones. */
#pragma once

#include "base/clock.h"
#include "base/util.h"

#define SYMBOL_BYTES_LIMIT (256 * MIB)
#define CFI_BYTES_LIMIT (128 * MIB)
#define DWARF_BYTES_LIMIT (1024 * MIB)
#define JIT_FILE_LIMIT (256 * MIB)
#define JIT_BYTES_LIMIT (64 * MIB)

/* For all files. Lines have a share of their own, so that they never crowd out names. */
#define ALL_TABLES_LIMIT (1024 * MIB)
#define ALL_DWARF_LIMIT (2048 * MIB)

/* Of files, kept from one profile to the next by a session that stays on. */
#define KEPT_TABLES_LIMIT (128 * MIB)
#define KEPT_TABLES_NS (3600 * NS_PER_S)

/* To find the fields of one file in one profile: CPU time, and memory for types and globals. */
#define FIELD_TIME_LIMIT_NS (10 * NS_PER_S)
#define FIELD_BYTES_LIMIT (256 * MIB)

/* Private copies of programs that may be overwritten in place. */
#define COPY_LIMIT (8 * MIB)
#define ALL_COPIES_LIMIT (64 * MIB)
