/* SPDX-License-Identifier: BSD-2-Clause */
/* The bearer token that guards profiles. */
#pragma once

#include "base/error.h"

#define LONGEST_TOKEN 1024

struct token {
	char text[LONGEST_TOKEN + 1]; /* padded with zeroes; empty for no token */
};

/* Refuses a file that every user can read, and a token that is short enough to guess. */
int token_read(struct token *token, const char *path, struct cacheblame_error *err);
/* `authorization` is that header's value, or NULL. The time taken tells nothing of the token. */
bool token_accepts(const struct token *token, const char *authorization);
