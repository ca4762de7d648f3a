/* SPDX-License-Identifier: BSD-2-Clause */
/* How a suspect uses the CPUs while it runs, which is what its stand-in imitates. */
#pragma once

#include "base/dict.h"
#include "trial/suspect.h"

struct thread_times {
	uint64_t on_cpu_ns;
	uint64_t runqueue_ns;
	uint64_t sleeps;
};

struct thread_load {
	pid_t tid;
	uint64_t seen_ns;
	struct thread_times last;
	struct thread_times learnt;
};

/* A zeroed one is empty. */
struct cpu_load {
	DICT(pid_t, struct thread_load) threads; /* that are alive */
	uint64_t read_ns;
	uint64_t total_ns; /* its CPU time at that moment */
	double cpus;	   /* that it kept busy between the last two readings */

	uint64_t learnt_ns;   /* the time over which it was learnt */
	double learnt_cpu_ns; /* in that time, with threads that have exited */
};

/* With `learns`, what it did since the last reading adds to what is learnt. */
int load_read(struct cpu_load *load, struct suspect *suspect, bool learns,
	      struct cacheblame_error *err);
