/* SPDX-License-Identifier: BSD-2-Clause */
/* What an event means. This is all that reports know of it, and a profile stores it. */
#pragma once

#include "base/util.h"

/* Above every generic event together. */
#define EVENT_LIMIT 64
/* Events that one session can sample. */
#define SAMPLED_EVENT_LIMIT 8

enum event_source {
	SOURCE_HARDWARE,
	SOURCE_SOFTWARE,
	SOURCE_SIMULATED,
};

enum cache_level {
	LEVEL_NONE,
	LEVEL_L1D,
	LEVEL_L1I,
	LEVEL_L2,
	LEVEL_LLC,
	LEVEL_DTLB,
	LEVEL_ITLB,
};

enum event_role {
	ROLE_OTHER,
	ROLE_MISS, /* of a cache, a TLB or the branch predictor; page faults stand in as one */
	ROLE_ACCESS,
	ROLE_INSTRUCTIONS,
	ROLE_CYCLES,
};

enum event_presence {
	EVENT_PRESENT,
	EVENT_NOT_COUNTED, /* it exists here, but there was no counter for it or it did not work */
	EVENT_UNSUPPORTED,
};

/* Where a sample lands. */
enum precision {
	PRECISION_UNKNOWN,
	PRECISION_EXACT,   /* on the instruction that caused the event */
	PRECISION_SKIDDED, /* on a later one, which may be in another line or function */
};

/* Which data addresses an event's samples have. */
enum addresses {
	ADDRESSES_NONE,
	ADDRESSES_ALONE, /* with neither a level nor a latency */
	/* These two are a random subset of the accesses. */
	ADDRESSES_OF_LOADS,
	ADDRESSES_OF_STORES,
};

/* Whether a sample says that its load found the line modified in another core's cache. */
enum contention {
	CONTENTION_UNSEEN,
	CONTENTION_NEARBY, /* only among cores that share an L3 */
	CONTENTION_SEEN,
};

#define LOADS_EVENT "mem-loads"
#define STORES_EVENT "mem-stores"

struct event_info {
	char name[128];	    /* what the user typed, or the preset's name for it; unique in a list */
	char encoding[128]; /* what the kernel was asked for */
	char meaning[160];  /* what it counts on this CPU */
	char reason[256];   /* why it is not present */
	enum event_source source;
	enum cache_level level;
	enum event_role role;
	enum event_presence presence;
	enum precision precision; /* of its samples */
	enum addresses addresses;
	enum contention contention;
	int subset_of; /* index of the access event that allows a miss ratio, or -1 */
	bool sampled;
	bool nanoseconds; /* counts time, not occurrences */
};

/* Then the sum of its periods is no number of events. */
static inline bool event_gives_shares(const struct event_info *event)
{
	return event->addresses >= ADDRESSES_OF_LOADS;
}

/* The spellings of JSON and profiles. What stands for none, unknown or unseen has NULL. */
extern const char *const addresses_names[ADDRESSES_OF_STORES + 1];
extern const char *const contention_names[CONTENTION_SEEN + 1];
extern const char *const precision_names[PRECISION_SKIDDED + 1];
extern const char *const event_source_names[SOURCE_SIMULATED + 1];
extern const char *const cache_level_names[LEVEL_ITLB + 1];
extern const char *const event_role_names[ROLE_CYCLES + 1];
extern const char *const event_presence_names[EVENT_UNSUPPORTED + 1];
