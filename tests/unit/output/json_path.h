/* SPDX-License-Identifier: BSD-2-Clause */
/* An assertion on one value deep inside JSON. */
#pragma once

#include "tests/unit/unit.h"

#include <jansson.h>

#include "base/util.h"

/* `path` is as "rows.0.counts.cache-misses", and `expected` is JSON. */
static inline void assert_json(json_t *value, const char *path, const char *expected)
{
	CLEANUP(freep) char *steps = strdup(path);
	CLEANUP(freep) char *text = NULL;

	for (char *rest = steps, *step; (step = strsep(&rest, "."));)
		value = json_is_array(value) ? json_array_get(value, atoi(step))
					     : json_object_get(value, step);
	if (!value)
		fail_msg("there is no %s", path);
	text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(6));
	assert_string_equal(text, expected);
}
