/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include <stdarg.h>

#include "base/util.h"

/* As snprintf(), after what `text` already holds. What does not fit is cut off. */
PRINTF_LIKE(3) static inline void append(char *text, size_t size, const char *format, ...)
{
	size_t used = strlen(text);
	va_list args;

	va_start(args, format);
	vsnprintf(text + used, size - used, format, args);
	va_end(args);
}
