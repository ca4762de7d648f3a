// SPDX-License-Identifier: BSD-2-Clause
#include "serve/http/listen.h"

#include <arpa/inet.h>
#include <sys/socket.h>

/* libevent accepts all that wait in one go, and each takes a descriptor until it is dropped. */
#define BACKLOG 256

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static bool parse(const char *text, union address *address)
{
	const char *colon = strrchr(text, ':');
	size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
	long port = digits ? strtol(colon + 1, NULL, 10) : 0;
	char host[INET6_ADDRSTRLEN + 2];
	size_t length;

	if (!digits || colon[1 + digits] || port > UINT16_MAX || colon - text >= (long)sizeof(host))
		return false;
	length = snprintf(host, sizeof(host), "%.*s", (int)(colon - text), text);
	if (length && (host[0] != '[' || host[length - 1] != ']')) {
		address->v4 =
			(struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(port) };
		return inet_pton(AF_INET, streq(host, "localhost") ? "127.0.0.1" : host,
				 &address->v4.sin_addr) == 1;
	}
	address->v6 = (struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = htons(port) };
	if (!length)
		return true;
	host[length - 1] = '\0';
	return inet_pton(AF_INET6, host + 1, &address->v6.sin6_addr) == 1;
}

static int bind_to(union address *address)
{
	CLEANUP(closep)
	int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(*address);
	int on = 1, off = 0;

	if (fd < 0)
		return -errno;
	if (address->any.sa_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
	if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) ||
	    bind(fd, &address->any, size) || listen(fd, BACKLOG) ||
	    getsockname(fd, &address->any, &size))
		return -errno;
	return take_fd(&fd);
}

static void describe(struct listener *listener, const union address *address)
{
	char host[INET6_ADDRSTRLEN];

	if (address->any.sa_family == AF_INET) {
		inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof(host));
		snprintf(listener->address, sizeof(listener->address), "%s:%d", host,
			 ntohs(address->v4.sin_port));
	} else {
		inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof(host));
		snprintf(listener->address, sizeof(listener->address), "[%s]:%d", host,
			 ntohs(address->v6.sin6_port));
	}
	listener->loopback = after_prefix(host, "127.") || streq(host, "::1");
}

static const char *remedy_for(int code)
{
	switch (code) {
	case -EADDRINUSE:
		return "see who has that port with `ss -ltnp`, or choose another with --listen";
	case -EACCES:
		return "choose a port above 1023 with --listen";
	default:
		return "give --listen an address of this machine; `ip address` lists them";
	}
}

int listener_open(struct listener *listener, const char *text, struct cacheblame_error *err)
{
	union address address = {};
	int fd;

	if (!parse(text, &address))
		return with_remedy(
			err, fail_usage(err, "--listen: '%s' is not ADDRESS:PORT", text),
			"such as 127.0.0.1:9477, [::1]:9477, or :9477 for every address");
	fd = bind_to(&address);
	if (fd == -EAFNOSUPPORT && text[0] == ':') {
		address.v4 = (struct sockaddr_in){ .sin_family = AF_INET,
						   .sin_port = address.v6.sin6_port };
		fd = bind_to(&address);
	}
	if (fd < 0)
		return with_remedy(err, fail_errno(err, fd, "cannot listen on %s", text), "%s",
				   remedy_for(fd));
	listener->fd = fd;
	describe(listener, &address);
	return 0;
}
