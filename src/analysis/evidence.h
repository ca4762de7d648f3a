/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "analysis/victims.h"

/* For victims_estimate(): gives each evictor its effect, and adds those that only a contrast shows.
 */
int evidence_add(struct victims *victims, const struct snapshot *snapshot, size_t event,
		 enum cacheblame_by by);
