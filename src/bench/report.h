/* SPDX-License-Identifier: BSD-2-Clause */
/* Writers of a bench's results. */
#pragma once

#include "bench/change.h"

/* As a table, JSON or CSV. Every result after the first is compared with the first. */
void bench_write(const struct bench *bench, const struct output *out);
/* The medians, as `perf stat -x` writes its counts. */
void bench_write_separated(const struct bench *bench, const char *events, const char *separator,
			   FILE *file);

/* An object with the bench's texts, and one with the metric's. NULL when out of memory. */
#define provenance_to_json(bench) texts_to_json(bench_texts, BENCH_TEXTS, bench)
#define metric_head_to_json(metric) texts_to_json(metric_texts, METRIC_TEXTS, metric)
json_t *texts_to_json(const struct stored_text *texts, size_t count, const void *record);
/* Adds "runs", "median", "min" and the rest. `summary` is NULL if the metric was not measured. */
void json_put_runs(json_t **object, const struct metric *metric, const struct run_summary *summary);
