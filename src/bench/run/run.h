/* SPDX-License-Identifier: BSD-2-Clause */
/* One run of a command: hold it, set up counting around `launch.pid`, finish it, close it. */
#pragma once

#include <sys/resource.h>

#include "app/launch.h"
#include "bench/run/capture.h"
#include "bench/run/parallelism.h"

struct run_setup {
	struct launch_settings launch;
	const char *input;   /* a file for standard input; NULL for none */
	bool show_output;    /* on the tool's standard error; else only its errors, if it fails */
	bool ignore_failure; /* any exit status will do, though no death by a signal */
};

/* A zeroed one is closed. */
struct bench_run {
	struct launch launch;
	struct exec_watch watch; /* if it is opened before the run, it is read up to the end */
	struct parallelism parallelism;
	struct capture errors; /* its standard error; closed if that is shown */
	uint64_t wall_ns;
	struct rusage usage; /* with the descendants that were waited for */
	/* What was resident before the exec. The kernel counts it in the command's peak. */
	uint64_t inherited_bytes;
	bool may_fail;
	bool only_child; /* so any other child of the tool is an orphan of this run */
};

int bench_run_hold(struct bench_run *run, const struct run_setup *setup, char *const *argv,
		   struct cacheblame_error *err);
/*
 * Lets it run to its end. Fails if the command does, after showing its errors. `name` is what
 * the message calls it. A signal that asks the tool to end is passed on, and gives -EINTR.
 */
int bench_run_finish(struct bench_run *run, const char *name, struct cacheblame_error *err);
/* The same, and tells whether a descendant is still running. */
int bench_run_finish_adopting(struct bench_run *run, const char *name, bool *outlived,
			      struct cacheblame_error *err);
/* Also serves as CLEANUP(bench_run_close). */
void bench_run_close(struct bench_run *run);

/* The first line that a helper prints, such as git. Fails if the helper does. */
int first_line_of(char *const *argv, const struct launch_settings *settings, char *line,
		  size_t size, struct cacheblame_error *err);
