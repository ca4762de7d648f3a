/* SPDX-License-Identifier: BSD-2-Clause */
/* What the summary gathers, and the parts of its text. */
#pragma once

#include "analysis/findings.h"
#include "output/advice.h"
#include "output/report/splits.h"

struct summary {
	struct report *report;
	struct weighted_stacks on_cpu;
	struct weighted_stacks off_cpu;
	struct completeness on_cpu_stacks;
	struct completeness off_cpu_stacks;
	struct hotspots functions;
	struct wait_groups waits;
	struct findings findings;
	struct splits splits;
	struct table processes;
};

const char *summary_next_step(const struct summary *summary, const struct finding *finding,
			      char text[ADVICE_SIZE]);
int summary_print(struct summary *summary);
/* How well it was measured: a few lines, or with `verbose` a section. */
int summary_print_quality(const struct summary *summary);
