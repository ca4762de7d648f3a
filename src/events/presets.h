/* SPDX-License-Identifier: BSD-2-Clause */
/* Presets: lists of events that answer one question, chosen for the CPU at hand. */
#pragma once

#include "events/machine.h"
#include "events/table.h"

struct preset {
	const char *name;
	const char *meaning;
	/* Events, and other presets, for any CPU; NULL where the choice depends on the CPU. */
	const char *events;
	bool multiplexes; /* keeps every event, where others drop what they have no counter for */
};

extern const struct preset presets[];
extern const size_t nr_presets;

struct preset_events {
	const struct event_def *defs[EVENT_LIMIT]; /* the most wanted first */
	size_t nr_defs;
	const char *caveat; /* how they fall short of the preset's meaning, or NULL */
};

const struct preset *preset_find(const char *name);
void preset_choose(const struct preset *preset, const struct machine *machine,
		   struct preset_events *events);
