/* SPDX-License-Identifier: BSD-2-Clause */
/* What one instruction does to memory. It takes no debug information. */
#pragma once

#include "symbols/code_file.h"

/* Zeroed for an instruction that cannot be decoded, or has no plain operand in memory. */
struct memory_access {
	uint8_t width; /* in bytes */
	bool modifies; /* it reads the bytes and writes them back */
};

struct memory_access memory_access_at(struct code_address instruction);
