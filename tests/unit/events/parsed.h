/* SPDX-License-Identifier: BSD-2-Clause */
/* Lists of events in a form that a test can compare with a string. Each result lasts to the next.
 */
#pragma once

#include "events/event_list.h"

/* These fail the test if the list does not parse. */
const struct event_list *parsed(const char *root, const char *text);
/* "name=encoding@level" of each event, with spaces between; "name=-" for an unsupported one. */
const char *summary(const char *root, const char *text);
/* Whether the first event has a miss ratio. */
bool has_ratio(const char *root, const char *text);

/* Fails the test unless the list is refused as bad usage. */
const struct cacheblame_error *refusal(const char *root, const char *text);
