/* SPDX-License-Identifier: BSD-2-Clause */
/* What reload.c works out for each process, and blame.c builds on. */
#pragma once

#include "analysis/reload.h"

struct reload_process {
	const struct curve *classes[WAIT_CLASSES]; /* the snapshot's; NULL where it has none */
	struct curve after_waits;		   /* their sum, without WAIT_UNSEEN */
	struct warm_rate warmth;

	/* For blame, by class: all the votes, and those that say that an unsampled task ran. */
	double votes[WAIT_UNSEEN];
	double votes_for_tasks[WAIT_UNSEEN];
	double votes_for_unsampled[WAIT_UNSEEN];
};

struct reload_process *reload_find_process(const struct reload_report *report,
					   const struct owner *process);
/* Fills report->blame. */
int blame_estimate(struct reload_report *report, const struct snapshot *snapshot, size_t event,
		   enum cacheblame_by by);
