/* SPDX-License-Identifier: BSD-2-Clause */
/* The objects in a profile's comment, as tables that drive both its writer and its reader. */
#pragma once

#include "pprof/format.h"

enum field_type {
	FIELD_U64,
	FIELD_U32,
	FIELD_INDEX, /* an int that is -1, and left out, when there is none */
	FIELD_BOOL,
	FIELD_TEXT, /* an array of char */
	FIELD_NAME, /* an interned string, or NULL */
	FIELD_ENUM, /* by name; a value without one is 0 */
};

/* A list of fields ends with one that has no key. */
struct metadata_field {
	const char *key;
	enum field_type type;
	size_t offset;
	size_t size; /* of a text, or the number of `names` */
	const char *const *names;
};

extern const struct metadata_field recording_fields[];
extern const struct metadata_field snapshot_fields[];
extern const struct metadata_field topology_fields[];
extern const struct metadata_field event_fields[];
extern const struct metadata_field sampling_fields[];
extern const struct metadata_field warning_fields[];
extern const struct metadata_field owner_fields[];

/* Tables are lists of rows. A row is a list of integers, without the zeroes at its end. */
#define CURVE_CELLS (3 * AGE_BUCKETS) /* time, misses and samples of each age in turn */
#define ROW_LIMIT (1 + FIXED_QUANTITIES + 3 * EVENT_LIMIT)
/* A row of "contrasts" has this many integers, and then its sums as real numbers. */
#define CONTRAST_KEY_CELLS 5
