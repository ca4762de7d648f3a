// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/block_routines.h"

static const struct block_routine routines[] = {
	{ "memcpy", 1, 1, 0, true },
	{ "memmove", 1, 1, 0, true },
	{ "mempcpy", 1, 1, 0, false },
	{ "strcpy", 1, 1, 0, true },
	{ "stpcpy", 1, 1, 0, false },
	{ "strncpy", 1, 1, 0, true },
	{ "memset", 0, 0, 0, true },
	{ "memchr", 0, 0, NO_ARGUMENT, false },
	{ "memrchr", 0, 0, NO_ARGUMENT, false },
	{ "strlen", 0, 0, NO_ARGUMENT, false },
	{ "strnlen", 0, 0, NO_ARGUMENT, false },
	{ "strchr", 0, 0, NO_ARGUMENT, false },
	{ "strrchr", 0, 0, NO_ARGUMENT, false },
	{ "memcmp", 0, 1, NO_ARGUMENT, false },
	{ "bcmp", 0, 1, NO_ARGUMENT, false },
	{ "strcmp", 0, 1, NO_ARGUMENT, false },
	{ "strncmp", 0, 1, NO_ARGUMENT, false },
};

const struct block_routine *block_routine_find(const char *symbol)
{
	const char *fortified = symbol ? after_prefix(symbol, "__") : NULL;

	for (size_t i = 0; symbol && i < ARRAY_SIZE(routines); i++) {
		const char *rest = after_prefix(fortified ?: symbol, routines[i].name);

		if (rest && streq(rest, fortified ? "_chk@plt" : "@plt"))
			return &routines[i];
	}
	return NULL;
}

bool is_c_library(const char *path)
{
	const char *name = basename(path ?: ""); /* JIT code has no path */

	return after_prefix(name, "libc.so") || after_prefix(name, "libc-2.") ||
	       after_prefix(name, "ld-musl-");
}
