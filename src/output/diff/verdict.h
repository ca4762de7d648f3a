/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What a comparison concludes about one change, and the gate of --fail-over. Profiles and bench
 * results reach their verdicts by different statistics, and each has its own words for them.
 */
#pragma once

#include "output/cell.h"

/* The chance that noise alone marks any of the changes that are shown together. */
#define FALSE_ALARM_RISK 0.01

enum change_verdict {
	VERDICT_UNKNOWN, /* the noise is not known */
	VERDICT_SAME,	 /* within the noise */
	VERDICT_UNCLEAR, /* within a noise that could hide a large change */
	VERDICT_HIGHER,
	VERDICT_LOWER,
	VERDICTS,
};

static inline bool verdict_changed(enum change_verdict verdict)
{
	return verdict == VERDICT_HIGHER || verdict == VERDICT_LOWER;
}

/* Marks the size of a change with its direction. */
static inline struct cell cell_with_sign(struct cell size, double change)
{
	if (change != 0)
		size.prefix = change > 0 ? "+" : "-";
	return size;
}

struct gate {
	double percent; /* negative for no limit */
	size_t judged;
	size_t in_noise; /* rises over the limit that noise explains, and that do not fail */
	size_t over;
};

enum gate_result {
	GATE_KEPT,
	GATE_IN_NOISE,
	GATE_OVER,
};

/* `rise` is a share: infinite for a rise from 0, and NAN, which is not judged, if unknown. */
enum gate_result gate_judge(struct gate *gate, double rise, enum change_verdict verdict);
/* `after` relative to `before`, as gate_judge() takes it. */
double relative_change(double before, double after);
