/* SPDX-License-Identifier: BSD-2-Clause */
/* cmocka, with the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* base/error.h has a fail() of its own; tests use fail_msg(). Include this header first. */
#undef fail
#undef fail_msg
#define fail_msg(format, ...)                            \
	do {                                             \
		print_error(format "\n", ##__VA_ARGS__); \
		_fail(__FILE__, __LINE__);               \
	} while (0)

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_contains(text, part)                                          \
	do {                                                                 \
		if (!strstr((text), (part)))                                 \
			fail_msg("\"%s\" is not in \"%s\"", (part), (text)); \
	} while (0)
