// SPDX-License-Identifier: BSD-2-Clause
#include "base/size.h"

#include <ctype.h>

int size_parse(const char *text, uint64_t *bytes, struct cacheblame_error *err)
{
	static const char units[] = "KMG";
	char *end;
	uint64_t number = strtoull(text, &end, 10);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;

	end += unit != NULL;
	if (!isdigit((unsigned char)*text) ||
	    (*end && strcasecmp(end, "B") != 0 && strcasecmp(end, "iB") != 0))
		return fail_usage(err, "'%s' is not a size, such as 48K or 32M", text);
	if (__builtin_mul_overflow(number, UINT64_C(1) << (unit ? 10 * (unit - units + 1) : 0),
				   bytes))
		*bytes = UINT64_MAX;
	return 0;
}
