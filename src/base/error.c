// SPDX-License-Identifier: BSD-2-Clause
#include "base/error.h"

#include <stdarg.h>

#include "base/append.h"
#include "base/option_names.h"
#include "base/rlimits.h"

static void set_message(struct cacheblame_error *err, int code, const char *format, va_list args)
{
	/* Built aside, since an argument may be the message that is being replaced. */
	struct cacheblame_error fresh = { .code = code };

	vsnprintf(fresh.message, sizeof(fresh.message), format, args);
	option_names_apply(fresh.message, sizeof(fresh.message));
	limit_remedy(code, fresh.remedy, sizeof(fresh.remedy));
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
	char text[128];
	const char *cause = strerror_r(-code, text, sizeof(text));
	va_list args;
	size_t room;

	if (!err)
		return;
	va_start(args, format);
	set_message(err, code, format, args);
	va_end(args);
	/* A long path must not crowd out the cause. */
	room = sizeof(err->message) - strlen(cause) - sizeof(": ");
	if (strlen(err->message) > room)
		memcpy(err->message + room - strlen("..."), "...", sizeof("..."));
	append(err->message, sizeof(err->message), ": %s", cause);
}

bool error_is_at_limit(const struct cacheblame_error *err)
{
	return err && limit_remedy(err->code, NULL, 0);
}

void error_set_remedy(struct cacheblame_error *err, const char *format, ...)
{
	va_list args;

	if (!err)
		return;
	va_start(args, format);
	vsnprintf(err->remedy, sizeof(err->remedy), format, args);
	va_end(args);
	option_names_apply(err->remedy, sizeof(err->remedy));
}
