// SPDX-License-Identifier: BSD-2-Clause
#include "serve/http/http.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/text.h"
#include "output/must.h"

#define MOST_CLIENTS 64
#define LONGEST_REQUEST (16 << 10)
#define MOST_UNSENT_BYTES (8 << 20)
#define REQUEST_NS (5 * NS_PER_S)
#define REPLY_NS (30 * NS_PER_S)
#define NO_DEADLINE UINT64_MAX

#define CLOSING_TEXT "\r\nConnection: close\r\nContent-Type: text/plain\r\n\r\n"
#define TOO_SLOW "HTTP/1.1 408 Request Timeout" CLOSING_TEXT "a request must arrive within 5 s\n"
#define TOO_MANY "HTTP/1.1 503 Service Unavailable" CLOSING_TEXT "too many connections are open\n"

/* Holds a reference to the connection's stream, and so keeps its descriptor from being reused. */
struct client {
	struct bufferevent *stream;
	uint64_t deadline_ns;
	bool answered;
};

struct http {
	struct evhttp *server;
	struct event *timer;
	http_handler_fn *handler;
	void *context;
	struct client clients[MOST_CLIENTS]; /* oldest first */
	size_t nr_clients;
	uint64_t dropped;
};

static void forget(struct http *http, struct client *client)
{
	bufferevent_decref(client->stream);
	http->nr_clients--;
	memmove(client, client + 1, (http->clients + http->nr_clients - client) * sizeof(*client));
}

/* libevent finds the connection ended, and frees its side. */
static void drop(struct http *http, struct client *client, const char *farewell)
{
	int fd = bufferevent_getfd(client->stream);

	if (!client->answered)
		send(fd, farewell, strlen(farewell), MSG_DONTWAIT | MSG_NOSIGNAL);
	shutdown(fd, SHUT_RDWR);
	http->dropped++;
	forget(http, client);
}

static bool is_finished(const struct client *client)
{
	bufferevent_event_cb on_event;

	bufferevent_getcb(client->stream, NULL, NULL, &on_event, NULL);
	return !on_event;
}

/* From the newest to the oldest, so the newest reply stays however large it is. */
static void sweep(struct http *http)
{
	uint64_t now = now_ns();
	size_t unsent = 0;

	for (size_t i = http->nr_clients; i--;) {
		struct client *client = &http->clients[i];
		size_t own = evbuffer_get_length(bufferevent_get_output(client->stream));

		if (is_finished(client))
			forget(http, client);
		else if (now >= client->deadline_ns || (own && unsent > MOST_UNSENT_BYTES))
			drop(http, client, TOO_SLOW);
		else
			unsent += own;
	}
}

static void on_timer(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
	struct http *http = context;

	sweep(http);
	if (!http->nr_clients)
		event_del(http->timer);
}

/* The oldest gives way, so that idle connections cannot lock a scraper out. */
static void make_room(struct http *http)
{
	sweep(http);
	for (size_t i = 0; http->nr_clients == MOST_CLIENTS && i < MOST_CLIENTS; i++) {
		if (http->clients[i].deadline_ns != NO_DEADLINE)
			drop(http, &http->clients[i], TOO_MANY);
	}
}

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
	struct bufferevent *stream = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
	struct http *http = context;

	make_room(http);
	if (!stream || http->nr_clients == MOST_CLIENTS)
		return stream;
	if (!event_pending(http->timer, EV_TIMEOUT, NULL))
		event_add(http->timer, &(struct timeval){ .tv_usec = 250000 });
	bufferevent_incref(stream);
	http->clients[http->nr_clients++] =
		(struct client){ .stream = stream, .deadline_ns = now_ns() + REQUEST_NS };
	return stream;
}

static struct bufferevent *stream_of(struct evhttp_request *request)
{
	struct evhttp_connection *connection = evhttp_request_get_connection(request);

	return connection ? evhttp_connection_get_bufferevent(connection) : NULL;
}

static struct client *client_of(struct http *http, struct evhttp_request *request)
{
	for (size_t i = 0; i < http->nr_clients; i++) {
		if (http->clients[i].stream == stream_of(request))
			return &http->clients[i];
	}
	return NULL;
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
		http->handler(request, http->context);
	} else {
		http_header(request, "Allow", "GET, HEAD");
		http_reply_text(http, request, STATUS_BAD_METHOD, "only GET and HEAD are served",
				NULL);
	}
}

struct http *http_new(struct event_base *base, int listener, http_handler_fn *handler,
		      void *context)
{
	struct http *http = must(calloc(1, sizeof(*http)));

	*http = (struct http){ .handler = handler, .context = context };
	http->server = must(evhttp_new(base));
	http->timer = must(event_new(base, -1, EV_PERSIST, on_timer, http));
	if (evhttp_accept_socket(http->server, listener)) {
		close(listener);
		http_free(http);
		return NULL;
	}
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
	evhttp_free(http->server);
	event_free(http->timer);
	while (http->nr_clients)
		forget(http, http->clients);
	free(http);
}

uint64_t http_clients_dropped(const struct http *http)
{
	return http->dropped;
}

const char *http_path(struct evhttp_request *request)
{
	return evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)) ?: "";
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
		client->deadline_ns = NO_DEADLINE;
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

static void send_reply(struct http *http, struct evhttp_request *request, enum http_status status,
		       const char *type)
{
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	struct client *client = client_of(http, request);

	if (client) {
		client->answered = true;
		client->deadline_ns = now_ns() + REPLY_NS;
	}
	if (http_is_head(request))
		evbuffer_drain(body, evbuffer_get_length(body));
	http_header(request, "Content-Type", type);
	evhttp_send_reply(request, status, status == STATUS_BUSY ? "Too Many Requests" : NULL,
			  NULL);
	sweep(http);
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
