/* SPDX-License-Identifier: BSD-2-Clause */
/* What the files that look for findings share. */
#pragma once

#include "analysis/findings.h"
#include "base/append.h"

/* Below this share of all misses, a process is not the first thing to know of. */
#define LEAST_PROCESS 0.01
#define WHO_SIZE 224

/* Adds a finding that names nobody yet. `victim` may be NULL. NULL when out of memory. */
struct finding *finding_add(struct findings *findings, enum finding_kind kind,
			    const struct owner *victim);
#define finding_say(finding, ...) \
	append((finding)->message, sizeof((finding)->message), __VA_ARGS__)

/* Rounded, but never up to all of it. */
int finding_percent(double share);
/* "web (pid 12)" or "nginx (pid 12, shop/web-0/nginx)", in a buffer that lasts to the end of the
 * enclosing block. */
#define who(finding, owner) finding_who((finding), (owner), (char[WHO_SIZE]){ 0 })
const char *finding_who(const struct finding *finding, const struct owner *owner,
			char text[WHO_SIZE]);

/* Whether a wait of this length is worth a finding, for a task that ran for `on_cpu_ns`. */
bool wait_is_notable(const struct snapshot *snapshot, double waited_ns, uint64_t on_cpu_ns);

/* Processes of one name in one cgroup, such as a server's workers. */
static inline bool are_namesakes(const struct owner *a, const struct owner *b)
{
	return a->kind == b->kind && a->comm == b->comm && a->cgroup == b->cgroup &&
	       a->host == b->host;
}

int find_evictions(struct findings *findings, const struct snapshot *snapshot, size_t event);
int find_delays(struct findings *findings, const struct snapshot *snapshot);
int find_blocking(struct findings *findings, const struct snapshot *snapshot,
		  const struct wait_groups *waits);
int find_function(struct findings *findings, const struct weighted_stacks *weighted,
		  const struct hotspots *functions);
/* Its primary value is of loads with addresses. */
int find_data(struct findings *findings, const struct weighted_stacks *loads);
int find_layouts(struct findings *findings, const struct weighted_stacks *weighted);
