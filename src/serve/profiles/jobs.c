// SPDX-License-Identifier: BSD-2-Clause
/* The two reasons to take a profile: a client asks for one, or the directory is due one. */
#include "app/messages.h"
#include "base/duration.h"
#include "collect/cgroup/find.h"
#include "serve/profiles/directory.h"
#include "serve/server.h"
#include "session/session.h"

/* As Go's endpoint of the same name has it. */
#define DEFAULT_PROFILE_S 30

struct profile_request {
	uint64_t duration_ns;
	enum type_names names;
	char cgroup[PATH_MAX]; /* empty for the server's own target */
	struct cacheblame_error error;
};

static struct cacheblame_session_opts profile_opts(const struct server *server)
{
	struct cacheblame_session_opts opts = server->session_opts;

	opts.share_counters_with = server->run.session;
	opts.profile = true;
	opts.flags &= ~(uint64_t)CACHEBLAME_STRICT_OVERHEAD;
	opts.by = CACHEBLAME_BY_PROCESS;
	opts.mode = server->opts->no_off_cpu ? CACHEBLAME_MODE_ON_CPU : CACHEBLAME_MODE_BOTH;
	return opts;
}

int profiles_prepare(const struct server *server, struct cacheblame_error *err)
{
	const struct cacheblame_session_opts opts = profile_opts(server);
	int ret = session_prepare_profiles(&opts, err);

	if (!ret || opts.unwind == CACHEBLAME_UNWIND_LBR || opts.unwind == CACHEBLAME_UNWIND_DWARF)
		return ret;
	/* With no option to blame, that is no reason not to count. */
	say("warning: profiles are likely to fail: %s", err->message);
	return 0;
}

/* `cgroup` may be NULL. */
static void start(struct server *server, const char *cgroup, struct profile_job job)
{
	struct cacheblame_session_opts opts = profile_opts(server);

	if (cgroup) {
		opts.cgroups = &cgroup;
		opts.nr_cgroups = 1;
		opts.nr_pids = opts.nr_tids = 0;
		opts.comm = NULL;
	}
	sharing_begin(server, &job, cgroup);
	profiler_start(server->profiler, &opts, &job);
}

static void account_for(struct server *server, enum profile_use use,
			const struct profile_result *result)
{
	const struct cacheblame_error *err = &result->error;

	sharing_end(server, result);
	if (!err->code)
		server->model.server.profiles_made[use]++;
	else
		server->model.server.profiles_failed[use]++;
	if (err->code && err->code != -ECANCELED)
		say_error(err);
}

static int store(void *context, const void *bytes, size_t size, struct cacheblame_error *err)
{
	const struct serve_opts *opts = ((const struct server *)context)->opts;

	return directory_store(opts->profile_path, opts->profile_limits, clock_ns(CLOCK_REALTIME),
			       bytes, size, err);
}

static void stored(void *context, struct profile_result *result)
{
	struct server *server = context;

	account_for(server, PROFILE_FOR_DIRECTORY, result);
	if (server->profile_due)
		profiles_for_directory(server);
}

void profiles_for_directory(struct server *server)
{
	struct profile_job job = { .duration_ns = server->opts->profile_ns,
				   .store = store,
				   .done = stored,
				   .context = server };

	if (server->stopping)
		return;
	server->profile_due = profiler_busy_s(server->profiler);
	if (!server->profile_due)
		start(server, NULL, job);
}

static bool client_left(void *server)
{
	return http_client_left(((struct server *)server)->profile_client.request);
}

void profiles_release(struct server *server)
{
	struct profile_client *client = &server->profile_client;

	if (!client->bytes)
		return;
	watch_free(take(client->hold));
	http_header(client->request, "Content-Disposition",
		    "attachment; filename=\"cacheblame.pb.gz\"");
	http_reply(server->http, take(client->request), "application/octet-stream",
		   take(client->bytes), client->size);
}

static void on_hold_over(void *server)
{
	profiles_release(server);
}

static void send_when_due(struct server *server, struct profile_result *result)
{
	struct profile_client *client = &server->profile_client;
	uint64_t early_ns = sub_or_zero(client->due_ns, now_ns());

	client->bytes = take(result->bytes);
	client->size = result->size;
	if (early_ns)
		client->hold = watch_every(server->loop, early_ns, on_hold_over, server);
	if (!client->hold)
		profiles_release(server);
}

static void answer(void *context, struct profile_result *result)
{
	struct server *server = context;
	const struct cacheblame_error *err = &result->error;

	account_for(server, PROFILE_FOR_CLIENT, result);
	server->sharing.served_ns = now_ns();
	if (err->code)
		http_reply_text(server->http, take(server->profile_client.request),
				err->code == -ECANCELED ? STATUS_UNAVAILABLE : STATUS_BROKEN,
				err->message, err->remedy);
	else
		send_when_due(server, result);
	if (server->profile_due)
		profiles_for_directory(server);
}

