/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The library reports a lack of memory to its caller. The program has no use for half a result,
 * so it says so and exits.
 */
#pragma once

#include "base/warnings.h"

/* Runs before the message, if it is set. */
extern void (*before_out_of_memory)(void);
__attribute__((noreturn)) void out_of_memory(void);

static inline void *not_null(void *pointer)
{
	if (!pointer)
		out_of_memory();
	return pointer;
}

/* For a call that returns NULL, or an error, only for lack of memory. */
#define must(pointer) ((__typeof__(pointer))not_null((void *)(pointer)))
#define must_succeed(status) ((status) ? out_of_memory() : (void)0)

#define must_append(...) must_succeed(array_append(__VA_ARGS__))
#define must_warn(...) must_succeed(warnings_add(__VA_ARGS__))

/* The caller frees the result. */
PRINTF_LIKE(1) char *must_format(const char *format, ...);
