/* SPDX-License-Identifier: BSD-2-Clause */
/* Points in time, as people write them. Each is in nanoseconds since the epoch. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

#define MOMENT_TEXT_SIZE 64

/* From `since_ns` up to `until_ns`. An end that is open is 0. */
struct time_range {
	uint64_t since_ns;
	uint64_t until_ns;
};

/*
 * Each text is NULL or one of "03:00", "yesterday 03:00", "2026-03-01 03:00:30", RFC 3339, "2h
 * ago", "now" and "@SECONDS". Without a zone, it is local time. A time of day alone is the last
 * such before `now` or the range's end, or as the end, the first after the start.
 */
int time_range_parse(const char *since, const char *until, uint64_t now, struct time_range *range,
		     struct cacheblame_error *err);

/* In local time, such as "2026-03-01 03:00:30 +01:00", which parses again. Returns `text`. */
const char *moment_format(uint64_t ns, char text[MOMENT_TEXT_SIZE]);
/* "2026-03-01 03:00:00 to 03:15:00 +01:00". Returns `text`. */
const char *time_range_format(struct time_range range, char text[2 * MOMENT_TEXT_SIZE]);

/* The same, in a buffer that lasts to the end of the enclosing block. */
#define moment_text(ns) moment_format((ns), (char[MOMENT_TEXT_SIZE]){ 0 })
#define time_range_text(since, until)                              \
	time_range_format((struct time_range){ (since), (until) }, \
			  (char[2 * MOMENT_TEXT_SIZE]){ 0 })
