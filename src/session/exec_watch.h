/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What exec_ring.h finds out of one task, for a task and all its descendants. That
 * takes a ring on each CPU, and a reader before some 700 programs have filled one.
 */
#pragma once

#include "base/dict.h"
#include "symbols/process/side_band.h"

/* A zeroed one is closed. */
struct exec_watch {
	struct side_band band;
	DICT(int, char) unmapped; /* the name of each pid that has mapped nothing since its exec */
	/* If it is set, this gets each notice too. It returns 0 or -ENOMEM. */
	int (*observe)(void *context, const struct notice *notice);
	void *context;
	bool open;
	bool no_records;   /* the kernel gives no notices */
	bool missed_some;  /* notices, so that what follows may be wrong either way */
	bool command_lost; /* its events, not only a descendant's */
	SET(char) lost;	   /* the names of the programs that lost them */
};

/* If that cannot be done, `missed_some` says so. */
void exec_watch_open(struct exec_watch *watch, int pid);
void exec_watch_close(struct exec_watch *watch);
/* Readable when exec_watch_read() is due; -1 if it is closed. */
int exec_watch_fd(const struct exec_watch *watch);
void exec_watch_read(struct exec_watch *watch);
