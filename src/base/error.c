// SPDX-License-Identifier: BSD-2-Clause
#include "base/error.h"

#include <stdarg.h>

static void set_message(struct cacheblame_error *err, int code, const char *format, va_list args)
{
	/* Built aside, since an argument may be the message that is being replaced. */
	struct cacheblame_error fresh = { .code = code };

	vsnprintf(fresh.message, sizeof(fresh.message), format, args);
	*err = fresh;
}

void error_set(struct cacheblame_error *err, int code, bool bad_usage, const char *format, ...)
{
	va_list args;

	if (!err)
		return;
	va_start(args, format);
	set_message(err, code, format, args);
	va_end(args);
	err->bad_usage = bad_usage;
}

void error_set_errno(struct cacheblame_error *err, int code, const char *format, ...)
{
	char cause[128];
	va_list args;
	size_t used;

	if (!err)
		return;
	va_start(args, format);
	set_message(err, code, format, args);
	va_end(args);
	used = strlen(err->message);
	snprintf(err->message + used, sizeof(err->message) - used, ": %s",
		 strerror_r(-code, cause, sizeof(cause)));
}

void error_set_remedy(struct cacheblame_error *err, const char *format, ...)
{
	va_list args;

	if (!err)
		return;
	va_start(args, format);
	vsnprintf(err->remedy, sizeof(err->remedy), format, args);
	va_end(args);
}
