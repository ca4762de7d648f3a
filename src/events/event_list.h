/* SPDX-License-Identifier: BSD-2-Clause */
/* An -e list, parsed and resolved for a machine. Nothing here opens an event. */
#pragma once

#include "base/warnings.h"
#include "events/spec.h"

struct event_list {
	struct machine machine;
	struct event_spec specs[EVENT_LIMIT]; /* as typed, with each preset in its place */
	size_t nr_specs;
	/* In a plan: leads the group of the sampler of loads, on the CPUs that demand it. */
	struct event_spec load_helper;
	/* False when one preset gave all the events that need a counter, and may drop some. */
	bool multiplexes;
	struct warnings warnings;
};

/*
 * An event that is misspelled fails the list; one that this machine lacks is kept as unsupported.
 * Free the list with event_list_free().
 */
int event_list_parse_for(const struct machine *machine, const char *text, struct event_list **list,
			 struct cacheblame_error *err);
void event_list_free(struct event_list *list);
DEFINE_CLEANUP(struct event_list *, event_list_free)

/* The present access event that includes all that the present event `miss` counts, or -1. */
int event_list_superset(const struct event_list *list, size_t miss);
