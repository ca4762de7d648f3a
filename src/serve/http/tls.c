// SPDX-License-Identifier: BSD-2-Clause
#include "serve/http/tls.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include "output/must.h"

#define NOT_ENCRYPTED                                                  \
	"HTTP/1.0 400 Bad Request\r\nContent-Type: text/plain\r\n\r\n" \
	"this port speaks TLS; ask for https://\n"

DEFINE_CLEANUP(EVP_PKEY *, EVP_PKEY_free)

/* Also empties OpenSSL's queue of errors, which libevent would take for a connection's. */
static const char *take_reason(void)
{
	const char *reason = ERR_reason_error_string(ERR_peek_error());

	ERR_clear_error();
	return reason ?: "no reason given";
}

static int use_certificate(SSL_CTX *tls, const char *path, struct cacheblame_error *err)
{
	CLEANUP(fclosep) FILE *file = fopen(path, "re");

	if (!file)
		return fail_errno(err, -errno, "cannot read the certificate in %s", path);
	if (SSL_CTX_use_certificate_chain_file(tls, path) == 1)
		return 0;
	return with_remedy(
		err, fail(err, -EINVAL, "%s holds no usable certificate (%s)", path, take_reason()),
		"--tls-cert-file takes PEM: the server's certificate, then the rest of its chain");
}

/* OpenSSL would ask the terminal, and the server would hang. */
static int refuse_passphrase(char *buffer UNUSED, int size UNUSED, int writing UNUSED, void *asked)
{
	*(bool *)asked = true;
	return -1;
}

static int use_key(SSL_CTX *tls, const char *path, const char *certificate,
		   struct cacheblame_error *err)
{
	CLEANUP(fclosep) FILE *file = fopen(path, "re");
	CLEANUP(EVP_PKEY_freep) EVP_PKEY *key = NULL;
	bool encrypted = false, fits;

	if (!file)
		return fail_errno(err, -errno, "cannot read the key in %s", path);
	key = PEM_read_PrivateKey(file, NULL, refuse_passphrase, &encrypted);
	fits = key && X509_check_private_key(SSL_CTX_get0_certificate(tls), key) == 1 &&
	       SSL_CTX_use_PrivateKey(tls, key) == 1;
	ERR_clear_error();
	if (fits)
		return 0;
	if (encrypted)
		return with_remedy(err, fail(err, -EINVAL, "the key in %s has a passphrase", path),
				   "make a copy without: openssl pkey -in %s -out COPY", path);
	if (!key)
		return with_remedy(err, fail(err, -EINVAL, "%s holds no private key", path),
				   "--tls-key-file takes PEM");
	return with_remedy(
		err,
		fail(err, -EINVAL, "the key in %s is not that of the certificate in %s", path,
		     certificate),
		"use the key that it was issued for; in a chain, the server's comes first");
}

/* Or the client would only see its connection reset. */
static void answer_plain_http(const SSL *connection, int where, int result)
{
	char unread[16 << 10];

	if (where != SSL_CB_ACCEPT_EXIT || result > 0 ||
	    ERR_GET_REASON(ERR_peek_error()) != SSL_R_HTTP_REQUEST)
		return;
	recv(SSL_get_fd(connection), unread, sizeof(unread), MSG_DONTWAIT);
	send(SSL_get_fd(connection), NOT_ENCRYPTED, strlen(NOT_ENCRYPTED),
	     MSG_DONTWAIT | MSG_NOSIGNAL);
}

int tls_load(SSL_CTX **loaded, const char *certificate, const char *key,
	     struct cacheblame_error *err)
{
	CLEANUP(tls_freep) SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
	int ret;

	if (!tls)
		return fail(err, -EIO, "cannot set OpenSSL up (%s)", take_reason());
	if (SSL_CTX_get_min_proto_version(tls) < TLS1_2_VERSION)
		SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
	SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION);
	/* Clients must not be able to fill the server's memory with sessions. */
	SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_info_callback(tls, answer_plain_http);
	ret = use_certificate(tls, certificate, err) ?: use_key(tls, key, certificate, err);
	if (!ret)
		*loaded = take(tls);
	return ret;
}

void tls_free(SSL_CTX *tls)
{
	SSL_CTX_free(tls);
}

bool tls_has_expired(const SSL_CTX *tls)
{
	return ASN1_TIME_cmp_time_t(X509_get0_notAfter(SSL_CTX_get0_certificate(tls)), time(NULL)) <
	       0;
}

/* Never NULL, which libevent would answer with a plain stream. */
struct bufferevent *tls_stream_new(SSL_CTX *tls, struct event_base *base)
{
	return must(bufferevent_openssl_socket_new(
		base, -1, must(SSL_new(tls)), BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE));
}

void tls_stream_end(struct bufferevent *stream)
{
	SSL_shutdown(bufferevent_openssl_get_ssl(stream));
	ERR_clear_error();
}
