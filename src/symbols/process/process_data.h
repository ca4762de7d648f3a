/* SPDX-License-Identifier: BSD-2-Clause */
/* From a data address of a process to the variable or the mapping that holds it. */
#pragma once

#include "symbols/process/processes.h"

/* These fail only for lack of memory. */
int processes_allocate(struct processes *processes, const struct allocation_call *call);
int process_find_data(struct processes *processes, struct process *process, uint64_t address,
		      uint64_t time_ns, struct data_place *found);
