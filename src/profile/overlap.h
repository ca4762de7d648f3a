/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds the recordings of a sum that watched one process at the same time. */
#pragma once

#include "profile/filter.h"

/* A zeroed one is empty. */
struct overlaps {
	ARRAY(struct recorded_span) spans; /* one for each recording */
	DICT(struct recorded_process, struct process_spans) processes;
};

/* Borrows `path`. These return 0 or -ENOMEM. */
int overlaps_add(struct overlaps *overlaps, const struct profile *part, const char *path,
		 const struct profile_filter *filter);
int overlaps_warn(struct overlaps *overlaps, struct warnings *warnings);
void overlaps_free(struct overlaps *overlaps);
