// SPDX-License-Identifier: BSD-2-Clause
#include "output/interrupts.h"

bool interrupts_get_column(const struct interrupts *interrupts, size_t event, bool table)
{
	return interrupts->profile->snapshot->events[event].sampled &&
	       (!table || interrupts->whole[event].inside.samples);
}

struct cell cell_interrupt_share(const struct interrupts *interrupts, const struct owner *owner,
				 size_t event)
{
	struct interrupt_share share = interrupt_share_of(interrupts, owner, event);

	return cell_in_state(cell_share(share.share, 1), share.state);
}

struct cell cell_interrupt_state(const struct interrupts *interrupts, const struct owner *owner,
				 size_t event)
{
	return cell_text(figure_state_names[interrupt_share_of(interrupts, owner, event).state]);
}

void json_put_interrupts(json_t **object, const struct interrupts *interrupts,
			 const struct owner *owner)
{
	const struct snapshot *snapshot = interrupts->profile->snapshot;
	json_t *shares = json_object(), *samples = json_object(), *states = json_object();

	for (size_t i = 0; i < snapshot->nr_events; i++) {
		struct interrupt_share share = interrupt_share_of(interrupts, owner, i);
		const struct event_info *event = &snapshot->events[i];
		bool known = share.state != FIGURE_UNKNOWN;

		if (!event->sampled)
			continue;
		json_put_event(&shares, event, known ? json_real(share.share) : json_null());
		json_put_event(&samples, event,
			       known ? count_to_json(share.sum.inside.samples) : json_null());
		json_put_event(&states, event, json_string(figure_state_names[share.state]));
	}
	json_put(object, "interrupt_share", shares);
	json_put(object, "interrupt_samples", samples);
	json_put(object, "interrupt_states", states);
}
