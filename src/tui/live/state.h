/* SPDX-License-Identifier: BSD-2-Clause */
/* What the live view's keys change, and its drawing shows. */
#pragma once

#include "app/run.h"
#include "session/session.h"
#include "tui/job.h"
#include "tui/live/live.h"
#include "tui/live/table.h"

#define VIEW_COUNT (CACHEBLAME_BY_CPU + 1)

struct live {
	const struct live_request *request;
	char target[256];    /* for people */
	struct field events; /* as for -e; empty for the default */
	struct job job;
	struct run run;
	struct poll_source deadline;
	struct recent recent;
	bool paused; /* intervals are dropped */

	struct live_table table;
	bool stale; /* the table must be built again */
	struct cursor cursor;
	uint64_t followed; /* the row that the cursor stays with, once the user has moved it */
	struct field search;
};

/* The row under the cursor, or NULL. */
const struct count_row *live_row(const struct live *live);
/* Borrows from `live`. A launched command is not in it. */
struct cacheblame_session_opts live_session_opts(const struct live *live);
/* Closes the session, to free the counters, and opens one again with the present events. */
void live_rest(struct live *live);
int live_resume(struct live *live, struct cacheblame_error *err);

void live_key(struct live *live, int key);
/* Builds the table again if it is stale. */
void live_update(struct live *live);
/* `context` is the live view. */
void live_draw(void *context);
/* A page_writer_fn for the live view. */
void live_print_help(const struct output *out, const void *context);
/* Fails with the reason if the row under the cursor cannot be sampled. */
int live_check_sampling(const struct live *live, struct cacheblame_error *err);
/* Why it cannot be the victim of a trial, or NULL. */
const char *live_obstacle_to_trial(const struct live *live);
/* Samples the row under the cursor, until the user comes back. */
void live_sample_row(struct live *live);
/* Offers a trial of the main suspect of the row under the cursor. */
void live_try_row(struct live *live);
