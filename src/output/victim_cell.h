/* SPDX-License-Identifier: BSD-2-Clause */
/* A victim's figures, as every table shows them. */
#pragma once

#include "analysis/victims.h"
#include "output/cell.h"

/* The reload after one kind of wait is asked for by its enum wait_cause. */
enum {
	VICTIM_RELOAD = WAIT_CAUSES,
	VICTIM_STEADY,
	VICTIM_STATE,
	VICTIM_SAMPLES
};

static inline struct cell cell_victim(const struct event_info *event, const struct victim *victim,
				      size_t part)
{
	if (part == VICTIM_STATE)
		return cell_state_name(victim->reload.state);
	if (part == VICTIM_SAMPLES)
		return cell_count(victim->samples);
	if (part == VICTIM_STEADY)
		return cell_figure(event, victim->steady);
	return cell_figure(event, part == VICTIM_RELOAD ? victim->reload : victim->after[part]);
}
