/* SPDX-License-Identifier: BSD-2-Clause */
/* A command that blocks signals must not wait for ever on a reader that has stopped reading. */
#pragma once

#include <stdio.h>

/*
 * A second stream on the descriptor of `file`, which closing it leaves open. Its writes fail with
 * EINTR once the reader has taken nothing for a second while a signal to stop was pending.
 * NULL unless `file` is a pipe or a socket, and when out of memory: `file` then serves.
 */
FILE *pipe_stream(FILE *file);
/* Makes `stderr` such a stream for good, without a buffer, if it is a pipe. */
void pipe_replace_stderr(void);
