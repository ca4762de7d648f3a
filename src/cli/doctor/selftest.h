/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether this machine's counters tell the truth about work whose misses are known. */
#pragma once

#include "cli/doctor/checks.h"
#include "events/event.h"

enum verdict {
	VERDICT_TRUSTED,
	VERDICT_NO_CACHE_EVENT, /* page faults stood in, and came out right */
	VERDICT_INCONCLUSIVE,
	VERDICT_UNTRUSTED,
};

/* One piece of work, measured twice at once. */
struct selftest_run {
	const char *name;
	char event[sizeof(((struct event *)0)->name) + sizeof(":u")];
	int cpu;
	size_t bytes;
	uint64_t steps;
	uint64_t least, most; /* what the work must cause */
	uint64_t noise;	      /* what the measuring itself may add to either count */
	uint64_t bpf, plain;
	bool exact; /* both counters ran throughout */
};

struct selftest {
	ARRAY(struct selftest_run) runs;
	enum verdict verdict; /* the worst */
	double read_ns;	      /* of one read() of the event; 0 if not measured */
	double baseline_ns;   /* the same for a software event */
};

enum verdict selftest_judge(const struct selftest_run *run);
/* Adds a check for each run. The caller frees `selftest->runs`. */
void selftest_perform(struct checkup *checkup, struct selftest *selftest);
