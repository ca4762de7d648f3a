// SPDX-License-Identifier: BSD-2-Clause
#include "serve/http/clients.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "base/clock.h"

#define MOST_UNSENT_BYTES (8 << 20)
#define REQUEST_NS (5 * NS_PER_S)
#define REPLY_NS (30 * NS_PER_S)
/* These two apply while others wait for what the client holds. */
#define HURRIED_REQUEST_NS (250 * NS_PER_MS)
#define HURRIED_REPLY_NS (3 * NS_PER_S)
/* TLS's last alert and TCP's FIN, which a client that has the whole reply need not wait for. */
#define CLOSING_BYTES 64

#define CLOSING_TEXT "\r\nConnection: close\r\nContent-Type: text/plain\r\n\r\n"
#define TOO_SLOW "HTTP/1.1 408 Request Timeout" CLOSING_TEXT "a request must arrive within 5 s\n"
#define TOO_MANY "HTTP/1.1 503 Service Unavailable" CLOSING_TEXT "too many connections are open\n"

static int fd_of(const struct client *client)
{
	return bufferevent_getfd(client->stream);
}

static size_t unsent_bytes(const struct client *client)
{
	return evbuffer_get_length(bufferevent_get_output(client->stream));
}

static void forget(struct clients *clients, struct client *client)
{
	/* libevent frees a request only once it has a reply. */
	if (client->queued)
		evhttp_send_reply(client->queued, HTTP_SERVUNAVAIL, NULL, NULL);
	bufferevent_decref(client->stream);
	clients->len--;
	memmove(client, client + 1, (clients->at + clients->len - client) * sizeof(*client));
}

/* libevent finds the connection ended, and frees its side. */
static void drop(struct clients *clients, struct client *client, const char *farewell)
{
	if (client->state <= CLIENT_QUEUED && !clients->encrypted)
		send(fd_of(client), farewell, strlen(farewell), MSG_DONTWAIT | MSG_NOSIGNAL);
	if (client->state != CLIENT_SENT) {
		shutdown(fd_of(client), SHUT_RDWR);
		clients->dropped++;
	}
	forget(clients, client);
}

/* A write succeeds even to a client that has gone, so only its acknowledgement proves anything. */
static bool settle_receipt(const struct clients *clients, const struct client *client)
{
	struct tcp_info tcp = { .tcpi_state = TCP_CLOSE };
	socklen_t size = sizeof(tcp);
	int unacknowledged;

	if (client->state != CLIENT_SENT || !client->receipt)
		return true;
	getsockopt(fd_of(client), IPPROTO_TCP, TCP_INFO, &tcp, &size);
	if (ioctl(fd_of(client), SIOCOUTQ, &unacknowledged) || unacknowledged > CLOSING_BYTES)
		return tcp.tcpi_state == TCP_CLOSE;
	clients->on_receipt(clients->context, client->receipt);
	return true;
}

static bool is_finished(const struct client *client)
{
	bufferevent_event_cb on_event;

	bufferevent_getcb(client->stream, NULL, NULL, &on_event, NULL);
	return !on_event;
}

/* One whose socket is ready is waiting for the server. */
static bool is_late(const struct client *client, uint64_t allowed_ns)
{
	struct pollfd ready = { .fd = fd_of(client),
				.events = client->state == CLIENT_ASKING    ? POLLIN
					  : client->state == CLIENT_READING ? POLLOUT
									    : 0 };

	return now_ns() - client->since_ns >= allowed_ns &&
	       !(poll(&ready, 1, 0) > 0 && ready.revents == ready.events);
}

void clients_sweep(struct clients *clients)
{
	for (size_t i = clients->len; i--;) {
		struct client *client = &clients->at[i];

		if (is_finished(client) && settle_receipt(clients, client))
			forget(clients, client);
		else if (client->state == CLIENT_ASKING && is_late(client, REQUEST_NS))
			drop(clients, client, TOO_SLOW);
		else if (client->state != CLIENT_DEFERRED && is_late(client, REPLY_NS))
			drop(clients, client, TOO_MANY);
	}
}

void clients_drop_idle(struct clients *clients)
{
	for (size_t i = clients->len; i--;) {
		if (clients->at[i].state == CLIENT_ASKING &&
		    is_late(&clients->at[i], HURRIED_REQUEST_NS))
			drop(clients, &clients->at[i], TOO_MANY);
	}
}

/* The oldest that has not asked gives way, so that idle connections cannot cut a scrape. */
static struct client *least_deserving(struct clients *clients)
{
	struct client *oldest = NULL;

	for (size_t i = 0; i < clients->len; i++) {
		if (clients->at[i].state == CLIENT_ASKING)
			return &clients->at[i];
		if (!oldest && clients->at[i].state != CLIENT_DEFERRED)
			oldest = &clients->at[i];
	}
	return oldest;
}

bool clients_add(struct clients *clients, struct bufferevent *stream)
{
	clients_sweep(clients);
	if (clients->len == MOST_CLIENTS) {
		struct client *loser = least_deserving(clients);

		if (!loser)
			return false;
		drop(clients, loser, TOO_MANY);
	}
	bufferevent_incref(stream);
	clients->at[clients->len++] = (struct client){ .stream = stream, .since_ns = now_ns() };
	return true;
}

struct client *clients_find(struct clients *clients, const struct bufferevent *stream)
{
	for (size_t i = 0; i < clients->len; i++) {
		if (clients->at[i].stream == stream)
			return &clients->at[i];
	}
	return NULL;
}

void client_enter(struct client *client, enum client_state state)
{
	client->state = state;
	client->since_ns = now_ns();
}

void clients_free(struct clients *clients)
{
	while (clients->len)
		forget(clients, clients->at);
}

bool clients_have_room(const struct clients *clients)
{
	size_t unsent = 0;

	for (size_t i = 0; i < clients->len; i++)
		unsent += unsent_bytes(&clients->at[i]);
	return unsent <= MOST_UNSENT_BYTES;
}

/* After a client that did not read, the newest goes first: more of its kind may be ahead. */
static struct client *next_in_queue(struct clients *clients)
{
	for (size_t i = 0; i < clients->len; i++) {
		struct client *client =
			&clients->at[clients->was_held_up ? clients->len - 1 - i : i];

		if (client->queued)
			return client;
	}
	return NULL;
}

static void drop_slow_readers(struct clients *clients)
{
	for (size_t i = clients->len; i--;) {
		if (clients->at[i].state == CLIENT_READING &&
		    is_late(&clients->at[i], HURRIED_REPLY_NS)) {
			drop(clients, &clients->at[i], TOO_SLOW);
			clients->was_held_up = true;
		}
	}
}

struct evhttp_request *clients_dequeue(struct clients *clients)
{
	if (!next_in_queue(clients)) {
		clients->was_held_up = false;
		return NULL;
	}
	if (!clients_have_room(clients))
		drop_slow_readers(clients);
	return clients_have_room(clients) ? take(next_in_queue(clients)->queued) : NULL;
}
