/* SPDX-License-Identifier: BSD-2-Clause */
/* The causes behind the kernel's refusals, as pure functions of what is known of the host. */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "events/host.h"

#define LIST_REMEDY "try: cacheblame list   (events that work here)"
#define DOCTOR_REMEDY "try: cacheblame doctor"

struct explanation {
	char cause[256];  /* completes "cannot ...: " */
	char remedy[512]; /* may have several lines, or be empty */
};

/* As fail(), with "cannot ACTION: CAUSE" and the remedy. */
#define fail_explained(err, code, why, action, ...)                                          \
	({                                                                                   \
		int explained_ =                                                             \
			fail(err, code, "cannot " action ": %s", __VA_ARGS__, (why)->cause); \
		error_set_remedy(err, "%s", (why)->remedy);                                  \
		explained_;                                                                  \
	})

/* `code` is a negative errno. `cpu` is -1 for a task's event. */
void explain_perf_open(const struct host *host, const struct perf_event_attr *attr, int cpu,
		       int code, struct explanation *why);
void explain_bpf(const struct host *host, int code, struct explanation *why);
void explain_no_pmu(const struct host *host, struct explanation *why);
/* An event opened, and was never given a counter. */
void explain_held_counters(const struct host *host, struct explanation *why);

/* Each returns false, and leaves `why` alone, if this is not what the host lacks. */
bool explain_missing_privileges(const struct host *host, struct explanation *why);
bool explain_missing_btf(const struct host *host, struct explanation *why);
bool explain_old_kernel(const struct host *host, struct explanation *why);
bool explain_lockdown(const struct host *host, struct explanation *why);
bool explain_hidden_kallsyms(const struct host *host, struct explanation *why);
bool explain_hidden_processes(const struct host *host, struct explanation *why);
