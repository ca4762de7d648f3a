/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Each process's exact misses, work and CPU time in slots of time, from which blame gets a control.
 */
#pragma once

#include "bpf/maps.h"

/* Charges the latest of the CPU's runs, which took `run_ns`, and its counts if they were just read.
 */
int activity_charge(__u64 run_ns, int was_read);
/* Moves this CPU's sums to the map that the loader drains. */
int activity_spill_all(void);
