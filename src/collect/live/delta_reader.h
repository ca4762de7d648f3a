/* SPDX-License-Identifier: BSD-2-Clause */
/* Turns the programs' running totals into what is new since they were last read. */
#pragma once

#include "collect/live/counter_fds.h"
#include "collect/live/names.h"
#include "collect/live/programs.h"
#include "collect/stratum.h"

struct delta_reader {
	const struct programs *programs;
	const struct counter_fds *counters;
	struct owner_names *names;
	enum cacheblame_by grain; /* thread, process or cgroup */

	struct stratum *stratum; /* while counting is in windows; otherwise NULL */
	uint64_t closed_ns;	 /* open waits count up to here */
	uint32_t pass;
	DICT(struct entry_id, struct last_seen) seen_entries; /* of the live ones */
	DICT(int[2], struct last_seen) seen_cpus;	      /* by CPU and kind */
	struct totals overflow_seen;
};

/* Adds the last of an entry that the programs gave up. */
int delta_reader_add_retired(struct delta_reader *reader, const struct task_entry *entry,
			     struct snapshot *into);

/*
 * Reading everything takes three steps after a flush, in this order: the live entries, then any
 * retired ones that wait in the ring, then the rest.
 */
int delta_reader_add_live(struct delta_reader *reader, struct snapshot *into);
int delta_reader_add_rest(struct delta_reader *reader, struct snapshot *into);

/* Where slices are shared, turns the summed presence into off-CPU time. Call it once. */
void delta_reader_close(const struct delta_reader *reader, struct snapshot *snapshot);

void delta_reader_free(struct delta_reader *reader);
