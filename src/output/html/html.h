/* SPDX-License-Identifier: BSD-2-Clause */
/* A profile as one page that needs no other file. docs/html.md describes it. */
#pragma once

#include "output/report/report.h"

/* The request's `value` chooses the page's event and its first flame graph. */
int html_report(const struct profile *profile, const struct report_request *request, FILE *file,
		struct cacheblame_error *err);
