/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Takes callgrind's dumps as they are written. After an exec a process numbers its dumps from the
 * start again, and would overwrite those of its former program.
 */
#pragma once

#include "base/array.h"
#include "base/dict.h"
#include "simulate/valgrind.h"

struct simulated_process {
	int pid;
	uint64_t start_ns;
	unsigned int starts; /* Valgrind opens its log at the fork, and at each exec */
	uint64_t program_ns; /* the time of the last of those */
	bool has_dump;	     /* since then */
	bool has_tried_file; /* likewise */
	bool exited;	     /* its last dump is there */
	char comm[16];	     /* for the reader of its dumps to fill */
};

struct taken_dump {
	struct simulated_process *process;
	uint64_t program_ns;
	bool follows_fork; /* it has whatever the parent had not dumped by then */
};

/* Open it before the command is released. A zeroed one is closed. */
struct dump_watch {
	const struct valgrind *valgrind;
	int fd; /* readable when dump_watch_update() has work */
	DICT(uint64_t, struct simulated_process) processes; /* in the order of their starts */
	DICT(int, struct simulated_process *) by_pid;
	ARRAY(struct taken_dump) dumps;
	bool lost_some;
};

int dump_watch_open(struct dump_watch *watch, const struct valgrind *valgrind,
		    struct cacheblame_error *err);
void dump_watch_close(struct dump_watch *watch);
/* Fails only for lack of memory. */
int dump_watch_update(struct dump_watch *watch);
/* Opens one of `dumps`, or returns NULL. */
FILE *dump_watch_file(const struct dump_watch *watch, const struct taken_dump *dump);
FILE *dump_watch_log(const struct dump_watch *watch, int pid);
