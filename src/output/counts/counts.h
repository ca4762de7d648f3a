/* SPDX-License-Identifier: BSD-2-Clause */
/* A snapshot's exact counts as a table, JSON or CSV: the result of `stat`. */
#pragma once

#include "output/counts/columns.h"

struct counts_request {
	enum cacheblame_by by;
	const char *target;		     /* for people */
	bool interval;			     /* the snapshot is one of a series */
	const struct interrupts *interrupts; /* NULL but for the processes of a profile */
};

int counts_write(const struct output *out, const struct snapshot *snapshot,
		 const struct counts_request *request, struct cacheblame_error *err);
