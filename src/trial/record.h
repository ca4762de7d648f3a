/* SPDX-License-Identifier: BSD-2-Clause */
/* What a trial has measured. A subject is a suspect, or after the last of several, all of them. */
#pragma once

#include "base/warnings.h"
#include "events/event.h"
#include "trial/suspect.h"

#define SUBJECT_LIMIT (SUSPECT_LIMIT + 1)
#define LABEL_SIZE 256
#define ARM_LIMIT (1 + 2 * SUBJECT_LIMIT)

enum arm_kind {
	ARM_RUNNING, /* one for each round, which the subjects share */
	ARM_PAUSED,
	ARM_REPLACED,
	ARM_KINDS,
};

/* The events follow these two. */
enum {
	FIGURE_ON_CPU,
	FIGURE_RUNQUEUE,
	FIGURE_LIMIT = EVENT_LIMIT + 2
};

struct trial_figure {
	char name[sizeof(((struct event_info *)0)->name)];
	bool nanoseconds;
};

/* The measured part of one arm. */
struct arm_window {
	uint64_t duration_ns; /* 0 if it was not run, or is spoilt */
	double work;
	double totals[FIGURE_LIMIT]; /* NAN where nothing was counted */
	double suspect_cpus[SUSPECT_LIMIT];
	double stand_in_cpus;
};

/* A zeroed one is empty. */
struct trial_record {
	const char *victim; /* for people */
	const char *per;
	const char *names[SUBJECT_LIMIT];	/* as typed */
	char labels[SUBJECT_LIMIT][LABEL_SIZE]; /* for people */
	size_t nr_suspects;
	struct trial_figure figures[FIGURE_LIMIT];
	size_t nr_figures;
	size_t nr_rounds;	    /* that were completed */
	struct arm_window *windows; /* round by round */
	struct warnings warnings;
};

static inline size_t subject_count(size_t nr_suspects)
{
	return nr_suspects + (nr_suspects > 1);
}

static inline size_t arm_count(size_t nr_suspects)
{
	return 1 + 2 * subject_count(nr_suspects);
}

/* A bit for each of its suspects. */
static inline unsigned int subject_suspects(const struct trial_record *record, size_t subject)
{
	return subject < record->nr_suspects ? 1U << subject : (1U << record->nr_suspects) - 1;
}

static inline struct arm_window *record_window(const struct trial_record *record, size_t round,
					       size_t subject, enum arm_kind kind)
{
	return &record->windows[round * arm_count(record->nr_suspects) +
				(kind == ARM_RUNNING ? 0 : 2 * subject + kind)];
}

/* The victim's rate of work with the subject paused, over that with it running. NAN for 0 / 0. */
double record_work_kept(const struct trial_record *record, size_t subject);
