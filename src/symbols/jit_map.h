/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The /tmp/perf-PID.map in which a JIT compiler names its code: "START SIZE NAME", in hex. Its
 * lines carry no time, so it is read again and again, and each is dated by when it turned up.
 */
#pragma once

#include <sys/stat.h>

#include "symbols/process/proc.h"
#include "symbols/process/root.h"
#include "symbols/symbol_table.h"

#define JIT_MAP_PATH "/tmp/perf-%d.map"

/* The lines that one reading found were written between its two times. */
struct jit_reading {
	uint64_t absent_ns;
	uint64_t present_ns;
	size_t first_line;
};

/* Every line that the file has been seen to hold. A zeroed one needs only `lines.byte_limit`. */
struct jit_map {
	struct symbol_table lines; /* a line's rank is its number */
	ARRAY(struct jit_reading) readings;
	bool sealed;
	bool lags;	  /* it is written in blocks or as snapshots, so after the code has run */
	uint64_t read_ns; /* nothing that was written before this time is missing */

	struct stat status; /* at the last reading */
	off_t read_to;
	uint32_t checksum; /* of the bytes just before `read_to` */
	uint64_t bytes_read;
};

struct jit_line {
	const struct range *range;
	const char *name;
	const struct jit_reading *reading;
};

/*
 * Returns a descriptor or -errno: -EPERM for another user's file, -ESTALE for one that an earlier
 * process left behind, -EBADFD for anything but a regular file.
 */
int jit_map_open(const struct root *root, const struct proc_identity *process);
/* Adds the lines that are new. After a failure the map holds nothing. */
int jit_map_read(struct jit_map *map, int fd);
/* Steps from a zeroed `line` through those that cover `address`. They last until the next read. */
bool jit_map_next(struct jit_map *map, uint64_t address, struct jit_line *line);
size_t jit_map_bytes(const struct jit_map *map);
void jit_map_free(struct jit_map *map);
