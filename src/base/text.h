/* SPDX-License-Identifier: BSD-2-Clause */
/* Names are raw, untrusted bytes. This turns them into text, and measures that text. */
#pragma once

#include "base/util.h"

enum spelling {
	/* For JSON and profiles: invalid UTF-8 becomes \xNN, and backslashes are doubled. */
	SPELL_DATA,
	/* For tables, CSV and folded stacks: also \xNN for control, bidi and invisible characters.
	 */
	SPELL_NAME,
	/* For messages: as SPELL_NAME with backslashes left alone, so that a remedy can be pasted.
	 */
	SPELL_PROSE,
	/* For a terminal without UTF-8: as SPELL_NAME, with \xNN for all that is not ASCII. */
	SPELL_ASCII,
};

/* The caller frees the result. NULL when out of memory. */
char *text_escape(const char *raw, enum spelling spelling);
/* Returns `text`, cut between characters if it is too small. Four bytes for each always do. */
const char *text_escape_to(char *text, size_t size, const char *raw, enum spelling spelling);
void text_print(FILE *file, const char *raw, enum spelling spelling);
/* Undoes SPELL_DATA, SPELL_NAME or SPELL_ASCII in place, and returns `text`. */
char *text_unescape(char *text);

/* Terminal columns of escaped text. Wide characters need a UTF-8 LC_CTYPE to count as two. */
size_t text_width(const char *text);
/* The length in bytes of the longest start, and the longest end, that fit in `width` columns. */
size_t text_head(const char *text, size_t width);
const char *text_tail(const char *text, size_t width);

/*
 * Finds what a mistyped word was meant to be:
 *
 *	struct suggestion nearest = { .typed = word };
 *
 *	for (...)
 *		suggestion_consider(&nearest, name);
 */
struct suggestion {
	const char *typed;
	char best[128]; /* empty while nothing is near enough */
	size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
