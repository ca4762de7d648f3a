// SPDX-License-Identifier: BSD-2-Clause
/* The token and the certificate: read at the start, and again when they may have been replaced. */
#include <sys/stat.h>

#include "app/messages.h"
#include "serve/http/tls.h"
#include "serve/server.h"

#define REREAD_FAILED "reread-failed"

void credentials_list(const struct serve_opts *opts, const char *paths[CREDENTIAL_FILES])
{
	paths[0] = opts->token_path;
	paths[1] = opts->certificate_path;
	paths[2] = opts->key_path;
}

/* Whether a link on the way to some file has been pointed elsewhere since the last call. */
static bool links_moved(struct server *server)
{
	const char *paths[CREDENTIAL_FILES];
	bool moved = false;

	credentials_list(server->opts, paths);
	for (size_t i = 0; i < CREDENTIAL_FILES; i++) {
		char *target = paths[i] ? realpath(paths[i], NULL) : NULL;
		char **known = &server->credentials.targets[i];

		if (!target)
			continue;
		moved |= !*known || !streq(*known, target);
		free(*known);
		*known = target;
	}
	return moved;
}

int credentials_read(struct server *server, struct cacheblame_error *err)
{
	const struct serve_opts *opts = server->opts;
	SSL_CTX **tls = &server->credentials.tls;
	int ret;

	links_moved(server);
	ret = opts->token_path ? token_read(&server->token, opts->token_path, err) : 0;
	if (!ret && opts->certificate_path)
		ret = tls_load(tls, opts->certificate_path, opts->key_path, err);
	if (!ret && *tls && tls_has_expired(*tls))
		say("warning: the certificate in %s has expired, so clients that check it will not connect",
		    opts->certificate_path);
	return ret;
}

/* Opening a pipe again would wait for a writer that never comes. */
static int check_is_file(const char *path, struct cacheblame_error *err)
{
	struct stat status;

	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return fail(err, -EINVAL, "%s is not a plain file", path);
	return 0;
}

static int reread_token(struct server *server, struct cacheblame_error *err)
{
	const char *path = server->opts->token_path;

	return check_is_file(path, err) ?: token_read(&server->token, path, err);
}

static int reread_certificate(struct server *server, struct cacheblame_error *err)
{
	const struct serve_opts *opts = server->opts;
	CLEANUP(tls_freep) SSL_CTX *tls = NULL;
	int ret = check_is_file(opts->certificate_path, err) ?: check_is_file(opts->key_path, err) ?:
		  tls_load(&tls, opts->certificate_path, opts->key_path, err);

	if (ret)
		return ret;
	if (tls_has_expired(tls))
		return fail(err, -EKEYEXPIRED, "the certificate in %s has expired",
			    opts->certificate_path);
	tls_free(server->credentials.tls);
	server->credentials.tls = take(tls);
	return 0;
}

static void reread(struct server *server, const char *what,
		   int (*replace)(struct server *, struct cacheblame_error *))
{
	struct cacheblame_error err;

	if (!replace(server, &err)) {
		say("read the %s again", what);
		return;
	}
	say("warning: keeping the old %s: %s%s%s", what, err.message, err.remedy[0] ? "; " : "",
	    err.remedy);
	server->credentials.stale = true;
	model_warn(&server->model, REREAD_FAILED);
}

void credentials_reread(struct server *server)
{
	const struct serve_opts *opts = server->opts;

	links_moved(server);
	server->credentials.stale = false;
	if (opts->token_path)
		reread(server, "token", reread_token);
	if (opts->certificate_path)
		reread(server, "certificate", reread_certificate);
	if (!opts->token_path && !opts->certificate_path)
		say("there is no token or certificate to read again");
}

void credentials_review(struct server *server)
{
	/* That is how the kubelet replaces a Secret, and it sends no signal. */
	if (links_moved(server))
		credentials_reread(server);
	if (server->credentials.stale)
		model_warn(&server->model, REREAD_FAILED);
}

void credentials_free(struct credentials *credentials)
{
	tls_free(take(credentials->tls));
	for (size_t i = 0; i < CREDENTIAL_FILES; i++)
		free(take(credentials->targets[i]));
}
