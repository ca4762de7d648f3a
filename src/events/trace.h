/* SPDX-License-Identifier: BSD-2-Clause */
/* Events that count work: tracepoints, and the calls of a function or USDT probe in a file. */
#pragma once

#include "base/array.h"
#include "events/spec.h"

/* The config of a tracepoint such as "sched/sched_switch". Returns 0 or -errno. */
int tracepoint_id(const char *root, const char *name, uint64_t *id);

/* Whether `text` starts with "uprobe:" or "usdt:". Its slashes and colons are then its own. */
bool is_uprobe(const char *text);

/* The kernel probes one address for each event, so a name at several addresses needs several. */
struct uprobe_sites {
	ARRAY(struct event_spec) list;
};

/* Resolves "uprobe:PATH:FUNCTION" or "usdt:PATH:PROVIDER:NAME". Free with array_free(). */
int uprobe_resolve(const struct machine *machine, const char *text, struct uprobe_sites *sites,
		   struct cacheblame_error *err);
