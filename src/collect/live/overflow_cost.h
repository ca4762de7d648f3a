/* SPDX-License-Identifier: BSD-2-Clause */
/* What an overflow's interrupt costs on this machine. A BPF program cannot time what runs it. */
#pragma once

#include "events/machine.h"

/*
 * Interrupts the calling thread a few times, with the PMU or else with a timer, for a few
 * milliseconds. Returns 0 if no overflow came, as when no counter is free.
 */
uint64_t overflow_cost_measure(const struct machine *machine, bool of_pmu);
