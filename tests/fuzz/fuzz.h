/* SPDX-License-Identifier: BSD-2-Clause */
/* What every libFuzzer target needs. */
#pragma once

#include <sys/mman.h>

#include "base/util.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition)                                                              \
	do {                                                                            \
		if (!(condition)) {                                                     \
			fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
			abort();                                                        \
		}                                                                       \
	} while (0)

/* A descriptor of a new file that holds the input, at offset 0. */
static inline int file_of(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	require(fd >= 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
	return fd;
}
