/* SPDX-License-Identifier: BSD-2-Clause */
/* A certificate with its key, and the streams that are encrypted with them. */
#pragma once

#include <openssl/types.h>

#include "base/error.h"

struct bufferevent;
struct event_base;

/* Both files are PEM, and may be the same one. The certificate may be followed by its chain. */
int tls_load(SSL_CTX **loaded, const char *certificate, const char *key,
	     struct cacheblame_error *err);
/* Accepts NULL. Its streams go on without it. */
void tls_free(SSL_CTX *tls);
DEFINE_CLEANUP(SSL_CTX *, tls_free)

bool tls_has_expired(const SSL_CTX *tls);

/* For a connection that is about to be accepted. */
struct bufferevent *tls_stream_new(SSL_CTX *tls, struct event_base *base);
/* Tells the client that the reply is whole, which libevent does not. */
void tls_stream_end(struct bufferevent *stream);
