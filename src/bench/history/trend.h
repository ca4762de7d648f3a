/* SPDX-License-Identifier: BSD-2-Clause */
/* Stored benches, sorted into what may be compared, with each change judged. */
#pragma once

#include "bench/history/database.h"
#include "bench/history/warning_groups.h"
#include "bench/metric_gate.h"

/* Results, for a fit of time. */
#define FIT_MINIMUM 6

struct point {
	size_t entry; /* its index in the track */
	const struct bench *bench;
	const struct bench_result *result;
	const struct metric *metric;
	struct run_summary summary;
	double change;	  /* of the median from the point before; NAN if there is none */
	double threshold; /* that `change` was held against; NAN if the runs were used */
	enum change_verdict verdict;
	bool exceeds_runs; /* the scatter of the runs does not account for `change` */
	bool over_limit;
};

/* One event with one encoding, oldest point first. */
struct metric_trend {
	const struct metric *metric;
	ARRAY(struct point) points;
};

struct track_entry {
	const struct bench *bench;
	const struct bench_result *result;
};

/* How well instructions and misses explain the changes in time. */
struct time_model {
	const struct metric *instructions, *misses; /* NULL where there is none */
	size_t nr_results;			    /* 0 if there is no model */
	struct line_fit fit;
};

/* One benchmark, either simulated or measured, on every model of CPU. */
struct benchmark {
	ARRAY(size_t) tracks; /* their indices */
	const struct bench *latest;
};

/* One benchmark, either simulated or measured on one model of CPU. */
struct track {
	const char *name;
	struct benchmark *benchmark;
	const char *cpu; /* of its last entry */
	bool simulated;
	ARRAY(struct track_entry) entries;
	ARRAY(struct metric_trend) trends;
	struct time_model time_model;
};

struct history_request {
	const char *name; /* what a benchmark's name must contain; or NULL */
	char *events;	  /* the only ones to show; or NULL */
	double fail_over; /* percent; negative for no limit */
	bool across_cpus;
};

/* A zeroed one is empty. */
struct bench_history {
	ARRAY(struct track) tracks;
	DICT(struct benchmark_key, struct benchmark) benchmarks;
	struct string_set names;
	struct warnings warnings;
	struct warning_groups unsaid; /* private */
	struct metric_gate gate;
};

/* Borrows from `benches`. */
void history_make(const struct benches *benches, const struct history_request *request,
		  struct bench_history *history);
/* Also serves as CLEANUP(history_free). */
void history_free(struct bench_history *history);

static inline const struct track_entry *track_last(const struct track *track)
{
	return &track->entries.at[track->entries.len - 1];
}

#define track_title(track) result_title_text(track_last(track)->result)

static inline const struct point *trend_last(const struct metric_trend *trend)
{
	return &trend->points.at[trend->points.len - 1];
}

/* NULL if the event was not measured in that entry of its track. */
const struct point *trend_find(const struct metric_trend *trend, size_t entry);
