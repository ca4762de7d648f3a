/* SPDX-License-Identifier: BSD-2-Clause */
/* A view of a profile, as text or as JSON. The caller frees each. */
#pragma once

#include "output/report/report.h"
#include "tests/unit/output/json_path.h"

static inline char *written(const struct profile *profile, struct report_request request,
			    struct output out)
{
	struct cacheblame_error err;
	char *text;
	size_t size;

	out.file = open_memstream(&text, &size);
	if (report_write(profile, &request, &out, NULL, &err))
		fail_msg("%s", err.message);
	fclose(out.file);
	return text;
}

static inline char *table_of(const struct profile *profile, enum view view)
{
	return written(profile, (struct report_request){ .view = view }, (struct output){});
}

static inline json_t *json_of(const struct profile *profile, enum view view, enum cacheblame_by by)
{
	CLEANUP(freep)
	char *text = written(profile, (struct report_request){ view, .by = by },
			     (struct output){ .format = FORMAT_JSON });
	json_t *report = json_loads(text, JSON_REJECT_DUPLICATES, NULL);

	assert_non_null(report);
	return report;
}
