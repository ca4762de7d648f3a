/* SPDX-License-Identifier: BSD-2-Clause */
/* A bounded table of running totals, one for each cgroup or command name. No total ever falls. */
#pragma once

#include "analysis/victims.h"
#include "output/must.h"
#include "serve/metrics/scrapers.h"

/* Reload is `misses` - `baseline`. That difference can fall, so the two are kept apart. */
struct reload_counters {
	double misses;	 /* sampled soon after waits */
	double baseline; /* what the warm rate gives for the same time */
};

/* The counters of an event that appear together, once there is something to say. */
enum series_part {
	PART_COUNT,
	PART_UNCOVERED,
	PART_SAMPLED,
	PART_SUFFERED,
	PART_CAUSED,
	SERIES_PARTS,
};

struct series_event {
	uint64_t total; /* scaled for each interval */
	uint64_t covered_ns;
	uint64_t uncovered_ns;
	uint64_t unscaled_ns; /* uncovered time that waits for a rate to be scaled by */
	uint64_t sampled[FIGURE_STATES];
	struct reload_counters suffered[WAIT_CAUSES];
	struct reload_counters caused_to_self;
	struct reload_counters caused_to_others;
	uint64_t first_scrape[SERIES_PARTS]; /* that had the part, or 0 */
};

struct series {
	char *labels;		/* as they stand between the braces */
	char *info;		/* likewise, what a cgroup is known by; or NULL */
	struct aliases aliases; /* those in `info`, which stay for as long as the series does */
	uint64_t changed_ns;
	bool permanent; /* it stands for no name, and takes none of the table's places */
	bool measured;	/* unlike a neighbour outside the target, which is only ever blamed */
	uint64_t first_scrape; /* that had its quantities, or 0 */
	uint64_t final_scrape; /* the first that gave anyone all its present figures, or 0 */
	QUANTITY_FIELDS;
	struct series_event events[];
};

struct series_table {
	enum cacheblame_by by; /* cgroup or comm */
	size_t nr_events;
	size_t limit;
	size_t depth; /* of cgroups; deeper ones count as their ancestor */
	uint64_t retain_ns;

	DICT(char, struct series) series; /* by name */
	size_t nr_named;
	uint64_t now_ns; /* since the session's start */
	uint64_t expired[EVENT_LIMIT];
};

/* The owner's series, or the remainder's if there is no room. */
struct series *series_get(struct series_table *table, const struct owner *owner);
void series_table_add(struct series_table *table, const struct snapshot *snapshot);
void series_table_name(struct series_table *table, const struct aliases *aliases);

bool series_has(const struct series *series, size_t event, enum series_part part);

/* Whether what a quiet series is named after is still there. */
typedef bool series_exists_fn(const char *name, const void *context);

/*
 * Call this just before each scrape. It drops the series that are gone, once every scraper has had
 * their last figures and they have been kept for long enough, or their place is needed.
 */
void series_table_scrape(struct series_table *table, struct scrape scrape, series_exists_fn *exists,
			 const void *context);
void series_table_free(struct series_table *table);
