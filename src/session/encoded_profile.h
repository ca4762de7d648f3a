/* SPDX-License-Identifier: BSD-2-Clause */
/* A session's profile, with the bytes of its file. */
#pragma once

#include "pprof/pprof.h"

/* A zeroed one is empty. */
struct encoded_profile {
	struct profile *profile;
	void *bytes;
	size_t size;
};

/* What only the caller knows, for the fields of that name in struct recording. */
struct recording_subject {
	const char *target;
	bool whole_run;
};

void recording_set_subject(struct recording *recording, const struct recording_subject *subject);

/*
 * A recording cannot be repeated, so this sheds detail until the profile fits in memory and in a
 * file. `subject` may be NULL for the session's own words.
 */
int session_encode_profile(struct cacheblame_session *session,
			   const struct recording_subject *subject, enum type_names names,
			   struct encoded_profile *file, struct cacheblame_error *err);
void encoded_profile_free(struct encoded_profile *file);
