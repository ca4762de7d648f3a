// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the PMU does at a context switch. BPF programs on the same tracepoint run in between. */
#include <linux/tracepoint.h>

#include "internal.h"

/* Newer kernels pass one more argument, which is not needed. */
static void before_switch(void *unused, bool preempt, struct task_struct *prev,
			  struct task_struct *next)
{
	overflow_end_skid();
	chases_end_steps();
}

static void during_switch(void *unused, bool preempt, struct task_struct *prev,
			  struct task_struct *next)
{
	if (settings.switch_misses)
		inject(&(struct injection){ EVERY_MISS, settings.switch_misses, MODE_KERNEL,
					    .masked = true });
	chases_watch(next);
}

int scheduler_init(void)
{
	struct tracepoint *point = address_of("__tracepoint_sched_switch");

	if (!point)
		return -ENOENT;
	return tracepoint_probe_register_prio(point, before_switch, NULL,
					      TRACEPOINT_DEFAULT_PRIO + 1)
		       ?: tracepoint_probe_register_prio(point, during_switch, NULL,
							 TRACEPOINT_DEFAULT_PRIO - 1);
}
