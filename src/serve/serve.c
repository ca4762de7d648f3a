// SPDX-License-Identifier: BSD-2-Clause
/* Setting the daemon up, and keeping its model current. */
#include <event2/event.h>
#include <malloc.h>
#include <signal.h>
#include <stdarg.h>

#include "app/messages.h"
#include "base/rlimits.h"
#include "collect/cgroup/choose.h"
#include "serve/http/listen.h"
#include "serve/notify.h"
#include "serve/privileges.h"
#include "serve/profiles/directory.h"
#include "serve/server.h"
#include "session/session.h"

static void stop(void *context)
{
	struct server *server = context;

	if (server->stopping)
		return;
	server->stopping = true;
	notify("STOPPING=1");
	history_abandon(server);
	profiler_free(take(server->profiler));
	profiles_release(server);
	/* Replies that are ready get this long to leave. */
	event_base_loopexit(server->loop, &(struct timeval){ .tv_usec = 20000 });
}

/* A warning is said when it comes up, and again only after it has been away for a while. */
static void print_new_warnings(const struct server *server, const struct warnings *warnings)
{
	array_for_each(warning, &warnings->list) {
		if (model_warning_stands(&server->model, warning->code))
			continue;
		say("warning: %s", warning->message);
		if (streq(warning->code, "over-budget") && !server->opts->no_off_cpu)
			say("--no-off-cpu is the cheaper mode");
	}
}

void server_warn(struct server *server, const char *code, const char *format, ...)
{
	uint64_t *raised_ns = must(dict_get(&server->own_warnings, code));
	struct warning warning;
	va_list args;

	/* The session may have raised the same code for another cause. */
	if (!*raised_ns || now_ns() - *raised_ns >= WARNING_LIFE_NS) {
		va_start(args, format);
		vsnprintf(warning.message, sizeof(warning.message), format, args);
		va_end(args);
		say("warning: %s", warning.message);
	}
	*raised_ns = now_ns();
	model_warn(&server->model, code);
}

static int add_snapshot(struct server *server, struct cacheblame_error *err)
{
	CLEANUP(cacheblame_snapshot_freep) struct cacheblame_snapshot *snapshot = NULL;
	int ret = cacheblame_session_snapshot(server->run.session, &snapshot, err);

	if (ret)
		return ret;
	server->updated_ns = now_ns();
	print_new_warnings(server, &session_snapshot_model(snapshot)->warnings);
	model_add(&server->model, session_snapshot_model(snapshot));
	return 0;
}

int server_update(struct server *server)
{
	if (server->run.failure.code || add_snapshot(server, &server->run.failure))
		stop(server);
	return server->run.failure.code;
}

static void stop_if_failed(void *context)
{
	struct server *server = context;

	if (server->run.failure.code)
		stop(server);
}

static int on_interval(void *context, struct cacheblame_error *err)
{
	struct server *server = context;
	int ret = add_snapshot(server, err);

	if (!ret)
		model_review(&server->model);
	credentials_review(server);
	sharing_review(server);
	/* Or one burst of processes would set the resident size for good. */
	malloc_trim(0);
	return ret;
}

static void on_profile_due(void *server)
{
	profiles_for_directory(server);
}

static void on_watchdog(void *context UNUSED)
{
	notify("WATCHDOG=1");
}

static void on_hangup(void *server)
{
	credentials_reread(server);
}

static void on_receipt(void *context, uint64_t scrape)
{
	model_scrape_received(&((struct server *)context)->model, scrape);
}

static void on_shortage(void *server, int code)
{
	char remedy[128] = "the machine as a whole is short";

	limit_remedy(code, remedy, sizeof(remedy));
	server_warn(server, "connections-wait",
		    "new connections have to wait, and idle ones are closed (%s); %s",
		    strerror(-code), remedy);
}

static bool keep(struct server *server, struct watch *watch)
{
	must_append(&server->watches, watch);
	return watch;
}

static int watch_all(struct server *server, struct cacheblame_error *err)
{
	const struct serve_opts *opts = server->opts;
	uint64_t watchdog_ns = notify_watchdog_ns();
	struct event_base *loop = server->loop;

	if (!keep(server, watch_source(loop, &server->run.source, stop_if_failed, server)) ||
	    (watchdog_ns && !keep(server, watch_every(loop, watchdog_ns / 3, on_watchdog, NULL))) ||
	    (opts->profile_path &&
	     !keep(server, watch_every(loop, opts->profile_every_ns, on_profile_due, server))))
		return fail_no_memory(err);
	return 0;
}

static bool takes_profiles(const struct serve_opts *opts)
{
	return opts->token_path || opts->profile_path;
}

