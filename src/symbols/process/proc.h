/* SPDX-License-Identifier: BSD-2-Clause */
/* What /proc says about a process that is still there. */
#pragma once

#include "base/array.h"
#include "base/dict.h"

/* In place of a thread id. */
#define PROC_SELF (-1)

/* As the kernel reports a mapped file. The generation is 0 if it is not known. */
struct inode_id {
	uint64_t device;
	uint64_t inode;
	uint64_t generation;
};

/* Memory, from /proc or from a side-band record. */
struct mapped_range {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct inode_id id;
	const char *path; /* may end in " (deleted)"; not a path at all for anonymous memory */
	bool is_data;
	bool is_shared;
};

/* The mappings that /proc showed at one moment. */
struct proc_reading {
	ARRAY(struct mapped_range) ranges;
	struct string_set paths;
	uint64_t time_ns;
};

struct proc_identity {
	int inner_pid; /* in its own PID namespace */
	uid_t uid;
	uint64_t started_ns; /* on CLOCK_BOOTTIME */
};

/* Whether /proc numbers processes as this PID namespace does. */
bool proc_is_ours(void);
/* Opens /proc/TID/NAME. Returns a descriptor or -errno. */
int proc_open(int tid, int flags, const char *name);
int proc_read_identity(int tid, struct proc_identity *identity);
/* A thread of `pid` that still has its memory, which an exited leader has not; or -errno. */
int proc_live_thread(int pid);
/* The inode of its program, or 0. */
uint64_t proc_program_inode(int tid);
/*
 * The inode of a System V segment is its id, and ids start at 0 in each IPC namespace. This gives
 * such a range an id that tells them apart, or none if the thread has gone.
 */
struct mapped_range proc_identify_segment(int tid, struct mapped_range range);
/* Calls `visit` for each mapping, until that returns other than 0. */
int proc_for_each_range(int tid, int (*visit)(void *context, const struct mapped_range *range),
			void *context);
/* Likewise for each executable one. */
int proc_for_each_mapping(int tid, int (*visit)(void *context, const struct mapped_range *range),
			  void *context);
/* The percentage of the resident memory around these addresses that is in huge pages, or -1. */
int proc_huge_percent(int tid, uint64_t start, uint64_t end);
/* A `visit` whose context is a struct proc_reading. */
int proc_reading_add(void *reading, const struct mapped_range *range);
void proc_reading_free(struct proc_reading *reading);
