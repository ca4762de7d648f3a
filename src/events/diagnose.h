/* SPDX-License-Identifier: BSD-2-Clause */
/* Why the kernel refused, and the remedy. Every command and `doctor` give these same answers. */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"

/* Each fills `err` and returns `code`, a negative errno. */

/* perf_event_open() of the event `name` failed. `cpu` is -1 for a per-task event. */
int diagnose_perf_open(const char *name, const struct perf_event_attr *attr, int cpu, int code,
		       struct cacheblame_error *err);
/* A BPF step failed. `action` completes "cannot ...", as in "load the BPF programs". */
int diagnose_bpf(const char *action, int code, struct cacheblame_error *err);

/* Returns 0 unless something that a session needs is known to be missing: privileges or BTF. */
int diagnose_session_needs(struct cacheblame_error *err);
