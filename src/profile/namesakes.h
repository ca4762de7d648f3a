/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Views, diffs and other tools go by the names of functions. So where one program has two functions
 * of one name, that name is extended: "Row::Row(int)", "probe [hash.c]", "operator() [main.cc:12]".
 */
#pragma once

#include "profile/profile.h"

/*
 * Call it on finished profiles; it may be called again. Profiles that are passed together agree on
 * each name, even if only one of them has both functions. Fails only for lack of memory.
 */
int namesakes_separate(struct profile *const *profiles, size_t nr_profiles);
