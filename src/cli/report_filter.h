/* SPDX-License-Identifier: BSD-2-Clause */
/* The options that narrow a stored profile. */
#pragma once

#include "app/options.h"
#include "profile/filter.h"

enum inlining {
	INLINED_APART,
	INLINED_AS_HOST,
};

struct filter_settings {
	struct id_list pids;
	struct text_list comms;
	struct text_list cgroups;
	const char *function;
	struct id_list tids;
	struct text_list threads;
	enum inlining inlining;
};

/* Fills a struct filter_settings. */
extern const struct option_group filter_options;

/* Borrows from `settings`. */
struct profile_filter filter_of(const struct filter_settings *settings);
