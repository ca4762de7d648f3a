/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What tells one sum of samples or waits from another, beside its stack. The keys of the recorder,
 * of a profile and of the paths in reports all hold this, and copy it as a whole.
 */
#pragma once

#include "collect/owner.h"

/* Zeroed for waits, for what is no task, and where a profile has no threads. */
struct sample_thread {
	int64_t tid;	   /* 0 if it is not known */
	uint64_t start_ns; /* serves to find its name, and is 0 once that is known */
	const char *comm;  /* its last name */
};

/* Part of dict keys, so it has no padding. The two flags are 0 or 1 for a wait, and 0 otherwise. */
#define SAMPLE_KEY_FIELDS                               \
	struct owner owner; /* a process in a cgroup */ \
	struct sample_thread thread;                    \
	uint32_t preempted;                             \
	uint32_t migrated;

struct sample_key {
	SAMPLE_KEY_FIELDS
};

/* Members of a struct, which can be reached one by one or together as `sample`. */
#define SAMPLE_KEY                        \
	union {                           \
		struct sample_key sample; \
		struct {                  \
			SAMPLE_KEY_FIELDS \
		};                        \
	}
