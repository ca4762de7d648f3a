/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Charging a task's time on a run queue to those who held the CPU. */
#pragma once

#include "bpf/maps.h"

/* The running task had been queued for `queued_ns` when its slice began. */
int delay_record(__u64 address, __u64 queued_ns, __u64 weight_ns);
/* How often the CPU limits of the task's cgroup and its ancestors have ever stopped them. */
int task_throttles(__u64 address);
