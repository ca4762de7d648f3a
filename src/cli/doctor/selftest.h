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
	char event[sizeof(((struct event_info *)0)->name) + sizeof(":u")];
	int cpu;
	size_t bytes;
	uint64_t steps;
	uint64_t least, most; /* what the work must cause */
	uint64_t noise;	      /* what the measuring itself may add to either count */
	uint64_t bpf, plain;
	bool exact; /* both counters ran throughout */
};

/* One event's samples of a chase. The shares are from 0 to 1. */
struct selftest_sampling {
	char event[sizeof(((struct event_info *)0)->name)];
	int cpu;
	bool had_counters; /* the count and its sampler both ran throughout */
	enum precision precision;
	uint64_t samples;
	double lost;   /* of the count, that no sample stands for */
	double chance; /* how much of that may be luck */
	double in_function;
	double on_load;			     /* of those in the function */
	unsigned int median_skid, high_skid; /* in instructions; the latter holds for nine tenths */
	uint64_t cost_ns;
};

struct selftest {
	ARRAY(struct selftest_run) runs;
	ARRAY(struct selftest_sampling) sampling;
	enum verdict verdict; /* the worst */
	double read_ns;	      /* of one read() of the event; 0 if not measured */
	double baseline_ns;   /* the same for a software event */
};

enum verdict selftest_judge(const struct selftest_run *run);
/* Adds a check for each run. The caller frees the arrays of `selftest`. */
void selftest_perform(struct checkup *checkup, struct selftest *selftest);

/* Its parts. The calling thread is pinned to `cpu`, and holds no counter. */

void selftest_describe_machine(struct checkup *checkup);
enum verdict selftest_compare_counters(struct checkup *checkup, int kind, int cpu);
/* What the kernel and the programs add to a thread's count. */
int selftest_count_waits(struct checkup *checkup, const char *event, int cpu,
			 struct cacheblame_error *err);
int selftest_sample(struct checkup *checkup, struct selftest *selftest, const char *event, int cpu,
		    struct cacheblame_error *err);

/* The calling thread is not pinned for this one. */
int selftest_sharing(struct checkup *checkup, struct selftest *selftest, const char *event,
		     struct cacheblame_error *err);
