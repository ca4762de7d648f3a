/* SPDX-License-Identifier: BSD-2-Clause */
/* The lists from which the launcher's answers can be picked. `frame` may be NULL. */
#pragma once

#include "collect/snapshot.h"
#include "tui/launcher/form.h"

void pick_processes(struct field *pids, const struct snapshot *frame);
void pick_cgroups(struct field *cgroups, const struct snapshot *frame, const char *hierarchy);
/* Tries each unwinder on `events`, to say why one is not available. */
void pick_unwinder(struct field *unwinder, const char *events);
