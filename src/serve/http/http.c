// SPDX-License-Identifier: BSD-2-Clause
#include "serve/http/http.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <poll.h>

#include "base/rlimits.h"
#include "base/text.h"
#include "output/must.h"
#include "serve/http/clients.h"
#include "serve/http/tls.h"

#define LONGEST_REQUEST (16 << 10)
/* Clients do not get these, since counting needs some for a moment at each scrape. */
#define SPARE_DESCRIPTORS 4

static const struct timeval sweep_gap = { .tv_usec = 250000 }, retry_gap = { .tv_usec = 20000 };

struct http {
	struct http_opts opts;
	struct evhttp *server;
	struct evconnlistener *listener;
	struct event *timer;
	struct clients clients;
	bool paused; /* new connections wait in the kernel */
};

/* libevent gives a listener's error callback no context of ours. */
static struct http *listening;

static void pause_accepting(struct http *http, int code)
{
	evconnlistener_disable(http->listener);
	http->paused = true;
	event_add(http->timer, &retry_gap);
	http->opts.on_shortage(http->opts.context, code);
}

/* The connection stays in the backlog, so libevent by itself would try again without end. */
static void on_accept_failed(struct evconnlistener *listener UNUSED, void *server UNUSED)
{
	pause_accepting(listening, -errno);
}

static void resume_accepting(struct http *http)
{
	if (http->clients.len && !descriptors_are_free(SPARE_DESCRIPTORS + 1)) {
		clients_drop_idle(&http->clients);
		return;
	}
	evconnlistener_enable(http->listener);
	http->paused = false;
}

static void on_timer(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
	struct http *http = context;
	struct evhttp_request *request;

	clients_sweep(&http->clients);
	while ((request = clients_dequeue(&http->clients)))
		http->opts.handler(request, http->opts.context);
	if (http->paused)
		resume_accepting(http);
	if (http->paused || http->clients.len)
		event_add(http->timer, http->paused ? &retry_gap : &sweep_gap);
}

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
	struct http *http = context;
	struct bufferevent *stream =
		http->clients.encrypted
			? tls_stream_new(*http->opts.tls, base)
			: must(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));

	if (clients_add(&http->clients, stream) && !event_pending(http->timer, EV_TIMEOUT, NULL))
		event_add(http->timer, &sweep_gap);
	if (!descriptors_are_free(SPARE_DESCRIPTORS + 1))
		pause_accepting(http, -EMFILE);
	return stream;
}

static struct bufferevent *stream_of(struct evhttp_request *request)
{
	struct evhttp_connection *connection = evhttp_request_get_connection(request);

	return connection ? evhttp_connection_get_bufferevent(connection) : NULL;
}

static struct client *client_of(struct http *http, struct evhttp_request *request)
{
	return clients_find(&http->clients, stream_of(request));
}

static void on_request(struct evhttp_request *request, void *context)
{
	struct http *http = context;

	http_header(request, "Connection", "close");
	http_header(request, "X-Content-Type-Options", "nosniff");
	/* A client that was dropped may have left a request behind. */
	if (!client_of(http, request)) {
		evhttp_send_reply(request, STATUS_UNAVAILABLE, NULL, NULL);
	} else if (evhttp_request_get_command(request) == EVHTTP_REQ_GET || http_is_head(request)) {
		http->opts.handler(request, http->opts.context);
	} else {
		http_header(request, "Allow", "GET, HEAD");
		http_reply_text(http, request, STATUS_BAD_METHOD, "only GET and HEAD are served",
				NULL);
	}
}

struct http *http_new(struct event_base *base, int listener, const struct http_opts *opts)
{
	struct http *http = must(calloc(1, sizeof(*http)));
	struct evhttp_bound_socket *bound;

	http->opts = *opts;
	http->clients = (struct clients){ .encrypted = *opts->tls,
					  .on_receipt = opts->on_receipt,
					  .context = opts->context };
	http->server = must(evhttp_new(base));
	http->timer = must(evtimer_new(base, on_timer, http));
	bound = evhttp_accept_socket_with_handle(http->server, listener);
	if (!bound) {
		close(listener);
		http_free(http);
		return NULL;
	}
	listening = http;
	http->listener = evhttp_bound_socket_get_listener(bound);
	evconnlistener_set_error_cb(http->listener, on_accept_failed);
	evhttp_set_bevcb(http->server, on_connection, http);
	evhttp_set_gencb(http->server, on_request, http);
	evhttp_set_max_headers_size(http->server, LONGEST_REQUEST);
	evhttp_set_max_body_size(http->server, LONGEST_REQUEST);
	/* on_request() refuses the others, and says which are allowed. */
	evhttp_set_allowed_methods(http->server, UINT16_MAX);
	return http;
}

