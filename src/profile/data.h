/* SPDX-License-Identifier: BSD-2-Clause */
/* The memory behind a profile's samples. Each struct is interned, so it has no padding. */
#pragma once

#include "collect/data_source.h"
#include "symbols/data_place.h"

struct profile;

/* A variable or a member of one, a stack, or the mappings of one file or of one call stack. */
struct data_object {
	const char *name;	     /* a variable's, a file's path, or such as "[heap]" */
	const char *member;	     /* what follows that name: ".hits", "[].key"; or NULL */
	const char *file;	     /* that defines a global; else NULL */
	const struct stack *made_by; /* of anonymous memory; NULL if it is not known */
	uint64_t address;	     /* where the linker put a global */
	int64_t tid;		     /* whose stack it is; 0 if that is not known */
	uint64_t size;		     /* of all its sampled mappings; 0 if that is not known */
	uint64_t touched;	     /* at least this much of that */
	uint64_t mappings;
	uint32_t class;	      /* an enum data_class */
	int32_t huge_percent; /* of what was resident; -1 if that is not known */
};

/* Only the accesses to a contended cache line say where and when they were. */
struct line_access {
	uint64_t memory; /* as in struct data_place; 0 in a zeroed one */
	uint64_t position;
	const char *element; /* of a global, such as "workers[1].hits"; else NULL */
	uint64_t first_ns;
	uint64_t last_ns;
	uint64_t sightings; /* its samples, and the loads that hit, which have no weight */
	uint32_t width;	    /* in bytes; 0 if the instruction does not tell */
	uint32_t writes;
};

/* What the samples of one site have in common, beside their thread and stack. */
struct data_access {
	const struct data_object *object;
	struct line_access line;
	uint64_t latency; /* the mean, in cycles; 0 if there is none */
	struct data_source source;
	uint32_t zero;
};

/* NULL for DATA_UNKNOWN. */
extern const char *const data_class_names[DATA_CLASSES];

/* Each copies the strings. An object or a stack that it refers to is the profile's already. */
const struct data_object *profile_object(struct profile *profile, struct data_object object);
const struct data_access *profile_access(struct profile *profile, struct data_access access);

/* The event that the views of data are of by default, or -1 if none has addresses. */
int profile_data_event(const struct profile *profile);
