/* SPDX-License-Identifier: BSD-2-Clause */
/* What the tool's own front ends get beyond the public header: the models behind its objects. */
#pragma once

#include "base/error.h"
#include "collect/budget.h"
#include "profile/profile.h"

DEFINE_CLEANUP(struct cacheblame_session *, cacheblame_session_close)
DEFINE_CLEANUP(struct cacheblame_snapshot *, cacheblame_snapshot_free)

/* Owned by `snapshot`. */
const struct snapshot *session_snapshot_model(const struct cacheblame_snapshot *snapshot);

/*
 * Everything since the start, of a session that was opened with `profile`, running or stopped.
 * This is what cacheblame_session_write_profile() writes. Free it with profile_free().
 */
int session_profile(struct cacheblame_session *session, struct profile **profile,
		    struct cacheblame_error *err);

/* If `failure` is a lack of memory or a file too large, sheds detail. Returns whether it did. */
bool session_shed_after(struct cacheblame_session *session, int failure);

/* What is known once the session is open, so that it can be said before measuring. */
const struct warnings *session_warnings(const struct cacheblame_session *session);

/* Adds one to those of its profile. Fails only for lack of memory. */
int session_warn_in_profile(struct cacheblame_session *session, const struct warning *warning);

/* The events as they were planned. A snapshot's may differ, if a counter turned out not to work. */
const struct event_info *session_events(const struct cacheblame_session *session,
					size_t *nr_events);

/*
 * Makes profiles beside a lasting session cheap: from now on it keeps their programs and symbols
 * from one to the next, and they must come one at a time. `opts` is a profile's, and names that
 * session in `share_counters_with`. Fails if such a profile could not be opened.
 */
int session_prepare_profiles(const struct cacheblame_session_opts *opts,
			     struct cacheblame_error *err);
/* NULL unless it was prepared for profiles. Accepts NULL. */
struct symbol_cache *session_symbol_cache(const struct cacheblame_session *session);

/*
 * Has the session aim at only this share of `max_overhead`, and a profile never pass it. While the
 * share is 0, what the process spends is not held against the session at all.
 */
void session_set_budget_share(struct cacheblame_session *session, double share);
/* Only its differences have a meaning, but for the programs' parts. */
struct cost session_cost(const struct cacheblame_session *session);

struct session_progress {
	uint64_t samples;
	uint64_t waits;
	uint64_t lost;
};

/* Cheap enough for a progress line. */
struct session_progress session_progress(const struct cacheblame_session *session);
