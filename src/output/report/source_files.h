/* SPDX-License-Identifier: BSD-2-Clause */
/* The text of source files, as it is when the report is made. */
#pragma once

#include "base/array.h"
#include "base/dict.h"

#define SOURCE_FILE_LIMIT (64 * MIB)
#define ALL_SOURCES_LIMIT (512 * MIB)

/* How a report may read source. A zeroed one reads none. */
struct source_access {
	/* Returns -errno. Profiles can name any path, so it opens only what the reader may see. */
	int (*open)(const char *path, FILE **file);
	const char *directory; /* searched first, for ever shorter ends of a path; may be NULL */
};

struct source_file {
	int error; /* why there is no text, as -errno */
	char *bytes;
	ARRAY(const char *) lines;
	uint64_t written_ns; /* since the epoch */
	uint64_t placed_ns;  /* when it was last renamed, copied or otherwise touched */
};

/* Set `access`, and zero the rest. */
struct source_files {
	struct source_access access;
	DICT(char, struct source_file) by_path;
	size_t bytes;
};

/* NULL when out of memory. */
const struct source_file *source_files_get(struct source_files *files, const char *path);
void source_files_free(struct source_files *files);

/* Lines count from 1. NULL past the end. */
static inline const char *source_file_line(const struct source_file *file, uint32_t line)
{
	return file && line && line <= file->lines.len ? file->lines.at[line - 1] : NULL;
}
