/* SPDX-License-Identifier: BSD-2-Clause */
/* libevent's HTTP server, within the bounds of clients.h. A connection serves one request. */
#pragma once

#include <openssl/types.h>

#include "base/util.h"

enum http_status {
	STATUS_OK = 200,
	STATUS_BAD_REQUEST = 400,
	STATUS_UNAUTHORIZED = 401,
	STATUS_FORBIDDEN = 403,
	STATUS_NO_SUCH_THING = 404,
	STATUS_BAD_METHOD = 405,
	STATUS_BUSY = 429,
	STATUS_BROKEN = 500,
	STATUS_UNAVAILABLE = 503,
};

struct event_base;
struct evhttp_request;
struct http;

/* Gets each GET and HEAD. Must answer with one of the replies below, now or after http_defer(). */
typedef void http_handler_fn(struct evhttp_request *request, void *context);

struct http_opts {
	SSL_CTX *const *tls; /* read for each connection; points to NULL for plain HTTP */
	http_handler_fn *handler;
	/* See http_want_receipt(). */
	void (*on_receipt)(void *context, uint64_t receipt);
	/* Connections have to wait, for the reason in `code`. May be called many times a second. */
	void (*on_shortage)(void *context, int code);
	void *context;
};

/* Takes over `listener`. NULL when out of memory. A process can have only one. */
struct http *http_new(struct event_base *base, int listener, const struct http_opts *opts);
/* Accepts NULL. */
void http_free(struct http *http);
uint64_t http_clients_dropped(const struct http *http);

const char *http_path(struct evhttp_request *request);
/* The client's address and its query, which tells apart those behind one address. Returns `text`.
 */
const char *http_origin(struct evhttp_request *request, char *text, size_t size);
bool http_is_head(struct evhttp_request *request);
/* NULL if the request has no such header. */
const char *http_request_header(struct evhttp_request *request, const char *name);

/* Return 0 to go on. */
typedef int http_parameter_fn(const char *name, const char *value, void *context);

/* Visits the decoded query. Returns the first result that is not 0; -EBADMSG if malformed. */
int http_query(struct evhttp_request *request, http_parameter_fn *visit, void *context);

/* The reply will take a while, and the client is not to blame for that. */
void http_defer(struct http *http, struct evhttp_request *request);
bool http_client_left(struct evhttp_request *request);
/* Call it before making a large reply. If it is true, the handler gets the request again later. */
bool http_queue_if_full(struct http *http, struct evhttp_request *request);
/* `receipt`, which is not 0, comes back if the client's machine gets all of the reply. */
void http_want_receipt(struct http *http, struct evhttp_request *request, uint64_t receipt);

void http_header(struct evhttp_request *request, const char *name, const char *value);
/* Takes over `body`, which came from malloc(). */
void http_reply(struct http *http, struct evhttp_request *request, const char *type, void *body,
		size_t size);
/* Plain text, which may quote untrusted names. Each string that is not NULL or empty is a line. */
void http_reply_text(struct http *http, struct evhttp_request *request, enum http_status status,
		     const char *message, const char *remedy);
