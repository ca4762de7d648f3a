/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The bounds that libevent's HTTP server lacks: on the number of clients, on the time that each may
 * take, and on the bytes that wait for slow ones. No client pays for the server's own slowness.
 */
#pragma once

#include "base/util.h"

#define MOST_CLIENTS 64

struct bufferevent;
struct evhttp_request;

enum client_state {
	CLIENT_ASKING,
	CLIENT_QUEUED,	 /* until there is room for its reply */
	CLIENT_DEFERRED, /* its reply takes a while to make */
	CLIENT_READING,
	CLIENT_SENT, /* the kernel has all of its reply */
};

/* Holds a reference to the connection's stream, and so keeps its descriptor from being reused. */
struct client {
	struct bufferevent *stream;
	enum client_state state;
	uint64_t since_ns;
	struct evhttp_request *queued;
	uint64_t receipt; /* or 0 */
};

struct clients {
	bool encrypted;
	void (*on_receipt)(void *context, uint64_t receipt);
	void *context;

	struct client at[MOST_CLIENTS]; /* oldest first */
	size_t len;
	uint64_t dropped;
	bool was_held_up; /* by a client that did not read */
};

/* False if there is no room. This, and each call that ends connections, moves the others. */
bool clients_add(struct clients *clients, struct bufferevent *stream);
/* NULL if it was dropped. */
struct client *clients_find(struct clients *clients, const struct bufferevent *stream);
void client_enter(struct client *client, enum client_state state);

/* Forgets the connections that are over, and ends those that are out of time. */
void clients_sweep(struct clients *clients);
/* Ends those that have not asked for anything, when their descriptors are needed. */
void clients_drop_idle(struct clients *clients);
void clients_free(struct clients *clients);

/* Whether another large reply may be made now. */
bool clients_have_room(const struct clients *clients);
/* The queued request whose turn has come, or NULL. */
struct evhttp_request *clients_dequeue(struct clients *clients);
