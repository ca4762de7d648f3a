/* SPDX-License-Identifier: BSD-2-Clause */
/* What --pause names: a process with its descendants, or a cgroup with all below it. */
#pragma once

#include "app/family.h"
#include "trial/process.h"

#define SUSPECT_LIMIT 8

/* What is done about each new member. */
enum care {
	CARE_NONE,
	CARE_CHECKS, /* the suspect is refused if the member must not be paused */
	CARE_LOCKS,  /* and the member is locked against other trials */
};

struct member {
	pid_t pid;
	struct process_stat process;
	int directory;		     /* in /proc: it bears the lock, and serves as a pidfd. Or -1 */
	struct sigcont_pipe stopped; /* open while the guard has it stopped */
};

/* A zeroed one is closed. */
struct suspect {
	const char *name; /* as typed; borrowed */
	const struct cgroup_mounts *mounts;
	pid_t pid; /* 0 for a cgroup */
	struct cgroup_mount mount;
	char directory[PATH_MAX]; /* of a cgroup */
	int lock;		  /* on that directory */
	bool freezes;		  /* it is paused by the v2 freezer, and not by signals */
	enum care care;
	/* The cgroup for its stand-in, beside its own; empty where none is needed. */
	char sibling[PATH_MAX];
	ARRAY(struct member) members; /* parents before their children */
};

/* `hierarchy` and `pod_logs` are as their options, or NULL. Close it also after a failure. */
int suspect_open(struct suspect *suspect, const char *name, const char *hierarchy,
		 const char *pod_logs, const struct cgroup_mounts *mounts, enum care care,
		 struct cacheblame_error *err);
void suspect_close(struct suspect *suspect);

/* Brings the members up to date. Those that the guard has stopped stay. */
int suspect_refresh(struct suspect *suspect, struct cacheblame_error *err);
/* Refreshes one that the trial has not paused. Fails if it has ended, or someone else paused it. */
int suspect_check(struct suspect *suspect, struct cacheblame_error *err);
const struct member *suspect_member(const struct suspect *suspect, pid_t pid);
/* Whether the v2 cgroup in `directory` has finished freezing. */
bool cgroup_is_frozen(const char *directory);
/* Returns 0 or -errno. */
int member_signal(const struct member *member, int signal);
/* The controller's v1 hierarchy, or else v2; NULL if there is neither. */
const struct cgroup_mount *suspect_cpu_hierarchy(const struct suspect *suspect);
