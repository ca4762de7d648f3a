/* SPDX-License-Identifier: BSD-2-Clause */
/* What the writer and the reader of profiles agree on. docs/profile-format.md describes it. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/text.h"
#include "pprof/gzip.h"
#include "pprof/pprof.h"
#include "profile/sample_type.h"

#define FORMAT_VERSION 2

/* How the comment opens. pprof prints comments above every report, unless they start with '#'. */
#define METADATA_OPENING "#{\"cacheblame\":"

/* A sample has each of these at most once, and likewise those that its cgroup gives. */
enum sample_label {
	LABEL_KIND,
	LABEL_PID,
	LABEL_START,
	LABEL_COMM,
	LABEL_CGROUP,
	LABEL_HOST,
	LABEL_END,
	LABEL_CAUSE,
	LABEL_MIGRATED,
	LABEL_TID,
	LABEL_THREAD,
	LABEL_OBJECT,
	LABEL_LEVEL,
	LABEL_SHED,
	SAMPLE_LABELS,
};

extern const char *const sample_label_names[SAMPLE_LABELS];

/* Earlier releases refuse an end that they do not know, but pass over LABEL_SHED. */
#define SHED_STORED_AS STACK_DROPPED

/* A layout has the name, offset and size of each member in one list. */
#define MEMBER_CELLS 3

/* The reader's limits, which the writer keeps. */
#define TYPE_SIZE_LIMIT (UINT64_C(1) << 48)
#define FILE_LIMIT (1024 * MIB) /* compressed or not */
#define NAME_LIMIT 16384	/* bytes in the name of a process, a cgroup or a mapped file */
#define WARNING_LIMIT 4096
#define FRAME_LIMIT (UINT64_C(1) << 28) /* in all samples, inlined ones included */
#define PARSE_LIMIT (4096 * MIB)	/* as metadata_parse_bytes() counts */

/* The checksum of the samples' values, which ties them and their order to the comment. */
uint32_t format_checksum(uint32_t checksum, const int64_t *values, size_t nr_values);

/*
 * Strings are stored as SPELL_NAME spells them. One over NAME_LIMIT, as the path of a very deep
 * cgroup can be, is cut and ends in its hash. The caller frees it. NULL when out of memory.
 */
char *format_escape(const char *raw);
/* Interns the raw bytes in `pool`. */
int format_unescape(const void *text, size_t length, struct string_set *pool, const char **raw);

/* pprof and JSON have no larger integers. */
static inline int64_t format_integer(uint64_t value)
{
	return (int64_t)MIN(value, (uint64_t)INT64_MAX);
}

/*
 * The comment, from its '#' on. `waits` are in the order of their samples. The caller frees it.
 * NULL when out of memory.
 */
char *metadata_write(const struct profile *profile, const struct wait_sum *const *waits,
		     size_t nr_waits, uint32_t checksum, bool in_ascii);

/* The memory that reading the comment would take. */
uint64_t metadata_parse_bytes(const char *text, size_t length);

/* What the comment says about the samples. */
struct metadata {
	json_t *document;
	uint32_t checksum;
	size_t nr_wait_curves;
};

/* Starts a profile from the comment. A message in `err` does not name the file. */
int metadata_read(const char *text, size_t length, struct profile **result,
		  struct metadata *metadata, struct cacheblame_error *err);
/* Adds the curve at `index`, counted over all wait sites, to `curve`. */
int metadata_wait_curve(const struct metadata *metadata, size_t index, struct curve *curve);
void metadata_free(struct metadata *metadata);

/* Fails with -EFBIG where the reader would. */
int message_pack(const struct profile *profile, enum type_names names, struct gzip_writer *into);
/* Of the uncompressed message. A message in `err` does not name the file. */
int message_unpack(const void *bytes, size_t size, struct profile **profile,
		   struct cacheblame_error *err);

#define fail_damaged(err, ...) fail(err, -EBADMSG, "it is damaged: " __VA_ARGS__)
