/* SPDX-License-Identifier: BSD-2-Clause */
/* A command that was launched from a screen. What it prints is kept, since it would spoil that. */
#pragma once

#include "app/launch.h"
#include "output/output.h"
#include "tui/terminal.h"

#define JOB_OUTPUT_LIMIT (64 << 10)

/* A zeroed one holds nothing. */
struct job {
	struct launch launch;
	struct poll_source reader;
	uint64_t shown_ns;
	size_t length;
	char output[JOB_OUTPUT_LIMIT + 1]; /* the end of it */
};

/* As launch_hold(). Its standard input is /dev/null. */
int job_hold(struct job *job, char *const *argv, const struct launch_settings *settings,
	     struct cacheblame_error *err);
/* Sends SIGTERM, and gives it a moment to end. Also serves as CLEANUP(job_close). */
void job_close(struct job *job);

/* A page_writer_fn for a job. */
void job_print(const struct output *out, const void *context);
