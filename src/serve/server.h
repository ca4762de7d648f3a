/* SPDX-License-Identifier: BSD-2-Clause */
/* What the parts of the daemon share. */
#pragma once

#include "app/run.h"
#include "collect/cgroup/mount.h"
#include "serve/http/http.h"
#include "serve/http/token.h"
#include "serve/loop.h"
#include "serve/profiles/profiler.h"
#include "serve/serve.h"

struct server {
	const struct serve_opts *opts;
	struct cacheblame_session_opts session_opts;
	struct run run; /* whose failure ends the loop */
	struct cgroup_mount mount;
	struct model model;
	uint64_t updated_ns;

	struct event_base *loop;
	ARRAY(struct watch *) watches;
	struct http *http;
	struct token token;

	struct profiler *profiler;
	struct evhttp_request *profile_client; /* that waits for the profile being taken */
	bool profile_due;		       /* for the directory, once the profiler is free */

	bool stopping;
};

/* Brings the model up to this moment. A failure also ends the server. */
int server_update(struct server *server);

/* `context` is the server. */
void routes_handle(struct evhttp_request *request, void *context);

/* Each starts a profile. The first answers the request, at once or when the profile is done. */
void profiles_for_client(struct server *server, struct evhttp_request *request);
void profiles_for_directory(struct server *server);
/* Fails if no profile could be taken with the unwinder that was asked for. */
int profiles_check(const struct server *server, struct cacheblame_error *err);
