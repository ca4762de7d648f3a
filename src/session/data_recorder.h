/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The part of a recorder that keeps data addresses. Each is tied to its object at once. The address
 * itself stays only on contended lines; any other is folded away before the sums outgrow a limit.
 */
#pragma once

#include "collect/collector.h"
#include "profile/profile.h"
#include "symbols/fields/resolver.h"

struct kept_trace;
struct symbolizer;

struct trace_key {
	const struct sample_key *sample; /* interned, and without names */
	const struct kept_trace *trace;	 /* NULL for the overflow owner */
};

/* None of the keys has padding. */

struct object_key {
	int64_t pid;
	uint64_t start_ns;
	struct sample_thread thread; /* of a stack */
	const struct kept_trace *maker;
	const char *name;
	struct code_file *file;
	uint64_t linked_start;
	uint64_t class;
};

struct granule_key {
	uint64_t mapping;
	uint64_t offset;
};

struct recorded_object {
	const struct object_key *key;
	bool is_section; /* it stands for the globals that have no symbol */
	bool has_shape;
	struct variable_shape shape;
	uint64_t size;
	uint64_t granule; /* a line for a small variable, and otherwise a page */
	uint64_t samples;
	uint64_t weight; /* 0 unless that is a number of events */
	uint64_t tlb_misses;
	size_t nr_sums; /* only during a sweep */
	int huge_percent;
	DICT(uint64_t, uint64_t) mappings;	     /* the size of each */
	DICT(struct granule_key, uint64_t) granules; /* the samples in each */
};

struct line_key {
	uint64_t memory;
	uint64_t number;
};

struct access_key {
	struct trace_key site;
	struct recorded_object *object;
	uint64_t offset; /* in a global; once folded, that of its member in the first element */
	uint64_t memory; /* these two are 0 once it is folded */
	uint64_t position;
	struct data_source source;
	uint32_t event;
};

#define NO_MEMBER UINT64_MAX

static inline const struct data_member *access_member(const struct access_key *key)
{
	return key->offset == NO_MEMBER ? NULL : variable_member(&key->object->shape, key->offset);
}

struct access_sum {
	struct sample_sum sum;
	uint64_t sightings;
	uint64_t timed;
	uint64_t latency;
	uint64_t first_ns;
	uint64_t last_ns;
};

DEFINE_DICT(access_sums, struct access_key, struct access_sum);

struct data_recorder {
	struct symbolizer *symbolizer;
	const struct event_info *events;
	bool sees_contention;
	size_t address_limit; /* of the sums that are not folded */
	size_t nr_addresses;
	size_t nr_footprints;	    /* entries of every object's `mappings` and `granules` */
	uint64_t shed[EVENT_LIMIT]; /* samples that had an object, and lost it near a limit */
	bool lost_lines;
	bool lost_mappings;
	bool lost_makers; /* some anonymous mappings came without their stacks */

	struct string_set strings;
	struct layout_set layouts;
	DICT(struct object_key, struct recorded_object) objects;
	struct access_sums accesses;
	DICT(struct line_key, uint64_t) contended;    /* the loads that found each modified */
	DICT(struct sample_thread, uint64_t) threads; /* the mapping of each one's stack, or 0 */
	DICT(uint64_t, struct sample_thread) stacks;  /* the last thread of each such mapping */
};

void data_recorder_init(struct data_recorder *data, struct symbolizer *symbolizer,
			const struct event_info *events, size_t nr_events);
/* Accepts a zeroed one. */
void data_recorder_free(struct data_recorder *data);

/* About how much memory it takes, of what can grow without end. */
size_t data_recorder_bytes(const struct data_recorder *data);
/* For a sum whose samples are kept elsewhere, without their object. */
void data_recorder_remove(struct data_recorder *data, struct access_sum *sum);
/* Forgets the objects that have no sums left. */
void data_recorder_sweep(struct data_recorder *data);

/* These fail only for lack of memory. */
int data_recorder_add(struct data_recorder *data, const struct trace_key *site,
		      const struct aggregate *agg);
/* Forgets the addresses that are not on a contended line. A failure loses no weight. */
int data_recorder_fold(struct data_recorder *data);
