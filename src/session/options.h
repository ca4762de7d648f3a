/* SPDX-License-Identifier: BSD-2-Clause */
/* A caller's session options: checked, and put into words. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Fills `ours` from `theirs`, which may be NULL or of another version. */
int options_import(struct cacheblame_session_opts *ours,
		   const struct cacheblame_session_opts *theirs, struct cacheblame_error *err);

/* What a profile says about how and where it was recorded. */
void options_describe(const struct cacheblame_session_opts *opts, struct recording *recording);