static int read_parameter(const char *name, const char *value, void *context)
{
	struct profile_request *asked = context;

	if (streq(name, "seconds")) {
		if (duration_parse(value, NS_PER_S, &asked->duration_ns, NULL) ||
		    asked->duration_ns < NS_PER_S / 10 ||
		    asked->duration_ns > LONGEST_PROFILE_S * NS_PER_S)
			return fail_usage(&asked->error,
					  "seconds goes from 0.1 to %d, and cannot be '%.40s'",
					  LONGEST_PROFILE_S, value);
		return 0;
	}
	if (streq(name, "names")) {
		asked->names = NAMES_PORTABLE;
		return streq(value, "portable")
			       ? 0
			       : fail_usage(&asked->error,
					    "names can only be portable, not '%.40s'", value);
	}
	/* A mistyped "cgroup" must not bring back everyone's stacks. */
	if (!streq(name, "cgroup"))
		return fail_usage(&asked->error,
				  "the parameters are seconds, cgroup and names, not '%.40s'",
				  name);
	if (asked->cgroup[0] || !value[0] || strlen(value) >= sizeof(asked->cgroup))
		return fail_usage(&asked->error, "cgroup takes one path, unit, container or pod");
	snprintf(asked->cgroup, sizeof(asked->cgroup), "%s", value);
	return 0;
}

static bool is_in_target(const struct server *server, const char *path)
{
	const struct cacheblame_session_opts *opts = &server->session_opts;

	for (size_t i = 0; i < opts->nr_cgroups; i++) {
		struct cgroup_found top;

		if (!cgroup_find_with(&server->mount, &server->model.aliases, opts->cgroups[i],
				      &top, NULL) &&
		    path_below(path, top.path))
			return true;
	}
	return !opts->nr_cgroups && !opts->nr_pids && !opts->nr_tids && !opts->comm;
}

enum http_status profiles_admit(const struct server *server, struct evhttp_request *request,
				struct cacheblame_error *err)
{
	if (!server->token.text[0]) {
		error_set(err, -EPERM, false,
			  "profiles are off, since they show every user's stacks");
		error_set_remedy(err, "start the server with --pprof-token-file FILE");
		return STATUS_FORBIDDEN;
	}
	if (!token_accepts(&server->token, http_request_header(request, "Authorization"))) {
		error_set(
			err, -EPERM, false,
			"a profile takes the header 'Authorization: Bearer TOKEN', with the token in --pprof-token-file");
		http_header(request, "WWW-Authenticate", "Bearer");
		return STATUS_UNAUTHORIZED;
	}
	if (http_is_head(request)) {
		http_header(request, "Allow", "GET");
		return STATUS_BAD_METHOD;
	}
	return STATUS_OK;
}

/* Leaves the cgroup's path in `asked`, or else the reason for the refusal. */
static enum http_status judge(const struct server *server, struct evhttp_request *request,
			      struct profile_request *asked)
{
	struct cacheblame_error *err = &asked->error;
	enum http_status status = profiles_admit(server, request, err);
	struct cgroup_found found;
	int ret;

	if (status != STATUS_OK)
		return status;
	ret = http_query(request, read_parameter, asked);
	if (ret == -EBADMSG)
		error_set(err, ret, true, "the query is not of the form seconds=N&cgroup=PATH");
	if (ret)
		return STATUS_BAD_REQUEST;
	if (!asked->cgroup[0])
		return STATUS_OK;

	ret = cgroup_find_with(&server->mount, &server->model.aliases, asked->cgroup, &found, err);
	if (ret)
		return ret == -ENOENT ? STATUS_NO_SUCH_THING : STATUS_BAD_REQUEST;
	snprintf(asked->cgroup, sizeof(asked->cgroup), "%s", found.path);
	if (is_in_target(server, found.path))
		return STATUS_OK;
	error_set(err, -EPERM, false, "%s is outside what this server measures", found.path);
	return STATUS_FORBIDDEN;
}

/* For about how many seconds more another profile has the turn. One held for nobody loses it. */
static unsigned int others_turn_s(struct server *server)
{
	const struct profile_client *client = &server->profile_client;
	unsigned int busy_s = profiler_busy_s(server->profiler);

	if (client->hold && client_left(server))
		profiles_release(server);
	if (!client->request)
		return busy_s;
	return MAX(busy_s, sub_or_zero(client->due_ns, now_ns()) / NS_PER_S + 1);
}

static enum http_status check_turn(struct server *server, struct evhttp_request *request,
				   struct cacheblame_error *err)
{
	unsigned int busy_s = others_turn_s(server);
	unsigned int wait_s = busy_s ?: sharing_wait_s(server);
	char seconds[16];

	if (!wait_s)
		return STATUS_OK;
	snprintf(seconds, sizeof(seconds), "%u", wait_s);
	http_header(request, "Retry-After", seconds);
	error_set(err, -EBUSY, false, "%s; ask again in %u s",
		  busy_s ? "another profile is being taken"
			 : "the last profiles cost more than the server's --max-overhead allows",
		  wait_s);
	return STATUS_BUSY;
}

void profiles_for_client(struct server *server, struct evhttp_request *request)
{
	struct profile_request asked = { .duration_ns = DEFAULT_PROFILE_S * NS_PER_S };
	enum http_status status = judge(server, request, &asked);
	struct profile_job job = { .duration_ns = asked.duration_ns,
				   .names = asked.names,
				   .abandoned = client_left,
				   .done = answer,
				   .context = server };

	if (status == STATUS_OK)
		status = check_turn(server, request, &asked.error);
	if (status != STATUS_OK) {
		http_reply_text(server->http, request, status, asked.error.message,
				asked.error.remedy);
		return;
	}
	server->profile_client = (struct profile_client){ .request = request,
							  .due_ns = now_ns() + asked.duration_ns };
	http_defer(server->http, request);
	start(server, asked.cgroup[0] ? asked.cgroup : NULL, job);
}