void http_free(struct http *http)
{
	if (!http)
		return;
	clients_free(&http->clients);
	evhttp_free(http->server);
	event_free(http->timer);
	free(http);
}

uint64_t http_clients_dropped(const struct http *http)
{
	return http->clients.dropped;
}

const char *http_path(struct evhttp_request *request)
{
	return evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)) ?: "";
}

const char *http_origin(struct evhttp_request *request, char *text, size_t size)
{
	char *address = NULL;
	ev_uint16_t port;

	/* Its type gains a const in libevent 2.2. */
	evhttp_connection_get_peer(evhttp_request_get_connection(request), (void *)&address, &port);
	snprintf(text, size, "%s?%s", address ?: "",
		 evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request)) ?: "");
	return text;
}

bool http_is_head(struct evhttp_request *request)
{
	return evhttp_request_get_command(request) == EVHTTP_REQ_HEAD;
}

const char *http_request_header(struct evhttp_request *request, const char *name)
{
	return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

int http_query(struct evhttp_request *request, http_parameter_fn *visit, void *context)
{
	const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
	struct evkeyvalq parameters;
	int ret = 0;

	if (!query)
		return 0;
	/* A NUL would cut a name short, and another cgroup's profile would be served. */
	if (strstr(query, "%00") || evhttp_parse_query_str(query, &parameters))
		return -EBADMSG;
	for (struct evkeyval *each = parameters.tqh_first; each && !ret; each = each->next.tqe_next)
		ret = visit(each->key, each->value, context);
	evhttp_clear_headers(&parameters);
	return ret;
}

void http_defer(struct http *http, struct evhttp_request *request)
{
	struct client *client = client_of(http, request);

	if (client)
		client_enter(client, CLIENT_DEFERRED);
}

bool http_queue_if_full(struct http *http, struct evhttp_request *request)
{
	struct client *client = client_of(http, request);

	if (!client || clients_have_room(&http->clients))
		return false;
	client_enter(client, CLIENT_QUEUED);
	client->queued = request;
	return true;
}

void http_want_receipt(struct http *http, struct evhttp_request *request, uint64_t receipt)
{
	struct client *client = client_of(http, request);

	if (client)
		client->receipt = receipt;
}

bool http_client_left(struct evhttp_request *request)
{
	struct bufferevent *stream = stream_of(request);
	struct pollfd hangup = { .fd = stream ? bufferevent_getfd(stream) : -1,
				 .events = POLLRDHUP };

	return !stream || poll(&hangup, 1, 0) > 0;
}

void http_header(struct evhttp_request *request, const char *name, const char *value)
{
	evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

static void on_sent(struct evhttp_request *request, void *context)
{
	struct http *http = context;
	struct client *client = client_of(http, request);

	if (!client)
		return;
	client->state = CLIENT_SENT;
	if (http->clients.encrypted)
		tls_stream_end(client->stream);
	/* There may be room for another's reply now. */
	event_active(http->timer, EV_TIMEOUT, 0);
}

static void send_reply(struct http *http, struct evhttp_request *request, enum http_status status,
		       const char *type)
{
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	struct client *client = client_of(http, request);

	if (client)
		client_enter(client, CLIENT_READING);
	evhttp_request_set_on_complete_cb(request, on_sent, http);
	if (http_is_head(request))
		evbuffer_drain(body, evbuffer_get_length(body));
	http_header(request, "Content-Type", type);
	evhttp_send_reply(request, status, status == STATUS_BUSY ? "Too Many Requests" : NULL,
			  NULL);
}

static void free_body(const void *bytes UNUSED, size_t size UNUSED, void *body)
{
	free(body);
}

void http_reply(struct http *http, struct evhttp_request *request, const char *type, void *body,
		size_t size)
{
	must_succeed(evbuffer_add_reference(evhttp_request_get_output_buffer(request), body, size,
					    free_body, body));
	send_reply(http, request, STATUS_OK, type);
}

void http_reply_text(struct http *http, struct evhttp_request *request, enum http_status status,
		     const char *message, const char *remedy)
{
	const char *lines[] = { message, remedy };
	char text[4096];

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		if (lines[i] && lines[i][0])
			evbuffer_add_printf(
				evhttp_request_get_output_buffer(request), "%s\n",
				text_escape_to(text, sizeof(text), lines[i], SPELL_PROSE));
	}
	send_reply(http, request, status, "text/plain; charset=utf-8");
}
