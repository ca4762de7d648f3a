/* SPDX-License-Identifier: BSD-2-Clause */
/* The daemon: one session that never ends, with its metrics and profiles over HTTP. */
#pragma once

#include "base/error.h"
#include "serve/metrics/model.h"
#include "serve/profiles/directory.h"

#define LONGEST_PROFILE_S 300

struct serve_opts {
	struct cacheblame_session_opts session; /* with its `by` and `mode` still to be set */
	const char *listen;
	const char *certificate_path; /* NULL for plain HTTP */
	const char *key_path;
	bool no_off_cpu;
	uint64_t interval_ns;
	struct model_limits limits;

	const char *token_path;	  /* NULL to serve no profiles */
	const char *profile_path; /* NULL to write none */
	struct directory_limits profile_limits;
	uint64_t profile_every_ns;
	uint64_t profile_ns;
};

/* Runs until SIGINT or SIGTERM, or until counting fails. Gives up capabilities for good. */
int serve(const struct serve_opts *opts, struct cacheblame_error *err);
