/* SPDX-License-Identifier: BSD-2-Clause */
/* Everything that /metrics and /healthz say, summed from snapshots. It makes no system call. */
#pragma once

#include "base/clock.h"
#include "serve/metrics/reload_counters.h"

/* A warning stands for this long after the last interval that raised it. */
#define WARNING_LIFE_NS (60 * NS_PER_S)
/* Shorter gaps happen when counters are multiplexed, or a CPU comes online. */
#define STOPPED_AFTER_NS (2 * NS_PER_S)

struct model_limits {
	uint64_t max_cgroups;
	uint64_t max_depth;
	uint64_t max_comms; /* 0 for no series by command name */
	uint64_t retain_ns;
	uint64_t max_pairs;
};

struct model_event {
	struct event_info event; /* as last seen */
	char *label;		 /* event="NAME" */
	bool planned;		 /* it had a counter at the start */
	uint64_t stopped_ns;	 /* for how long it has counted nothing of what ran */
	uint64_t covered_ns;	 /* of tasks, not of idle */
	uint64_t uncovered_ns;
	struct sampling sampling;
};

enum profile_use {
	PROFILE_FOR_CLIENT,
	PROFILE_FOR_DIRECTORY,
	PROFILE_USES,
};

/* What the server itself fills in. */
struct server_figures {
	double max_overhead;
	uint64_t resident_bytes; /* 0 if unknown */
	bool profiles_offered[PROFILE_USES];
	uint64_t profiles_made[PROFILE_USES];
	uint64_t profiles_failed[PROFILE_USES];
	uint64_t clients_dropped;
};

struct model {
	size_t nr_events;
	struct model_event *events;
	struct series_table cgroups;
	struct series_table comms;
	struct pending_reload pending;
	struct cgroup_pairs pairs;
	struct scrapers scrapers;
	struct aliases aliases;	       /* of the last snapshot */
	DICT(char, uint64_t) warnings; /* code -> when it was last raised */

	uint64_t start_wall_ns;
	uint64_t duration_ns;
	bool may_have_gaps;
	uint64_t gap_ns; /* between windows */
	uint32_t nr_cpus;
	bool has_quantity[NR_QUANTITIES];
	uint64_t lost[LOSS_KINDS];
	uint64_t cost_counting_ns;
	uint64_t cost_sampling_ns;
	uint64_t cost_loader_ns;
	struct server_figures server;
};

void model_init(struct model *model, const struct event_info *events, size_t nr_events,
		const struct model_limits *limits);
/* Accepts a zeroed model; also serves as CLEANUP(model_free). */
void model_free(struct model *model);

void model_add(struct model *model, const struct snapshot *snapshot);
/* The samples of a session that had the samplers for a while, and the same target. */
void model_add_borrowed(struct model *model, const struct snapshot *snapshot);
/* Works out reload, blame and delays from what has been added. */
void model_review(struct model *model);
/* Call it before each scrape; see scrapers_note() and series_table_scrape(). Returns its number. */
uint64_t model_scrape(struct model *model, const char *scraper, series_exists_fn *cgroup_exists,
		      const void *context);
void model_scrape_received(struct model *model, uint64_t scrape);

void model_warn(struct model *model, const char *code);
bool model_warning_stands(const struct model *model, const char *code);
/* An event that was being counted and no longer is, or NULL. */
const struct model_event *model_stopped_event(const struct model *model);
