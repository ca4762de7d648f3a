/* SPDX-License-Identifier: BSD-2-Clause */
/* What the files that read a pprof message share. Each function returns 0 or -errno. */
#pragma once

#include <pprof.pb-c.h>

#include "pprof/format.h"

struct function_entry {
	struct source_line line;
	bool named;
};

struct mapping_entry {
	const struct mapping *mapping;
	uint64_t start;
	uint64_t file_offset;
};

struct unpacker {
	const Pprof__Profile *message;
	struct profile *profile;
	struct metadata metadata;
	struct sample_types columns;
	const char **strings; /* the table, each interned on its first use */
	DICT(uint64_t, struct mapping_entry) mappings;	 /* by id */
	DICT(uint64_t, struct function_entry) functions; /* by id */
	/* By id. Writers number them from 1 without gaps, and each frame looks one up. */
	const struct location **locations;
	ARRAY(const struct data_layout *) layouts;
	ARRAY(const struct data_object *) objects;
	ARRAY(const struct location *) frames;
	uint64_t nr_frames;
	size_t nr_wait_curves;
};

/* For strings that are hashed again at each use. */
int unpack_name(struct unpacker *unpacker, int64_t index, const char **name);
int unpack_stack(struct unpacker *unpacker, const uint64_t *location_ids, size_t depth,
		 enum stack_end end, const struct stack **stack);

/* message_unpack_data.c */

int unpack_object(struct unpacker *unpacker, const Pprof__Object *message);
int unpack_data(struct unpacker *unpacker, const Pprof__Data *message,
		const struct data_access **access);
