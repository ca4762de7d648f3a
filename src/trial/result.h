/* SPDX-License-Identifier: BSD-2-Clause */
/* The effects that follow from a trial's record. */
#pragma once

#include "trial/effect.h"
#include "trial/record.h"

/* That any interval of a trial misses its truth. */
#define TRIAL_RISK 0.05

enum trial_part {
	PART_ALL,    /* running against paused */
	PART_MEMORY, /* running against replaced */
	PART_CPU,    /* replaced against paused */
	PARTS,
};

struct subject_result {
	char reason[192]; /* why there are no effects at all; or empty */
	double suspect_cpus;
	double stand_in_cpus;
	bool matched; /* the stand-in did as the suspect does; otherwise only PART_ALL is known */
	struct trial_effect effects[FIGURE_LIMIT][PARTS];
};

struct trial_result {
	const struct trial_record *record;
	double least;
	double bound;
	struct subject_result subjects[SUBJECT_LIMIT];
};

/* Adds to the record's warnings. Fails only for lack of memory. */
int result_judge(struct trial_result *result, struct trial_record *record, double least);
/* NAN if the window is of no use. */
double window_figure(const struct arm_window *window, size_t figure);
