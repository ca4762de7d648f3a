// SPDX-License-Identifier: BSD-2-Clause
#include "serve/http/token.h"

#include <ctype.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>

#define SHORTEST_TOKEN 16
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SCHEME "Bearer "

static bool is_token(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (text[i] <= ' ' || text[i] > '~')
			return false;
	}
	return length >= SHORTEST_TOKEN && length <= LONGEST_TOKEN;
}

int token_read(struct token *token, const char *path, struct cacheblame_error *err)
{
	CLEANUP(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[2 * LONGEST_TOKEN];
	struct stat status;
	ssize_t length = fd < 0 || fstat(fd, &status) ? -1 : read(fd, text, sizeof(text));

	if (length < 0)
		return fail_errno(err, -errno, "cannot read the token in %s", path);
	if (status.st_mode & (S_IROTH | S_IWOTH))
		return with_remedy(
			err,
			fail(err, -EPERM, "%s is open to every user, so its token guards nothing",
			     path),
			"chmod o= %s; for a Kubernetes Secret, set defaultMode: 0440 on its volume",
			path);
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	if (length >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2)))
		return with_remedy(err,
				   fail(err, -EINVAL, "%s is UTF-16, by its byte order mark", path),
				   "save it as ASCII or UTF-8");
	/* Some editors begin a file with one, and it cannot be seen. */
	if (length >= 3 && !memcmp(text, BYTE_ORDER_MARK, 3)) {
		length -= 3;
		memmove(text, text + 3, length);
	}
	if (!is_token(text, length))
		return with_remedy(err,
				   fail(err, -EINVAL,
					"%s must hold one word of %d to %d printable characters",
					path, SHORTEST_TOKEN, LONGEST_TOKEN),
				   "make one: head -c 24 /dev/urandom | base64 >%s", path);
	*token = (struct token){};
	memcpy(token->text, text, length);
	return 0;
}

bool token_accepts(const struct token *token, const char *authorization)
{
	volatile unsigned char difference = 0;
	struct token offered = {};
	const char *word;

	if (!token->text[0] || !authorization ||
	    strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0)
		return false;
	word = authorization + strlen(SCHEME);
	word += strspn(word, " ");
	memcpy(offered.text, word, strnlen(word, sizeof(offered.text)));
	for (size_t i = 0; i < sizeof(offered.text); i++)
		difference |= offered.text[i] ^ token->text[i];
	return !difference;
}
