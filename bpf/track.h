/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Entries for tasks that are off the CPU, which no switch sees to. */
#pragma once

#include "bpf/maps.h"

/* If the task is in the target, gives it an entry with a wait open. `how` adds to left_how. */
int track_task(__u64 address, __u32 how);
/* Makes the task's entry agree with where the task now belongs. */
int entry_review(__u64 address);
