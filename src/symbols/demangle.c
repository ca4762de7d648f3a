// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

struct output {
	char *text;
	size_t length;
	jmp_buf full;
};

typedef int demangler(const char *symbol, int options, demangle_callbackref emit, void *output);

/* Back-references let a short symbol stand for terabytes, so stop once the buffer is full. */
static void append(const char *piece, size_t length, void *context)
{
	struct output *output = context;

	if (length >= SYMBOL_NAME_LIMIT - output->length)
		longjmp(output->full, 1);
	*(char *)mempcpy(output->text + output->length, piece, length) = '\0';
	output->length += length;
}

static bool run(demangler *decode, const char *symbol, struct output *output)
{
	output->length = 0;
	if (setjmp(output->full))
		return false;
	return decode(symbol, DMGL_NO_OPTS, append, output) && output->length;
}

const char *demangle(const char *symbol, char text[static SYMBOL_NAME_LIMIT])
{
	const char *stub = strstr(symbol, "@plt");
	struct output output = { .text = text };
	char bare[SYMBOL_NAME_LIMIT];

	if (!after_prefix(symbol, "_Z") && !after_prefix(symbol, "_R"))
		return symbol;
	snprintf(bare, sizeof(bare), "%.*s", (int)strcspn(symbol, "@"), symbol);
	/* Rust's older scheme is valid C++ too, so Rust goes first. */
	if (!run(rust_demangle_callback, bare, &output) &&
	    !run(cplus_demangle_v3_callback, bare, &output))
		return symbol;
	if (stub)
		snprintf(text + output.length, SYMBOL_NAME_LIMIT - output.length, "%s", stub);
	return text;
}
