// SPDX-License-Identifier: BSD-2-Clause
/*
 * Rust's older scheme: a nested C++ name whose last part is a hash, with escapes for what a C++
 * name cannot hold. libiberty gives up at the first letter outside ASCII.
 */
#include "symbols/demangle.h"

#include <ctype.h>

#define HASH_DIGITS 16
#define HEX_DIGITS "0123456789abcdef"

/* Sets `length` and returns the text of the part at `at`, or NULL if there is none. */
static const char *part_at(const char *at, size_t *length)
{
	char *text;

	if (!isdigit((unsigned char)*at))
		return NULL;
	*length = strtoul(at, &text, 10);
	return strnlen(text, MIN(*length, SYMBOL_NAME_LIMIT)) == *length ? text : NULL;
}

const char *rust_hash(const char *symbol)
{
	const char *at = after_prefix(symbol, "_ZN"), *last = NULL, *part;
	size_t length = 0, nr_parts = 0;

	for (; at && (part = part_at(at, &length)); at = part + length, nr_parts++)
		last = part;
	if (nr_parts < 2 || *at != 'E' || (at[1] && at[1] != '.' && at[1] != '@'))
		return NULL;
	return length == 1 + HASH_DIGITS && *last == 'h' &&
			       strspn(last + 1, HEX_DIGITS) == HASH_DIGITS
		       ? last
		       : NULL;
}

static char *put_utf8(char *out, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*out++ = (char)(leads[more] | code >> 6 * more);
	while (more--)
		*out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return out;
}

/* The character that the escape at `at` stands for, or 0. Control characters stay escaped. */
static uint32_t read_escape(const char *at, size_t *length)
{
	static const char *const named[] = { "@$SP$", "*$BP$", "&$RF$", "<$LT$",
					     ">$GT$", "($LP$", ")$RP$", ",$C$" };
	size_t digits = after_prefix(at, "$u") ? strspn(at + 2, HEX_DIGITS) : 0;
	uint32_t code;

	for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
		*length = strlen(named[i] + 1);
		if (after_prefix(at, named[i] + 1))
			return named[i][0];
	}
	if (!digits || digits > 6 || at[2 + digits] != '$')
		return 0;
	*length = digits + 3;
	code = strtoul(at + 2, NULL, 16);
	if (code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0xd800 && code < 0xe000))
		return 0;
	return code <= 0x10ffff ? code : 0;
}

static char *put_part(char *out, const char *at, const char *end)
{
	/* A part may not start with an escape, and is given an underscore before it. */
	at += after_prefix(at, "_$") != NULL;
	while (at < end) {
		size_t length = 0;
		uint32_t code = *at == '$' ? read_escape(at, &length) : 0;

		if (code && at + length <= end) {
			out = put_utf8(out, code);
			at += length;
		} else if (after_prefix(at, "..") && at + 2 <= end) {
			out = stpcpy(out, "::");
			at += 2;
		} else {
			*out++ = *at++;
		}
	}
	return out;
}

size_t demangle_old_rust(const char *symbol, char text[static SYMBOL_NAME_LIMIT])
{
	const char *hash = rust_hash(symbol), *part;
	char *out = text;
	size_t length;

	if (!hash)
		return 0;
	for (const char *at = symbol + strlen("_ZN"); (part = part_at(at, &length)) && part != hash;
	     at = part + length) {
		/* No escape is shorter than what it stands for. */
		if (out - text + strlen("::") + length >= SYMBOL_NAME_LIMIT)
			return 0;
		out = put_part(out == text ? out : stpcpy(out, "::"), part, part + length);
	}
	*out = '\0';
	return out - text;
}
