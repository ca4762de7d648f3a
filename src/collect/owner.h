/* SPDX-License-Identifier: BSD-2-Clause */
/* Whom a figure belongs to. */
#pragma once

#include "base/dict.h"
#include "cacheblame.h"

#define NO_ID (-1)

/*
 * Serves as a dict key: it has no padding, and its strings are interned in the pool of the
 * snapshot that holds it. Strings are raw, untrusted bytes. What is unknown, or not part of a
 * grouping, is NO_ID, 0 or NULL. A task outside the tool's PID namespace has no pid.
 */
struct owner {
	enum cacheblame_kind kind;
	int pid;
	int tid;
	int cpu;
	uint64_t start_ns; /* of the process; tells reused pids apart */
	uint64_t thread_start_ns;
	const char *comm; /* the process's last name */
	const char *thread_comm;
	const char *cgroup; /* its path from the root, or "[cgroup ID]" if out of sight */
	const char *host;   /* NULL except in a merge of several machines' profiles */
};

extern const char *const owner_kind_names[CACHEBLAME_KIND_THROTTLE + 1];

/* An owner with no keys at all. */
struct owner owner_of_kind(enum cacheblame_kind kind);
/* Keeps the keys that the grouping has. A process or thread keeps its cgroup. */
struct owner owner_reduce(const struct owner *owner, enum cacheblame_by by);
/* Points the strings of `owner` at copies in `pool`. */
int owner_intern(struct owner *owner, struct string_set *pool);
/* A total order that is the same in every run. */
int owner_compare(const struct owner *a, const struct owner *b);
