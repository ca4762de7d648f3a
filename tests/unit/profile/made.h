/* SPDX-License-Identifier: BSD-2-Clause */
/* Profiles that are made in code, so that every figure in them is known. */
#pragma once

#include "profile/profile.h"

enum {
	MADE_MISSES,	   /* "cache-misses": sampled, with reload and blame */
	MADE_ACCESSES,	   /* "cache-references": sampled */
	MADE_INSTRUCTIONS, /* "instructions": counted only */
	MADE_EVENTS,
};

#define MADE_PERIOD 10

/* An empty recording of both modes. */
struct profile *made_profile(void);
struct owner made_process(int pid, const char *comm, const char *cgroup);

/*
 * `frames` is root first, with spaces between: "main parse+next:12 k:copy". '+' puts an inlined
 * function into the one before it, ":N" gives a line, and "k:" marks the kernel's.
 */
const struct stack *made_stack(struct profile *profile, const char *frames, enum stack_end end);
/* Adds samples of MADE_PERIOD each, and as much to the exact count. */
void made_samples(struct profile *profile, struct owner owner, const struct stack *stack,
		  size_t event, uint64_t samples);

/*
 * Waits of 1 ms, each followed by a slice of 2.1 ms with MADE_STEADY misses spread evenly over
 * it, and `reload` more in its first microseconds. Adds curves, but no samples or counts.
 */
struct made_waits {
	struct site_key key;
	uint64_t waits;
	uint64_t reload;
};

#define MADE_STEADY 128
void made_waits(struct profile *profile, struct made_waits waits);

/*
 * One second of three processes:
 *
 *   web (100)	  1,000 preemptions with a reload of 256 each, of which batch caused 90% and
 *		  logger 10%, and 1,000 sleeps with none. Its 512,000 misses are 60% in lookup,
 *		  30% in parse, and 10% in the kernel below a broken stack.
 *   batch (200)  1,000,000 misses in scan, without a wait; a neighbour in the first half second.
 *   logger (300) 30 misses and one sleep: too few to say anything.
 *
 * version-1.pb.gz holds this profile, so it must not change.
 */
struct profile *made_story(void);

/* The same numbers for the same seed. */
uint64_t made_random(uint64_t *seed, uint64_t below);
/* Random owners, stacks and figures, with names of any bytes. */
struct profile *made_random_profile(uint64_t seed, size_t nr_sites);
