/* SPDX-License-Identifier: BSD-2-Clause */
/* The C library's routines for memory and strings, whose data only their callers can name. */
#pragma once

#include "base/util.h"

#define NO_ARGUMENT (-1)

/* Arguments count from 0. */
struct block_routine {
	const char *name;
	int read, also_read;
	int written;
	bool returns_target;
};

/* By the symbol that a call leads to, such as "__memcpy_chk@plt". NULL for any other, or none. */
const struct block_routine *block_routine_find(const char *symbol);
bool is_c_library(const char *path);
