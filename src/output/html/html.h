/* SPDX-License-Identifier: BSD-2-Clause */
/* A profile as one page that needs no other file. docs/html.md describes it. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* `value`, as for sample_type_find(), chooses the page's event and its first flame graph. */
int html_report(const struct profile *profile, const char *value, FILE *file,
		struct cacheblame_error *err);
