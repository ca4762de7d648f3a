/* SPDX-License-Identifier: BSD-2-Clause */
/* The way from a tracepoint to its BPF program and back, which no program can time for itself. */
#pragma once

#include "base/error.h"

/* For a machine that cannot be measured: about what a virtual one with retpolines takes. */
#define USUAL_DISPATCH_NS 200

/*
 * Takes about 5 ms, and up to 50 on a noisy machine, in two threads that have ended when it
 * returns. Call it while a program is attached to sched_switch: the kernel waits for an RCU grace
 * period between losing a tracepoint's last program and taking a new one.
 */
int dispatch_cost_measure(uint64_t *dispatch_ns, struct cacheblame_error *err);
