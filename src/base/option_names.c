// SPDX-License-Identifier: BSD-2-Clause
#include "base/option_names.h"

static const struct option_name *names_in_use;

void option_names_use(const struct option_name *names)
{
	names_in_use = names;
}

/* `room` counts from `at` to the end of its buffer. */
static void replace(char *at, size_t room, const struct option_name *option)
{
	const char *rest = at + strlen(option->field);
	size_t length = MIN(strlen(option->name), room - 1);
	size_t kept = MIN(strlen(rest), room - 1 - length);

	memmove(at + length, rest, kept);
	at[length + kept] = '\0';
	memcpy(at, option->name, length);
}

void option_names_apply(char *text, size_t size)
{
	for (const struct option_name *option = names_in_use; option && option->field; option++) {
		for (char *at = text; (at = strstr(at, option->field));)
			replace(at, size - (at - text), option);
	}
}
