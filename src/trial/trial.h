/* SPDX-License-Identifier: BSD-2-Clause */
/* Rounds of arms in random order, as steps for whoever drives the victim's session. */
#pragma once

#include "trial/guard.h"
#include "trial/load.h"
#include "trial/record.h"

#define TRIAL_USUAL_NS (15 * NS_PER_S)
#define ARM_SHORTEST_NS (10 * NS_PER_MS)
#define ARM_USUAL_NS (80 * NS_PER_MS)
#define ARM_LONGEST_NS (500 * NS_PER_MS)

/* The last three may be 0. */
struct trial_request {
	const struct text_list *suspects;
	const char *victim;
	const char *per;
	const char *hierarchy;
	const char *pod_logs;
	uint64_t duration_ns;
	uint64_t rounds;
	uint64_t arm_ns;
};

struct arm {
	size_t subject;
	enum arm_kind kind;
};

/* Zeroed by its caller, and too large for the stack. */
struct trial {
	struct trial_record record;
	size_t planned_rounds;
	uint64_t arm_ns;
	uint64_t wait_ns; /* until the next step */
	bool learning;	  /* the suspects are only watched, before the first round */
	bool over;

	struct cgroup_mounts mounts;
	struct suspect suspects[SUSPECT_LIMIT];
	struct cpu_load loads[SUSPECT_LIMIT];
	pid_t stand_ins[SUSPECT_LIMIT]; /* 0 where there is none */
	struct guard guard;

	struct arm order[ARM_LIMIT]; /* of this round */
	unsigned short random[3];
	size_t nr_arms;
	size_t arm;
	bool measuring; /* the arm has settled */
	uint64_t stand_in_ns;
	pid_t victim;
	unsigned int spared;	    /* a bit for each subject that the victim depends on */
	int figure_of[EVENT_LIMIT]; /* or one of the next two */
};

#define EVENT_IS_WORK (-1)
#define EVENT_IS_ABSENT (-2)

/* Fixes the rounds, holds the suspects and starts the guard. Pauses nothing. Always close it. */
int trial_open(struct trial *trial, const struct trial_request *request,
	       struct cacheblame_error *err);
/* Fails unless the session counts the unit of work. */
int trial_take_events(struct trial *trial, const struct event_info *events, size_t nr_events,
		      struct cacheblame_error *err);
/* The first step pauses nothing. After the learning, trouble only ends it early. */
int trial_step(struct trial *trial, struct cacheblame_session *session,
	       struct cacheblame_error *err);
/* Resumes everything. `reason` goes into a warning if rounds are missing. */
void trial_end(struct trial *trial, const char *reason);
void trial_close(struct trial *trial);
