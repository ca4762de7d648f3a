/* SPDX-License-Identifier: BSD-2-Clause */
/* --fail-over on bench results: which metrics the gate looks at, and what is said of them. */
#pragma once

#include "bench/change.h"

struct metric_gate {
	struct gate limit;
	const char *events; /* as for metric_gated() */
	SET(char) names;    /* of the events that were judged; its owner frees it */
};

/* Whether the rise is over the limit. `warnings` also gets one that noise explains. */
bool metric_gate_fails(struct metric_gate *gate, const char *benchmark, const struct metric *metric,
		       double relative, enum change_verdict verdict, struct warnings *warnings);
/* After the last metric: warns of each of the gate's `events` that was never judged. */
void metric_gate_finish(const struct metric_gate *gate, struct warnings *warnings);
