/* SPDX-License-Identifier: BSD-2-Clause */
/* What stands above and below a table: which events, how well they were measured, what was lost. */
#pragma once

#include "collect/rows.h"
#include "output/output.h"

/* Why an event has no figure. */
const char *absence_reason(const struct event_info *event);

/* One line, escaped, and bold where that is allowed. */
PRINTF_LIKE(2) void print_title(const struct output *out, const char *format, ...);
/* The same after an empty line. */
void print_section(const struct output *out, const char *title);
/* Escaped, and wrapped to the terminal; `lead` opens the first line and indents the others. */
PRINTF_LIKE(3)
void print_paragraph(const struct output *out, const char *lead, const char *format, ...);

/* A line for each event: its total, level, state and coverage, or why there is no figure. */
int print_events(const struct output *out, const struct snapshot *snapshot);
int print_events_except(const struct output *out, const struct snapshot *snapshot,
			const bool left_out[EVENT_LIMIT]);
/* A note for each kind of loss, with its count. */
void print_losses(const struct output *out, const struct snapshot *snapshot);
void print_warnings(const struct output *out, const struct warnings *warnings);
