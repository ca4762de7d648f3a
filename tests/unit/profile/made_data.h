/* SPDX-License-Identifier: BSD-2-Clause */
/* Profiles with the addresses of loads and stores, made in code. */
#pragma once

#include "tests/unit/profile/made.h"

enum {
	MADE_LOADS,
	MADE_STORES,
};

/* By default it is a load of thread worker-0, which lasts the whole recording. */
struct made_access {
	const struct data_object *object; /* by default the global `stats` */
	int tid;
	uint64_t samples;
	uint64_t offset; /* in a contended line, if it has a width or is undecoded */
	uint32_t width;
	bool undecoded;
	bool is_store;
	bool hit; /* a load that is kept without weight */
	struct data_source source;
	uint64_t from_ms, until_ms;
};

struct profile *made_data_profile(enum contention contention);
void made_access(struct profile *profile, struct made_access made);
/* Adds one to a word, `samples` times, and finds the line modified each time. */
void made_increments(struct profile *profile, int tid, uint64_t offset, uint64_t samples);

/*
 * Of 1,000 loads, 200 are two threads' false sharing in `stats`, 600 come from another node and
 * miss the TLB in 1 GiB that make_table() mapped, and 200 come from RAM in the heap. The pages of
 * that mapping are `huge_percent` huge. version-2-data.pb.gz holds this with 0, so it must not
 * change.
 */
struct profile *made_data_story(enum contention contention, int huge_percent);
