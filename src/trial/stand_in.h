/* SPDX-License-Identifier: BSD-2-Clause */
/* A process that uses the CPUs as a suspect does, and touches no memory. */
#pragma once

#include "trial/load.h"

/*
 * Returns its pid once it is in place, or 0. It dies with the tool, and at the latest when a
 * lease would. One that cannot be scheduled as the suspect is uses no CPU time, which the trial
 * sees. `victim` is one of the victim's processes, or 0.
 */
pid_t stand_in_start(const struct suspect *suspect, const struct cpu_load *load, pid_t victim);
