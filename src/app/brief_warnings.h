/* SPDX-License-Identifier: BSD-2-Clause */
/* A recording's warnings were said in full when it was made; later each takes one line. */
#pragma once

#include "base/warnings.h"

/*
 * Adds each of `whole` to `brief`, shortened if its code is known. A message may open with one of
 * `subjects` and a colon, which stay; that list ends in NULL. The last to be shortened says how to
 * get the rest.
 */
void warnings_abridge(struct warnings *brief, const struct warnings *whole,
		      const char *const *subjects);
