/* SPDX-License-Identifier: BSD-2-Clause */
/* The caches that Valgrind simulates, and the events that they give. */
#pragma once

#include "base/error.h"
#include "events/event.h"

#define NR_SIMULATED_EVENTS 7

/* Sizes are in bytes. */
struct cache_model {
	uint64_t first_level; /* for data, and as much again for instructions */
	uint64_t last_level;
	uint64_t line;
	bool no_prefetch;
};

/* Changing these would part every stored benchmark from the later ones. */
#define USUAL_CACHES .first_level = 32768, .last_level = 8 * MIB, .line = 64

struct simulated_events {
	struct event_info at[NR_SIMULATED_EVENTS];
	size_t len;
};

/* Valgrind's options for the three caches. */
struct cache_options {
	char words[3][64];
};

/* Refuses sizes that Valgrind cannot simulate. */
int cache_model_options(const struct cache_model *model, struct cache_options *options,
			struct cacheblame_error *err);
/* "32768", "48K", "32MiB", into a uint64_t. */
int cache_size_parse(void *size, const char *text, struct cacheblame_error *err);

/* `names` has commas, or is NULL for all. `tool` is "cachegrind" or "callgrind". */
int simulated_events_choose(struct simulated_events *events, const char *names, const char *tool,
			    const struct cache_model *model, struct cacheblame_error *err);

/*
 * Sets a bit for each word of `columns`, Valgrind's line "events:", that adds to the event.
 * Returns 0 if one is missing.
 */
uint64_t simulated_event_columns(const struct event_info *event, const char *columns);
/* Sets each sum to those numbers of `text` that its `columns` has a bit for. Missing ones are 0. */
void sum_columns(const char *text, const uint64_t *columns, uint64_t *sums, size_t nr_sums);