static int open_session(struct server *server, struct cacheblame_error *err)
{
	struct cacheblame_session_opts *session = &server->session_opts;
	const struct serve_opts *opts = server->opts;
	struct server_figures *figures = &server->model.server;
	const struct event_info *events;
	size_t nr_events;
	int ret;

	*session = opts->session;
	session->by = opts->limits.max_comms ? CACHEBLAME_BY_PROCESS : CACHEBLAME_BY_CGROUP;
	session->mode = CACHEBLAME_MODE_OFF_CPU;
	session->leave_a_counter = true;
	/* A profile can borrow only the samplers that this session has planned for. */
	if (opts->no_off_cpu)
		session->mode =
			takes_profiles(opts) ? CACHEBLAME_MODE_ON_CPU : CACHEBLAME_MODE_COUNT;
	server->run = (struct run){ .outlives_target = true,
				    .interval_ns = opts->interval_ns,
				    .on_interval = on_interval,
				    .context = server };
	ret = cgroup_mount_choose("", session, &server->mount, err)
		      ?: run_open(&server->run, *session, err);
	if (ret)
		return ret;

	events = session_events(server->run.session, &nr_events);
	model_init(&server->model, events, nr_events, &opts->limits);
	figures->max_overhead = session->max_overhead;
	figures->profiles_offered[PROFILE_FOR_CLIENT] = opts->token_path;
	figures->profiles_offered[PROFILE_FOR_DIRECTORY] = opts->profile_path;
	return 0;
}

static int open_loop(struct server *server, struct listener *listener, struct cacheblame_error *err)
{
	const struct http_opts http = { .tls = &server->credentials.tls,
					.handler = routes_handle,
					.on_receipt = on_receipt,
					.on_shortage = on_shortage,
					.context = server };
	int ret = listener_open(listener, server->opts->listen, err);

	if (ret)
		return ret;
	server->loop = loop_new();
	if (!server->loop) {
		close(listener->fd);
		return fail_no_memory(err);
	}
	server->http = http_new(server->loop, listener->fd, &http);
	server->profiler = profiler_new(server->loop);
	if (!server->http || !server->profiler ||
	    !keep(server, watch_signal(server->loop, SIGHUP, on_hangup, server)) ||
	    !keep(server, watch_signal(server->loop, SIGINT, stop, server)) ||
	    !keep(server, watch_signal(server->loop, SIGTERM, stop, server)))
		return fail_no_memory(err);
	return 0;
}

static int drop_privileges(const struct serve_opts *opts, char *kept, size_t size,
			   struct cacheblame_error *err)
{
	const char *paths[CREDENTIAL_FILES];
	const struct privilege_needs needs = { takes_profiles(opts), paths, CREDENTIAL_FILES };
	const char *lost;
	int ret;

	credentials_list(opts, paths);
	ret = privileges_drop(&needs, kept, size, err);
	lost = ret ? NULL : privileges_first_denied(&needs);
	if (lost)
		say("warning: SIGHUP will not be able to read %s again; let the server's user read it, or give it CAP_DAC_READ_SEARCH",
		    lost);
	return ret;
}

static int set_up(struct server *server, struct cacheblame_error *err)
{
	const struct serve_opts *opts = server->opts;
	struct listener listener;
	char kept[256];
	int ret = credentials_read(server, err);

	ret = ret ?: open_loop(server, &listener, err) ?: open_session(server, err);
	ret = ret ?: drop_privileges(opts, kept, sizeof(kept), err);
	if (!ret && opts->profile_path)
		ret = directory_prepare(opts->profile_path, err)
			      ?: directory_trim(opts->profile_path, opts->profile_limits,
						clock_ns(CLOCK_REALTIME), err);
	if (!ret && takes_profiles(opts))
		ret = profiles_prepare(server, err);
	ret = ret ?: run_start(&server->run, err) ?: add_snapshot(server, err) ?: watch_all(server, err);
	if (ret)
		return ret;
	sharing_init(server);

	if (opts->token_path && !listener.loopback && !opts->certificate_path)
		say("warning: the token and the profiles cross the network unencrypted; add --tls-cert-file and --tls-key-file");
	if (takes_profiles(opts) && opts->session.flags & CACHEBLAME_STRICT_OVERHEAD)
		say("warning: a profile follows every switch, so --strict-overhead does not hold while one is taken");
	say("keeping only %s", kept);
	say("serving %s://%s/metrics", opts->certificate_path ? "https" : "http", listener.address);
	notify("READY=1\nSTATUS=Serving on %s", listener.address);
	return 0;
}

static void server_close(struct server *server)
{
	server->stopping = true;
	history_abandon(server);
	profiler_free(take(server->profiler));
	profiles_release(server);
	http_free(server->http);
	array_for_each(watch, &server->watches)
		watch_free(*watch);
	array_free(&server->watches);
	if (server->loop)
		event_base_free(server->loop);
	run_close(&server->run);
	credentials_free(&server->credentials);
	model_free(&server->model);
	dict_free(&server->own_warnings);
}

int serve(const struct serve_opts *opts, struct cacheblame_error *err)
{
	CLEANUP(server_close) struct server server = { .opts = opts };
	int ret;

	/* A client that vanishes, and a file that outgrows its limit, are errors like any other. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	ret = set_up(&server, err);
	if (ret)
		return ret;
	if (opts->profile_path)
		profiles_for_directory(&server);
	if (event_base_dispatch(server.loop) < 0 || event_base_got_break(server.loop))
		return fail(err, -EIO, "the event loop failed");
	return run_result(&server.run, err);
}
