/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether a command could use more than one CPU. */
#pragma once

#include "session/exec_watch.h"

/* A zeroed one watches nothing. */
struct parallelism {
	const struct exec_watch *watch;
	DICT(int, int) parents; /* of each process that runs: its pid -> its parent's */
	SET(int) busy_parents;	/* the pids that have such a child */
	const char *sign;	/* such as "started threads"; NULL while there is none */
};

/* `watch` is open, and neither may move afterwards. */
void parallelism_watch(struct parallelism *parallelism, struct exec_watch *watch);
/* For poll(): when parallelism_look() is due although the watch has nothing to read. */
int parallelism_timeout_ms(const struct parallelism *parallelism);
/* Call it after each exec_watch_read(). */
void parallelism_look(struct parallelism *parallelism);
void parallelism_free(struct parallelism *parallelism);
