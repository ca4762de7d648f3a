// SPDX-License-Identifier: BSD-2-Clause
#include <sys/stat.h>

#include "base/duration.h"
#include "base/sysfile.h"
#include "pprof/gzip.h"
#include "serve/metrics/exposition.h"
#include "serve/metrics/page.h"
#include "serve/server.h"

/* A probe that comes more often than this gets the last verdict again. */
#define HEALTH_AGE_NS (NS_PER_S / 2)

static bool cgroup_exists(const char *path, const void *context)
{
	const struct cgroup_mount *mount = context;
	const char *inside = path_below(path, mount->top);
	char directory[2 * PATH_MAX];
	struct stat status;

	if (path[0] != '/' || !inside)
		return false;
	snprintf(directory, sizeof(directory), "%s%s", mount->directory, inside);
	return stat(directory, &status) == 0 || errno == EACCES;
}

static uint64_t resident_bytes(void)
{
	char statm[128];
	const char *second =
		sysfile_read(statm, sizeof(statm), "/proc/self/statm") ? NULL : strchr(statm, ' ');

	return second ? strtoull(second, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

static char *render(struct server *server, size_t *size)
{
	char *page;
	FILE *file = must(open_memstream(&page, size));

	server->model.server.resident_bytes = resident_bytes();
	server->model.server.clients_dropped = http_clients_dropped(server->http);
	page_write(file, &server->model);
	must_succeed(ferror(file) || fclose(file));
	return page;
}

static bool takes_gzip(struct evhttp_request *request)
{
	const char *accepted = http_request_header(request, "Accept-Encoding");
	const char *gzip = accepted ? strstr(accepted, "gzip") : NULL;
	double quality = 1;

	if (gzip && after_prefix(gzip, "gzip;q="))
		quality = strtod(gzip + strlen("gzip;q="), NULL);
	return gzip && quality > 0;
}

static void refuse_as_stopping(struct server *server, struct evhttp_request *request)
{
	http_reply_text(server->http, request, STATUS_UNAVAILABLE, "the server is stopping",
			server->run.failure.message);
}

/* Prometheus sends this header, and so do the agents that scrape in its stead. */
static const char *scraper_of(struct evhttp_request *request, char *name, size_t size)
{
	if (!http_request_header(request, "X-Prometheus-Scrape-Timeout-Seconds"))
		return NULL;
	return http_origin(request, name, size);
}

static void serve_metrics(struct server *server, struct evhttp_request *request)
{
	CLEANUP(freep) void *page = NULL;
	size_t size, packed_size;
	char scraper[256];
	void *packed;

	if (http_queue_if_full(server->http, request))
		return;
	if (server_update(server)) {
		refuse_as_stopping(server, request);
		return;
	}
	if (!http_is_head(request))
		http_want_receipt(server->http, request,
				  model_scrape(&server->model,
					       scraper_of(request, scraper, sizeof(scraper)),
					       cgroup_exists, &server->mount));
	page = render(server, &size);
	if (takes_gzip(request) && gzip_compress(page, size, &packed, &packed_size) == 0) {
		http_header(request, "Content-Encoding", "gzip");
		http_reply(server->http, request, EXPOSITION_TYPE, packed, packed_size);
	} else {
		http_reply(server->http, request, EXPOSITION_TYPE, take(page), size);
	}
}

static void serve_health(struct server *server, struct evhttp_request *request)
{
	const struct model_event *stopped;
	char message[512];

	if (now_ns() - server->updated_ns >= HEALTH_AGE_NS && server_update(server)) {
		refuse_as_stopping(server, request);
		return;
	}
	stopped = model_stopped_event(&server->model);
	if (!stopped) {
		http_reply_text(server->http, request, STATUS_OK, "ok", NULL);
		return;
	}
	snprintf(message, sizeof(message), "%s has not been counted for %s: %s",
		 stopped->event.name, duration_text(stopped->stopped_ns),
		 stopped->event.reason[0]
			 ? stopped->event.reason
			 : "it gets no counter; other perf users may hold them all");
	http_reply_text(server->http, request, STATUS_UNAVAILABLE, message,
			"try: cacheblame doctor");
}

static const struct {
	const char *path;
	void (*serve)(struct server *server, struct evhttp_request *request);
} routes[] = {
	{ "/metrics", serve_metrics },
	{ "/healthz", serve_health },
	{ "/debug/pprof/profile", profiles_for_client },
	{ "/debug/pprof/history", history_for_client },
};

void routes_handle(struct evhttp_request *request, void *context)
{
	const char *path = http_path(request);
	struct server *server = context;
	bool home = streq(path, "/");

	if (server->stopping) {
		refuse_as_stopping(server, request);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		if (streq(path, routes[i].path)) {
			routes[i].serve(server, request);
			return;
		}
	}
	http_reply_text(
		server->http, request, home ? STATUS_OK : STATUS_NO_SUCH_THING,
		home ? "cacheblame " CACHEBLAME_VERSION : "there is no such page",
		"the pages are /metrics, /healthz, /debug/pprof/profile?seconds=N&cgroup=PATH and /debug/pprof/history?since=TIME");
}
