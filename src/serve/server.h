/* SPDX-License-Identifier: BSD-2-Clause */
/* What the parts of the daemon share. */
#pragma once

#include "app/run.h"
#include "collect/cgroup/mount.h"
#include "serve/http/http.h"
#include "serve/http/token.h"
#include "serve/loop.h"
#include "serve/profiles/debt.h"
#include "serve/profiles/profiler.h"
#include "serve/serve.h"

#define CREDENTIAL_FILES 3

struct credentials {
	SSL_CTX *tls;			 /* or NULL */
	char *targets[CREDENTIAL_FILES]; /* where their paths led when they were last read */
	bool stale;			 /* the files were then no good, so older ones are in use */
};

struct profile_sharing {
	struct profile_debt debt;
	uint64_t programs_ns; /* that all profiles have spent in BPF */
	uint64_t served_ns;   /* when a client's profile last ended, or 0 */
	bool of_one_cgroup;   /* the profile that is being taken */
};

/* One that waits for a profile. */
struct profile_client {
	struct evhttp_request *request; /* NULL for none */
	uint64_t due_ns;		/* when the time that it asked for is over */
	/* A shortened profile is held until then, or a client that loops would come more often. */
	struct watch *hold;
	void *bytes;
	size_t size;
};

struct server {
	const struct serve_opts *opts;
	struct cacheblame_session_opts session_opts;
	struct run run; /* whose failure ends the loop */
	struct cgroup_mount mount;
	struct model model;
	uint64_t updated_ns;
	DICT(char, uint64_t) own_warnings; /* code -> when server_warn() last raised it */

	struct event_base *loop;
	ARRAY(struct watch *) watches;
	struct http *http;
	struct token token;
	struct credentials credentials;

	struct profiler *profiler;
	struct profile_sharing sharing;
	struct profile_client profile_client;
	bool profile_due;	     /* for the directory, once the profiler is free */
	struct history_job *history; /* the report that a client waits for, or NULL */

	bool stopping;
};

/* Brings the model up to this moment. A failure also ends the server. */
int server_update(struct server *server);
/* Raises the warning in the metrics, and says it unless it stands already. */
PRINTF_LIKE(3) void server_warn(struct server *server, const char *code, const char *format, ...);

/* A path is NULL if that file was not asked for. */
void credentials_list(const struct serve_opts *opts, const char *paths[CREDENTIAL_FILES]);
int credentials_read(struct server *server, struct cacheblame_error *err);
/* Replaces the token and the certificate, or keeps either with a warning. */
void credentials_reread(struct server *server);
/* Rereads them if a symbolic link to one has been swapped. */
void credentials_review(struct server *server);
void credentials_free(struct credentials *credentials);

/* `context` is the server. */
void routes_handle(struct evhttp_request *request, void *context);

/* Whether the client may see stacks. Otherwise `err` has the reason. */
enum http_status profiles_admit(const struct server *server, struct evhttp_request *request,
				struct cacheblame_error *err);
/* Answers with the stored profiles of a range of time, at once or when they are added up. */
void history_for_client(struct server *server, struct evhttp_request *request);
void history_abandon(struct server *server);

/* Each starts a profile. The first answers the request, at once or when the profile is done. */
void profiles_for_client(struct server *server, struct evhttp_request *request);
void profiles_for_directory(struct server *server);
/* Sends a profile that is being held, if there is one. */
void profiles_release(struct server *server);
/* Loads what every profile needs. Fails if none could be taken with the unwinder that was asked
 * for. */
int profiles_prepare(const struct server *server, struct cacheblame_error *err);

/* Call it once the server's own session has started. */
void sharing_init(struct server *server);
void sharing_review(struct server *server);
/* For how many seconds a client must wait for a profile, since the last ones cost too much. */
unsigned int sharing_wait_s(struct server *server);
/* These two enclose each profile. The first fits the job to the budget. */
void sharing_begin(struct server *server, struct profile_job *job, bool of_one_cgroup);
void sharing_end(struct server *server, const struct profile_result *result);
