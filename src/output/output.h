/* SPDX-License-Identifier: BSD-2-Clause */
/* Where a writer writes, and in what form. Write errors stay in `file`, for whoever closes it. */
#pragma once

#include "output/must.h"

#define STYLE_BOLD "\033[1m"
#define STYLE_PLAIN "\033[0m"

enum format {
	FORMAT_TABLE,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_FOLDED,
	FORMAT_HTML,
	FORMAT_PPROF,
};

/* All but `file` may be zero. */
struct output {
	FILE *file;
	enum format format;
	const char *sort; /* --sort; NULL for the writer's own order */
	size_t top;	  /* --top; see output_top() */
	size_t width;	  /* of the terminal; 0 where nothing need be cut to fit */
	bool styled;	  /* bold may be used */
	bool continued;	  /* CSV follows an earlier part, and needs no header */
	char separator;	  /* of CSV; a comma by default */
};

static inline bool is_for_people(const struct output *out)
{
	return out->format == FORMAT_TABLE || out->format == FORMAT_HTML;
}

/* The rows that a table shows before it sums the rest in one. Other formats hold every row. */
static inline size_t output_top(const struct output *out)
{
	if (out->format != FORMAT_TABLE)
		return SIZE_MAX;
	return out->top ? out->top : 20;
}
