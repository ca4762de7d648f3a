/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether a metric differs between two results, and how that is shown. */
#pragma once

#include "bench/results.h"
#include "bench/statistics.h"
#include "output/diff/verdict.h"
#include "output/json.h"
#include "output/output.h"

/* For people. JSON and CSV call an unclear change "same", and mark it beside that. */
extern const char *const verdict_names[VERDICTS];
const char *verdict_key(enum change_verdict verdict);

struct change {
	struct run_summary before, after;
	/* Shares of the earlier figure: infinite for a rise from 0, NAN when not known. */
	double relative, low, high;
	enum change_verdict verdict;
};

/* The difference between two values that says nothing, however steady they are. */
double metric_resolution(const struct metric *metric);
/* These take metrics that were measured. */
void metric_summarise(const struct metric *metric, struct run_summary *summary);
/* `family` is the number of changes that the reader is shown together. */
void metric_change(const struct metric *before, const struct metric *after, size_t family,
		   struct change *change);

/* For a change that cannot be told from noise, and whose size may be up to `share`. */
enum change_verdict verdict_within_noise(double share);

#define PERCENT_TEXT_SIZE 24
/* "+1.25%"; "from 0" if infinite and "-" if not known. Returns `text`. */
const char *percent_format(double share, char text[PERCENT_TEXT_SIZE]);
#define percent_text(share) percent_format((share), (char[PERCENT_TEXT_SIZE]){ 0 })

json_t *change_to_json(const struct change *change);
