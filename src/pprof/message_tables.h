/* SPDX-License-Identifier: BSD-2-Clause */
/* What the samples of a pprof message refer to: strings, mappings, functions and locations. */
#pragma once

#include <pprof.pb-c.h>

#include "pprof/placement.h"

/* First in the string table, so that a file which was cut short is still known as ours. */
#define METADATA_STRING 1

struct object_entry {
	Pprof__Object message;
	uint64_t id;
	uint64_t location_ids[];
};

/*
 * Messages live in dicts, which keep them in place and in order. Each one's id is its position,
 * counted from 1, as some readers demand. A zeroed one is empty.
 */
struct message_tables {
	const struct profile *profile;
	struct placement placement;
	DICT(char, struct string_entry) strings;
	DICT(uintptr_t[2], Pprof__Mapping) mappings; /* by mapping and side */
	DICT(struct source_line, Pprof__Function) functions;
	DICT(const void *, struct location_entry) locations; /* by location, or a marker's text */
	DICT(const struct data_layout *, struct layout_entry) layouts;
	DICT(const struct location *, struct access_entry) accesses;
	DICT(const struct data_object *, struct object_entry) objects;
	uint32_t *location_ids; /* by the number in the profile; 0 until it has one */
	uint64_t nr_frames;	/* as FRAME_LIMIT counts them */
	bool failed;		/* for lack of memory; the calls below then return 0 or NULL */
};

void tables_free(struct message_tables *tables);

/* Call this before adding any location, and add none if it has failed. */
void tables_start(struct message_tables *tables, const struct profile *profile);
/* Each finds or adds an entry, and returns its index or id. */
int64_t tables_string(struct message_tables *tables, const char *text);
uint64_t tables_frame(struct message_tables *tables, const struct stack *stack, size_t depth);
uint64_t tables_marker(struct message_tables *tables, const char *marker);
/* In message_data.c. */
void tables_data(struct message_tables *tables, const struct data_access *access,
		 Pprof__Data *message);
/* Sets the message's six tables. The caller frees those lists, even if this fails. */
bool tables_lend(struct message_tables *tables, char *metadata, Pprof__Profile *message);

/* Passes on a pointer, and notes a failure if it is NULL. */
#define tables_check(tables, pointer) \
	((pointer) ?: ((tables)->failed = true, (__typeof__(pointer))NULL))

/* The values of a dict as a repeated field, which the caller frees. */
#define tables_list(tables, dict, len) \
	tables_list_from(tables, dict_first(dict), dict_len(dict), len)
void *tables_list_from(struct message_tables *tables, void *first, size_t count, size_t *len);
