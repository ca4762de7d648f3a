/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Which events can name the instruction that caused them, by the vendors' tables. That an event
 * opens with precise_ip says nothing: Intel takes it on any event, and Arm ignores it.
 */
#pragma once

#include "events/spec.h"

#define IBS_PMU "ibs_op"
#define MOST_PRECISE 3
/* Below this, Intel's record has the address of the next instruction. */
#define EXACT_LEVEL 2

/* Whether a sampler with this precise_ip is exact on one kind of CPU. */
bool precision_is_exact(const struct machine *machine, const struct event_spec *spec, int kind,
			int level);
/* The best that samples of the event can be on every kind of CPU that has it. */
enum precision precision_at_best(const struct machine *machine, const struct event_spec *spec);
/* Whether the vendor defines the event for precise sampling alone, so that it may not count. */
bool precision_is_required(const struct machine *machine, const struct event_spec *spec);
/* In a plan: whether the vendor says that its samples have the data address. */
bool precision_gives_addresses(const struct machine *machine, const struct event_spec *spec);
/*
 * The name of a data miss event that this machine samples exactly, or "". LOADS_EVENT comes only
 * with data addresses.
 */
const char *precision_exact_event(const char *root);
