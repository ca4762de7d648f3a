/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What a command prints, in a file in memory of which only the end is kept. It is not a pipe: the
 * command would wait for the tool to empty that, and the wait would be measured.
 */
#pragma once

#include "base/util.h"

/* A zeroed one is closed. */
struct capture {
	FILE *file;
	uint64_t trim_at_ns; /* 0 until the command has written again */
};

/* Returns 0 or -errno. */
int capture_open(struct capture *capture);
void capture_close(struct capture *capture);
/*
 * Call it before each poll(). It frees all but the end when that is due, and returns a descriptor
 * to wait on, or -1 after lowering `timeout_ms`, which is negative for none.
 */
int capture_trim(struct capture *capture, int *timeout_ms);
