// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/fields/block_routines.h"

static const struct block_routine routines[] = {
	{ "memcpy", 1, 1, 0 },
	{ "memmove", 1, 1, 0 },
	{ "mempcpy", 1, 1, 0 },
	{ "strcpy", 1, 1, 0 },
	{ "stpcpy", 1, 1, 0 },
	{ "strncpy", 1, 1, 0 },
	{ "memset", 0, 0, 0 },
	{ "memchr", 0, 0, NO_ARGUMENT },
	{ "memrchr", 0, 0, NO_ARGUMENT },
	{ "strlen", 0, 0, NO_ARGUMENT },
	{ "strnlen", 0, 0, NO_ARGUMENT },
	{ "strchr", 0, 0, NO_ARGUMENT },
	{ "strrchr", 0, 0, NO_ARGUMENT },
	{ "memcmp", 0, 1, NO_ARGUMENT },
	{ "bcmp", 0, 1, NO_ARGUMENT },
	{ "strcmp", 0, 1, NO_ARGUMENT },
	{ "strncmp", 0, 1, NO_ARGUMENT },
};

const struct block_routine *block_routine_find(const char *symbol)
{
	const char *fortified = after_prefix(symbol, "__");

	for (size_t i = 0; i < ARRAY_SIZE(routines); i++) {
		const char *rest = after_prefix(fortified ?: symbol, routines[i].name);

		if (rest && streq(rest, fortified ? "_chk@plt" : "@plt"))
			return &routines[i];
	}
	return NULL;
}

bool is_c_library(const char *path)
{
	const char *name = basename(path);

	return after_prefix(name, "libc.so") || after_prefix(name, "libc-2.") ||
	       after_prefix(name, "ld-musl-");
}
