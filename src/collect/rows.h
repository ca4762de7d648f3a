/* SPDX-License-Identifier: BSD-2-Clause */
/* A snapshot's counts, grouped and scaled. */
#pragma once

#include "collect/figure.h"
#include "collect/snapshot.h"

struct row {
	struct owner owner;
	struct usage *own;
	struct usage *subtree; /* by cgroup: with all descendants. Otherwise NULL */
};

/* Borrows its strings from the snapshot, and must not outlive it. A zeroed one is empty. */
struct rows {
	ARRAY(struct row) list;
	struct usage_dict usages;
	struct string_set ancestors;
};

/*
 * Groups the snapshot, heaviest first by the first counted event. By cgroup, every ancestor of a
 * cgroup has a row too, even with no counts of its own.
 */
int rows_group(struct rows *rows, const struct snapshot *snapshot, enum cacheblame_by by);
void rows_free(struct rows *rows);

/* Of a row, or of a sum of rows. Work that the counter never covered is not counted. */
struct figure usage_figure(const struct snapshot *snapshot, const struct usage *usage,
			   size_t event);
/* The event over the whole target; the rows of no grouping add up to more. `sum` may be NULL. */
struct figure snapshot_total(const struct snapshot *snapshot, size_t event, struct count *sum);
/* Without idle, since a counter that runs only while the CPU idles tells nothing. */
struct count snapshot_busy_count(const struct snapshot *snapshot, size_t event);
/* Whether there were gaps between windows, and the event had a counter at all other times. */
bool snapshot_lacks_only_gaps(const struct snapshot *snapshot, size_t event);
/* The event that orders rows: the first that is present. */
size_t snapshot_primary_event(const struct snapshot *snapshot);
