/* SPDX-License-Identifier: BSD-2-Clause */
/* Two independent ways to measure the calling thread: a plain counter, and a session. */
#pragma once

#include "collect/rows.h"
#include "events/probe.h"
#include "session/session.h"

/* The CPUs on which the thread was allowed before. A zeroed one is not pinned. */
struct pin {
	struct cpu_list allowed;
	int cpu;
	bool pinned;
};

/* Moves to one CPU of the kind. Returns false if none is allowed. */
bool pin_to_kind(struct pin *pin, const struct cpu_kind *kind);
/* Also serves as CLEANUP(unpin). */
void unpin(struct pin *pin);

/* Returns the descriptor of a running counter for `event`, which counts on `cpu`'s kind. */
int plain_counter_open(const char *event, int cpu, struct cacheblame_error *err);

/* Opens and starts a session on the thread. `opts` gives the events and the mode. */
int own_session_start(struct cacheblame_session_opts opts, struct cacheblame_session **session,
		      struct cacheblame_error *err);

/* The first event since the last call. */
struct own_result {
	struct figure figure;
	struct sampling sampling;
	uint64_t waits; /* since the start */
};

int own_session_read(struct cacheblame_session *session, struct own_result *result,
		     struct cacheblame_error *err);
