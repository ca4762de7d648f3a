/* SPDX-License-Identifier: BSD-2-Clause */
/* The syntax of Prometheus's text format. */
#pragma once

#include "output/must.h"

#define EXPOSITION_TYPE "text/plain; version=0.0.4; charset=utf-8"

/*
 * a="1",b="2", leaving out the values that are NULL. They are raw bytes, and a query sees them as
 * JSON spells them. The caller frees the result.
 */
char *labels_format(const char *const *names, const char *const *values, size_t count);

/* A metric whose samples are being written. Its heading comes with the first. */
struct family {
	FILE *file;
	const char *name; /* after "cacheblame_"; a counter's ends in "_total" */
	const char *help;
	bool begun;
};

/* Formatted labels, in up to three pieces. */
struct labels {
	const char *pieces[3];
};

#define LABELS(...) ((struct labels){ { __VA_ARGS__ } })

void sample_count(struct family *family, struct labels labels, uint64_t count);
void sample_seconds(struct family *family, struct labels labels, uint64_t ns);
void sample_real(struct family *family, struct labels labels, double value);
