/* SPDX-License-Identifier: BSD-2-Clause */
/* Tells which flags a managed runtime lacked, where that has cost the profile names or callers. */
#pragma once

#include "profile/profile.h"
#include "symbols/runtimes.h"

/* Adds to the profile's own warnings. Fails only for lack of memory. */
int runtime_warnings(struct profile *profile, const struct runtime_uses *uses);
