// SPDX-License-Identifier: BSD-2-Clause
#include "cli/doctor/checks.h"

#include <stdarg.h>

void check_add(struct checkup *checkup, const char *name, enum check_status status,
	       const char *remedy, const char *format, ...)
{
	struct check *check = must(array_push(&checkup->checks));
	va_list args;

	check->name = name;
	check->status = status;
	/* What other commands point to is no remedy here. */
	if (remedy && !streq(remedy, DOCTOR_REMEDY))
		snprintf(check->remedy, sizeof(check->remedy), "%s", remedy);
	va_start(args, format);
	vsnprintf(check->detail, sizeof(check->detail), format, args);
	va_end(args);
}

void check_add_error(struct checkup *checkup, const char *name, enum check_status status,
		     const struct cacheblame_error *err)
{
	check_add(checkup, name, status, err->remedy, "%s", err->message);
}

size_t checks_with(const struct checkup *checkup, enum check_status status)
{
	size_t count = 0;

	array_for_each(check, &checkup->checks)
		count += check->status == status;
	return count;
}
