/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeps a session's stacks as they arrive, unwound but not yet named, and sums by them. */
#pragma once

#include "session/data_recorder.h"
#include "session/traces.h"
#include "symbols/symbolizer.h"

struct known_id {
	const struct kept_trace *trace;
	uint64_t taken_ns; /* its first sample */
	uint64_t used_ns;
	bool dated;
};

struct age_misses {
	uint64_t misses[AGE_BUCKETS];
	uint64_t samples[AGE_BUCKETS];
};

/* `waits`, the slices' time and the misses are in units of 1 / SCALE_ONE. */
struct trace_waits {
	uint64_t samples;
	uint64_t waits;
	uint64_t off_cpu_ns;
	uint64_t time_ns[AGE_BUCKETS];
	struct age_misses by_event[]; /* for each event of recorder.curve_of */
};

DEFINE_DICT(trace_waits_dict, struct trace_key, struct trace_waits);

struct recorder {
	struct symbolizer *symbolizer;
	size_t nr_events;
	int curve_of[EVENT_LIMIT]; /* which of by_event[] is an event's, if it is sampled */
	size_t nr_curves;
	bool has_stopped;
	size_t branch_depth; /* the calls that a full branch recorder gives */
	bool leaf_only;
	bool has_data;
	bool has_precise_samples;
	bool has_sample_stacks;	    /* otherwise samples serve reload alone */
	uint64_t updated_ns;	    /* the symbolizer knows the mappings up to here */
	uint64_t draining_ns;	    /* when the last epoch's first aggregate came, or 0 */
	uint64_t epoch_began_ns[2]; /* this one's, and the one's before */

	struct string_set strings;
	struct sample_keys keys; /* those of every trace_key */
	struct traces traces;
	DICT(uint64_t, struct known_id) ids;		   /* by the programs' stack id */
	DICT(struct trace_key, struct sample_sum) samples; /* one sum for each event */
	struct trace_waits_dict waits;
	struct trace_waits_dict open_waits;
	struct data_recorder data;
	ARRAY(struct mapping_notice) mappings; /* that wait for their stacks */

	struct user_stack unwound;
	struct trace *scratch;
};

/* Opens a recorder and makes it the collector's sink. Free it after the collector. */
int recorder_open(struct collector *collector, const struct cacheblame_session_opts *opts,
		  struct recorder **opened, struct cacheblame_error *err);
void recorder_free(struct recorder *recorder);

/* Takes in the changes to processes' mappings so far. */
int recorder_update(struct recorder *recorder);

/* Interns `sample` and its strings. */
int recorder_key(struct recorder *recorder, struct sample_key sample,
		 const struct kept_trace *trace, struct trace_key *key);

static inline size_t recorder_waits_size(const struct recorder *recorder)
{
	return sizeof(struct trace_waits) + recorder->nr_curves * sizeof(struct age_misses);
}

/* `trace` is the stack of the call, or NULL, and `maker` its kept form. In allocations.c. */
struct allocation_call allocation_of(const struct mapping_notice *notice, const struct trace *trace,
				     const struct kept_trace *maker);

/* Names everything, and builds the profile of it. */
int recorder_profile(struct recorder *recorder, struct collector *collector, struct profile **built,
		     struct cacheblame_error *err);
