/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The blocks of a report's page that no view writes. Every sum in them has its state, so that the
 * script has none to work out. Each returns 0 or -ENOMEM.
 */
#pragma once

#include "output/html/document.h"
#include "profile/sample_type.h"

/* "tiles", the headline figures, and the table "events". */
int write_overview_blocks(FILE *file, const struct snapshot *snapshot, size_t event);
/* "heat-map": reload by victim and evictor, by process and by cgroup. */
int write_heat_map_block(FILE *file, const struct snapshot *snapshot, size_t event);
/* "samples", "waits" and "calls", for the flame graph. */
int write_stack_blocks(FILE *file, const struct profile *profile, size_t event);
