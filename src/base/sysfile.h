/* SPDX-License-Identifier: BSD-2-Clause */
/* The small text files of sysfs, procfs and cgroupfs. */
#pragma once

#include "base/util.h"

/* Reads the file at a formatted path, without its last line break. Returns 0 or -errno. */
PRINTF_LIKE(3) int sysfile_read(char *text, size_t size, const char *path_format, ...);
PRINTF_LIKE(2) int sysfile_read_long(long *value, const char *path_format, ...);
