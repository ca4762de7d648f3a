/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include <err.h>
#include <sched.h>

/* Moves the calling thread there, for good. */
static inline void bind_to_cpu(long cpu)
{
	cpu_set_t only = {};

	CPU_SET(cpu, &only);
	if (sched_setaffinity(0, sizeof(only), &only))
		err(1, "CPU %ld", cpu);
}
