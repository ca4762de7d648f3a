/* SPDX-License-Identifier: BSD-2-Clause */
/* The next step after a finding: a command, or a remedy that fits the recorded machine. */
#pragma once

#include "analysis/findings.h"
#include "analysis/sharing.h"

#define ADVICE_SIZE 16384

/*
 * `event` is the one that the findings are of, and `path` names the profile unless it is NULL.
 * Returns `text`, which holds raw names.
 */
const char *advice_for(const struct finding *finding, const struct snapshot *snapshot, size_t event,
		       const char *path, char text[ADVICE_SIZE]);
/* What to know and to run where page faults stood in for want of a PMU; otherwise NULL. */
const char *stand_in_notice(const struct snapshot *snapshot);
/* NULL for an unclear verdict. */
const char *sharing_advice(enum sharing_verdict verdict);
