/* SPDX-License-Identifier: BSD-2-Clause */
/* The steps of event_plan_make(), in their order. Each returns 0, or fails the plan. */
#pragma once

#include "events/event_list.h"
#include "events/explain.h"
#include "events/plan.h"
#include "events/probe.h"

struct planner {
	const struct plan_request *request;
	struct event_list *list; /* takes the warnings */
	struct probe probe;
	struct host host;
	struct explanation why[EVENT_LIMIT]; /* an absent event's reason, with the remedy */
	struct cacheblame_error *err;
	int reservation; /* for the plan to take over */
	int nr_groups;
	bool multiplexed;
};

/* Parses the list, with the farthest cache that works here in the default preset. */
int planner_choose_events(struct planner *planner);
/* Finds the kinds of CPU on which each event opens. */
int planner_find_support(struct planner *planner);
/* Adds the events whose samples have data addresses, and sets their counters aside. */
int planner_add_data_samplers(struct planner *planner);
/* Chooses the events to sample, and their precision. */
int planner_choose_samplers(struct planner *planner);
/* Drops what a preset has no counters for, or finds that the events must be multiplexed. */
int planner_spend_counters(struct planner *planner);
/* Gives every present event a group that can run. */
int planner_form_groups(struct planner *planner);
/* Marks the other sampled events whose samples have data addresses. */
int planner_find_addresses(struct planner *planner);
/* Puts each group's events next to each other. After this, `why` is out of step. */
void planner_gather_groups(struct planner *planner);
/* Shares the gathered groups out over runs, each of which fits the counters. */
int planner_deal_rounds(struct planner *planner, struct event_plan *plan);

#define planner_for_each_present(spec, planner)                                     \
	for (struct event_spec * (spec) = (planner)->list->specs;                   \
	     (spec) < (planner)->list->specs + (planner)->list->nr_specs; (spec)++) \
		if ((spec)->event.presence == EVENT_PRESENT)

#define planner_warn(planner, ...) \
	(warnings_add(&(planner)->list->warnings, __VA_ARGS__) ? fail_no_memory((planner)->err) : 0)

size_t planner_count_present(const struct planner *planner);
void planner_set_absent(struct planner *planner, struct event_spec *spec,
			enum event_presence presence, const struct explanation *why);
/* As probe_together(), with a message for a failure. */
int planner_fits(struct planner *planner, const struct counter_use *uses, size_t nr_uses,
		 bool patient);

/* Whether they run at once and leave one more general counter free. */
bool planner_leaves_a_counter(struct planner *planner, const struct counter_use *uses,
			      size_t nr_uses);

/* Names for a message: "a, b, c and 7 more". A zeroed one is empty. */
struct name_list {
	char text[256];
	size_t count;
	size_t left_out;
	char joined[288];
};

void name_list_add(struct name_list *names, const char *name);
const char *name_list_text(struct name_list *names);
