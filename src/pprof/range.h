/* SPDX-License-Identifier: BSD-2-Clause */
/* The sum of the profiles that fall in a range of time. */
#pragma once

#include "pprof/folder.h"
#include "pprof/load.h"

/*
 * As profiles_load(). A profile that touches the range counts whole. Warnings say what that adds,
 * how much of the range no profile covers, and which files of a folder could not be read.
 */
int profiles_load_range(const struct profile_files *files, struct time_range range,
			const struct profile_filter *filter, struct profile **profile,
			struct cacheblame_error *err);
