/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "collect/snapshot.h"

/* The tool's own CPU time as a share of the machine's, such as "cost 0.12%". Returns `text`. */
const char *cost_text(const struct snapshot *snapshot, char text[32]);
