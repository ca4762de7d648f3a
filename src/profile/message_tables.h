/* SPDX-License-Identifier: BSD-2-Clause */
/* What the samples of a pprof message refer to: strings, mappings, functions and locations. */
#pragma once

#include <pprof.pb-c.h>

#include "profile/placement.h"

/* First in the string table, so that a file which was cut short is still known as ours. */
#define NOTES_STRING 1

/*
 * Messages live in dicts, which keep them in place and in order. Each one's id is its position,
 * counted from 1, as some readers demand. A zeroed one is empty.
 */
struct message_tables {
	struct placement placement;
	struct dict strings;   /* text -> struct string_entry */
	struct dict mappings;  /* mapping and side -> Pprof__Mapping */
	struct dict functions; /* struct source_line -> Pprof__Function */
	struct dict locations; /* location, or a marker's text -> struct location_entry */
	bool failed;	       /* for lack of memory; the calls below then return 0 or NULL */
};

void tables_free(struct message_tables *tables);

/* Call this before adding any location. */
void tables_start(struct message_tables *tables, const struct profile *profile);
/* Each finds or adds an entry, and returns its index or id. */
int64_t tables_string(struct message_tables *tables, const char *text);
uint64_t tables_location(struct message_tables *tables, const struct location *location);
uint64_t tables_marker(struct message_tables *tables, const char *marker);
/* Sets the message's four tables. The caller frees those lists, even if this fails. */
bool tables_lend(struct message_tables *tables, char *notes, Pprof__Profile *message);

/* dict_get(), and the values of a dict as a repeated field, which the caller frees. */
void *tables_entry(struct message_tables *tables, struct dict *dict, const void *key,
		   size_t key_size, size_t size);
void *tables_list(struct message_tables *tables, const struct dict *dict, size_t *len);
