/* SPDX-License-Identifier: BSD-2-Clause */
/* Who else has perf events open. The kernel does not say which of them are on a counter. */
#pragma once

#include "events/planner.h"

/* Adds each that is in sight, as "perf (pid 71)". */
void name_event_holders(struct name_list *names);
