/* SPDX-License-Identifier: BSD-2-Clause */
/* Turns the programs' running totals into what is new since they were last read. */
#pragma once

#include "collect/live/bank.h"
#include "collect/live/names.h"
#include "collect/live/programs.h"
#include "collect/snapshot.h"

struct ledger {
	const struct programs *programs;
	const struct bank *bank;
	struct names *names;
	enum cacheblame_by grain; /* thread, process or cgroup */

	uint64_t closed_ns; /* open waits count up to here */
	uint32_t pass;
	struct dict accounts; /* what was seen of each live entry */
	struct dict cpu_accounts;
	struct totals overflow_seen;
};

/* Posts the last of an entry that the programs gave up. */
int ledger_post_retired(struct ledger *ledger, const struct task_entry *entry,
			struct snapshot *into);

/*
 * Reading everything takes three steps after a flush, in this order: the live entries, then any
 * retired ones that wait in the ring, then the rest.
 */
int ledger_post_live(struct ledger *ledger, struct snapshot *into);
int ledger_post_rest(struct ledger *ledger, struct snapshot *into);

/* Where slices are shared, turns the presence that was posted into off-CPU time. Call it once. */
void ledger_close(const struct ledger *ledger, struct snapshot *snapshot);

void ledger_free(struct ledger *ledger);
