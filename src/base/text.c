// SPDX-License-Identifier: BSD-2-Clause
#include "base/text.h"

#include <ctype.h>
#include <wchar.h>

#define INVALID UINT32_MAX
/* Four bytes as \xNN, and a NUL. */
#define SPELLING_SIZE 17
#define WORD_LIMIT sizeof(((struct suggestion *)NULL)->best)

struct character {
	uint32_t code;
	size_t length;
};

/* Overlong forms and surrogates are invalid, and what is invalid is one byte long. */
static struct character decode(const char *text)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const struct character invalid = { INVALID, 1 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t code = bytes[0] & (0x7f >> length);

	if (bytes[0] < 0x80)
		return (struct character){ bytes[0], 1 };
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return invalid;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return invalid;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return invalid;
	return (struct character){ code, length };
}

/* Characters that steer a terminal, reorder a line, or make two names look the same. */
static bool is_hidden(uint32_t code)
{
	static const uint32_t ranges[][2] = {
		{ 0x00, 0x1f },	    { 0x7f, 0x9f },	{ 0xad, 0xad },
		{ 0x61c, 0x61c },   { 0x200b, 0x200f }, { 0x2028, 0x202e },
		{ 0x2060, 0x206f }, { 0xfeff, 0xfeff }, { 0xe0000, 0xe007f },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges) && code >= ranges[i][0]; i++) {
		if (code <= ranges[i][1])
			return true;
	}
	return false;
}

static bool needs_hex(uint32_t code, enum spelling spelling)
{
	if (code == INVALID || (spelling == SPELL_ASCII && code >= 0x80))
		return true;
	return spelling != SPELL_DATA && is_hidden(code);
}

/* Spells the first character of `*raw` and steps over it. Returns the spelling's length. */
static size_t spell(const char **raw, enum spelling spelling, char piece[SPELLING_SIZE])
{
	struct character character = decode(*raw);
	bool hex = needs_hex(character.code, spelling);
	size_t used = 0;

	if (character.code == '\\' && spelling != SPELL_PROSE)
		piece[used++] = '\\';
	for (size_t i = 0; i < character.length; i++, (*raw)++) {
		if (hex)
			used += snprintf(piece + used, 5, "\\x%02x", (unsigned char)**raw);
		else
			piece[used++] = **raw;
	}
	return used;
}

const char *text_escape_to(char *text, size_t size, const char *raw, enum spelling spelling)
{
	size_t used = 0;

	while (*raw) {
		char piece[SPELLING_SIZE];
		size_t length = spell(&raw, spelling, piece);

		if (used + length >= size)
			break;
		memcpy(text + used, piece, length);
		used += length;
	}
	text[used] = '\0';
	return text;
}

char *text_escape(const char *raw, enum spelling spelling)
{
	char piece[SPELLING_SIZE];
	size_t size = 1;
	char *text;

	for (const char *at = raw; *at;)
		size += spell(&at, spelling, piece);
	text = malloc(size);
	if (text)
		text_escape_to(text, size, raw, spelling);
	return text;
}

void text_print(FILE *file, const char *raw, enum spelling spelling)
{
	char piece[SPELLING_SIZE];

	while (*raw)
		fwrite(piece, 1, spell(&raw, spelling, piece), file);
}

/* The byte that \xNN at `text` stands for, or 0. */
static char hex_escape(const char *text)
{
	if (!after_prefix(text, "\\x") || !isxdigit((unsigned char)text[2]) ||
	    !isxdigit((unsigned char)text[3]))
		return 0;
	return (char)strtol((char[]){ text[2], text[3], '\0' }, NULL, 16);
}

char *text_unescape(char *text)
{
	const char *from = text;
	char *to = text;

	while (*from) {
		char byte = hex_escape(from);

		if (byte) {
			*to++ = byte;
			from += 4;
		} else {
			from += from[0] == '\\' && from[1] == '\\';
			*to++ = *from++;
		}
	}
	*to = '\0';
	return text;
}

/* The columns of the first character of `*text`, which it steps over. */
static size_t step(const char **text)
{
	struct character character = decode(*text);
	int width = character.code == INVALID ? 1 : wcwidth((wchar_t)character.code);

	*text += character.length;
	return width < 0 ? 1 : width;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += step(&text);
	return width;
}

size_t text_head(const char *text, size_t width)
{
	const char *end = text, *next = text;
	size_t used = 0;

	while (*next && (used += step(&next)) <= width)
		end = next;
	return end - text;
}

const char *text_tail(const char *text, size_t width)
{
	for (size_t left = text_width(text); left > width;)
		left -= step(&text);
	return text;
}

/* Insertions, deletions, replacements and swaps of neighbours, without regard to case. */
static size_t edit_distance(const char *a, const char *b)
{
	uint8_t rows[3][WORD_LIMIT] = {};
	size_t a_length = strlen(a), b_length = strlen(b);

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		const uint8_t *above = rows[(i - 1) % 3], *two_above = rows[(i + 1) % 3];
		uint8_t *row = rows[i % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			bool differ = strncasecmp(a + i - 1, b + j - 1, 1) != 0;

			row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + differ);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
	size_t length = strlen(suggestion->typed), distance;
	bool begins_it = length >= 3 && strncasecmp(candidate, suggestion->typed, length) == 0;

	if (length >= WORD_LIMIT || strlen(candidate) >= WORD_LIMIT)
		return;
	distance = edit_distance(suggestion->typed, candidate);
	if (distance > MAX(length / 3, 1) && !begins_it)
		return;
	if (suggestion->best[0] && distance >= suggestion->distance)
		return;
	snprintf(suggestion->best, sizeof(suggestion->best), "%s", candidate);
	suggestion->distance = distance;
}
