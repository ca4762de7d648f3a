/* SPDX-License-Identifier: BSD-2-Clause */
/* The /tmp/perf-PID.map in which a JIT compiler names its code: "START SIZE NAME", in hex. */
#pragma once

#include "symbols/process/proc.h"
#include "symbols/process/root.h"
#include "symbols/symbol_table.h"

#define JIT_MAP_PATH "/tmp/perf-%d.map"

/*
 * Returns a descriptor or -errno: -EPERM for another user's file, -ESTALE for one that an earlier
 * process left behind, -EBADFD for anything but a regular file.
 */
int jit_map_open(const struct root *root, const struct proc_identity *process);
/* Where lines overlap the last one wins. After a failure the table holds nothing. */
int jit_map_read(int fd, struct symbol_table *table);
