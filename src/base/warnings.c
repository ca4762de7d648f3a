// SPDX-License-Identifier: BSD-2-Clause
#include "base/warnings.h"

#include <stdarg.h>

#include "base/option_names.h"

static int add(struct warnings *warnings, const struct warning *warning)
{
	char key[sizeof(*warning)];
	int size = snprintf(key, sizeof(key), "%s%c%s", warning->code, '\0', warning->message);
	bool *known = dict_get(&warnings->known, key, size, sizeof(*known));
	struct warning *slot;

	if (!known || *known)
		return known ? 0 : -ENOMEM;
	slot = array_push(&warnings->list);
	if (!slot)
		return -ENOMEM;
	*slot = *warning;
	*known = true;
	return 0;
}

int warnings_add(struct warnings *warnings, const char *code, const char *format, ...)
{
	struct warning warning = {};
	va_list args;

	snprintf(warning.code, sizeof(warning.code), "%s", code);
	va_start(args, format);
	vsnprintf(warning.message, sizeof(warning.message), format, args);
	va_end(args);
	option_names_apply(warning.message, sizeof(warning.message));
	return add(warnings, &warning);
}

int warnings_merge(struct warnings *into, const struct warnings *from)
{
	array_for_each(warning, &from->list) {
		if (add(into, warning))
			return -ENOMEM;
	}
	return 0;
}

bool warnings_have(const struct warnings *warnings, const char *code)
{
	array_for_each(warning, &warnings->list) {
		if (streq(warning->code, code))
			return true;
	}
	return false;
}

const char *warnings_at(const struct warnings *warnings, size_t index, const char **code)
{
	if (index >= warnings->list.len)
		return NULL;
	if (code)
		*code = warnings->list.at[index].code;
	return warnings->list.at[index].message;
}

void warnings_free(struct warnings *warnings)
{
	array_free(&warnings->list);
	dict_free(&warnings->known);
}
