/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A diff matches functions by name alone. So where one profile has a name in several libraries, or
 * in a library and a program, each library is added to it: "init [libssl.so]".
 */
#pragma once

#include "profile/profile.h"

/*
 * Call it once, after namesakes_separate(). The profiles agree on each name, even if only one of
 * them has both functions. Fails only for lack of memory.
 */
int library_names_add(struct profile *const *profiles, size_t nr_profiles);
