/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Failures travel as a negative errno plus a message for the caller:
 *
 *	return fail(err, -ESRCH, "there is no process %d", pid);
 *	return with_remedy(err, fail(err, ...), "try: cacheblame list");
 *
 * `err` may be NULL. These are macros so that static analysis sees which code comes back.
 */
#pragma once

#include "base/util.h"
#include "cacheblame.h"

#define fail(err, code, ...)                                 \
	({                                                   \
		int code_ = (code);                          \
		error_set((err), code_, false, __VA_ARGS__); \
		code_ < 0 ? code_ : -EIO;                    \
	})

/* A request that is wrong on any machine. */
#define fail_usage(err, ...) (error_set((err), -EINVAL, true, __VA_ARGS__), -EINVAL)

/* As fail(), with ": " and the errno's text appended. */
#define fail_errno(err, code, ...)                          \
	({                                                  \
		int code_ = (code);                         \
		error_set_errno((err), code_, __VA_ARGS__); \
		code_ < 0 ? code_ : -EIO;                   \
	})

#define fail_no_memory(err) (error_set((err), -ENOMEM, false, "out of memory"), -ENOMEM)

/* A failure at a resource limit comes with its remedy, which no caller's guess replaces. */
#define with_remedy(err, failure, ...)                        \
	({                                                    \
		int failure_ = (failure);                     \
		if (!error_is_at_limit(err))                  \
			error_set_remedy((err), __VA_ARGS__); \
		failure_;                                     \
	})

PRINTF_LIKE(4)
void error_set(struct cacheblame_error *err, int code, bool bad_usage, const char *format, ...);
PRINTF_LIKE(3)
void error_set_errno(struct cacheblame_error *err, int code, const char *format, ...);
bool error_is_at_limit(const struct cacheblame_error *err);
PRINTF_LIKE(2) void error_set_remedy(struct cacheblame_error *err, const char *format, ...);
