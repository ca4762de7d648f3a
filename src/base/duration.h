/* SPDX-License-Identifier: BSD-2-Clause */
/* Lengths of time, as people write them. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

/* Far from overflow when added to a clock. */
#define DURATION_LIMIT_NS (NS_PER_S * 86400 * 3650)
#define DURATION_TEXT_SIZE 24

/* "2", "0.5", "500ms", "5m": ns, us, ms, s, m, h or d. A bare number counts `bare_unit_ns`. */
int duration_parse(const char *text, uint64_t bare_unit_ns, uint64_t *ns,
		   struct cacheblame_error *err);
/* Three digits and a unit, such as "1.25 ms". Returns `text`. */
const char *duration_format(uint64_t ns, char text[DURATION_TEXT_SIZE]);
/* The same, in a buffer that lasts to the end of the enclosing block. */
#define duration_text(ns) duration_format((ns), (char[DURATION_TEXT_SIZE]){ 0 })
