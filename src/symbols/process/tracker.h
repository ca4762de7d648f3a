/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeps the processes up to date, from the side band and from /proc, and knows what it missed. */
#pragma once

#include "symbols/kernel.h"
#include "symbols/process/process_code.h"

struct tracker {
	struct side_band band;
	struct processes processes;
	struct kernel *kernel; /* gets the notices of its own code */
	uint64_t forgotten_ns;
	struct gap gaps;      /* from the start of the first to the end of the last */
	bool lost_to_gap;     /* a sample fell into a gap, or found no mapping after one... */
	bool lost_to_refusal; /* ...or in a process that we may not look into */
	uint64_t check_moves_after_ns;
	int moved_code_pid; /* the first process in which mremap() put code over other code */
};

/* symbolizer.h describes these three. */
int tracker_update(struct tracker *tracker);
int tracker_follow(struct tracker *tracker, int pid);
int tracker_watch_cpu(struct tracker *tracker, int cpu, struct cacheblame_error *err);

/* For a sample. These two fail only for lack of memory; `*found` may hold NULL. */
int tracker_find_process(struct tracker *tracker, int pid, uint64_t leaf_address, uint64_t time_ns,
			 struct process **found);
int tracker_find_code(struct tracker *tracker, struct process *process, uint64_t address,
		      uint64_t time_ns, struct code_address *found);
/* `process` may be NULL. */
void tracker_note_unknown_leaf(struct tracker *tracker, const struct process *process);
int tracker_warnings(const struct tracker *tracker, struct warnings *warnings);
