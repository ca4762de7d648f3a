// SPDX-License-Identifier: BSD-2-Clause
#include "output/must.h"

#include <stdarg.h>

void (*before_out_of_memory)(void);

void out_of_memory(void)
{
	if (before_out_of_memory)
		before_out_of_memory();
	fputs("cacheblame: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

char *must_format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	must_succeed(vasprintf(&text, format, args) < 0);
	va_end(args);
	return text;
}
