/* SPDX-License-Identifier: BSD-2-Clause */
/* Small things that every file needs. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define MIB (UINT64_C(1) << 20)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define UNUSED __attribute__((unused))

/* -1, 0 or 1, for qsort(). */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define SWAP(a, b)                            \
	do {                                  \
		__typeof__(a) swapped_ = (a); \
		(a) = (b);                    \
		(b) = swapped_;               \
	} while (0)

/* A variable marked CLEANUP(f) owns its value until it leaves scope or is given up by take(). */
#define CLEANUP(function) __attribute__((cleanup(function)))

/* Defines destroy##p(), for CLEANUP() on a pointer. Destructors accept NULL. */
#define DEFINE_CLEANUP(type, destroy)                            \
	static inline void destroy##p(__typeof__(type) *pointer) \
	{                                                        \
		if (*pointer)                                    \
			destroy(*pointer);                       \
	}

#define take(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void freep(void *pointer)
{
	free(*(void **)pointer);
}

static inline void closep(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(take_fd(fd));
	errno = saved;
}

DEFINE_CLEANUP(FILE *, fclose)
DEFINE_CLEANUP(DIR *, closedir)

static inline bool streq(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* What follows `prefix` in `text`, or NULL if `text` does not start with it. */
static inline const char *after_prefix(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

/* The position of `name`, which may be NULL, in `names`, which may have holes; or -1. */
static inline int name_index(const char *const *names, size_t nr_names, const char *name)
{
	for (size_t i = 0; name && i < nr_names; i++) {
		if (names[i] && streq(names[i], name))
			return (int)i;
	}
	return -1;
}

/* a - b, or 0 where that would wrap. */
static inline uint64_t sub_or_zero(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* An estimate, rounded into the range that files can hold. */
static inline uint64_t whole_number(double estimate)
{
	if (!(estimate > 0))
		return 0;
	return estimate < 0x1p63 ? (uint64_t)(estimate + 0.5) : INT64_MAX;
}
