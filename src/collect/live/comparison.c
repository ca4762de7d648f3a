// SPDX-License-Identifier: BSD-2-Clause
/* From the programs' slots of activity to the contrasts of `pending`. */
#include "collect/live/state.h"

/* Switches between outsiders that each CPU reads in a second, at most. */
#define OUTSIDER_READS_PER_S 50000

static enum work_unit work_of(const struct event_plan *plan, size_t misses, size_t *work)
{
	int accesses = plan->events[misses].subset_of;

	for (*work = 0; *work < plan->nr_events; ++*work) {
		const struct event_info *event = &plan->events[*work];

		if (event->role == ROLE_INSTRUCTIONS && event->presence == EVENT_PRESENT)
			return WORK_INSTRUCTIONS;
	}
	*work = accesses;
	return accesses >= 0 && plan->events[accesses].presence == EVENT_PRESENT ? WORK_ACCESSES
										 : WORK_CPU_TIME;
}

void comparison_plan(struct collector *collector)
{
	struct config *config = &collector->programs.config;
	struct timespec tick = {};

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	config->outsider_reads_per_tick = OUTSIDER_READS_PER_S * tick.tv_nsec / NS_PER_S;
	collector->activity.cgroups_only = config->cgroups_only;
	for (size_t i = 0; i < collector->samplers.len; i++) {
		size_t work;

		collector->work_units[i] =
			work_of(collector->counters->plan, collector->samplers.at[i].event, &work);
		config->work_counters[i] =
			collector->work_units[i] == WORK_CPU_TIME
				? NO_COUNTER
				: counter_fds_index_of(collector->counters, work);
	}
}

/* A key holds only the low bits. */
static uint64_t whole_slot(const struct collector *collector, uint32_t slot)
{
	uint64_t recent = collector->epoch_began_ns / ACTIVITY_SLOT_NS;

	return recent + (int32_t)(slot - (uint32_t)recent);
}

int comparison_add(struct collector *collector, const struct agg_key *key,
		   const struct agg_value *value)
{
	struct activity_record record = {
		.activity = { (double)value->weight, (double)value->count, (double)value->samples },
		.slot = whole_slot(collector, key->slot),
		.event = collector->samplers.at[key->sampler].event,
		.cache = key->cache,
		.unit = collector->work_units[key->sampler],
		.in_target = key->in_target,
	};
	int nr_slots = key->kind == AGG_SPOILT_SLOTS ? key->age : 1;
	char comm[COMM_SIZE] = "";
	int ret = names_owner(&collector->names, &key->process, &record.owner);

	if (!ret && record.owner.start_ns) {
		record.owner.comm = memcpy(comm, value->comm, COMM_SIZE - 1);
		ret = names_learn(&collector->names, &record.owner, comm, 0);
	}
	for (int i = 0; !ret && i < nr_slots; i++, record.slot++)
		ret = activity_log_add(&collector->activity, record);
	return ret;
}

int comparison_end_epoch(struct collector *collector)
{
	const struct programs *programs = &collector->programs;
	uint64_t slot = collector->epoch_began_ns / ACTIVITY_SLOT_NS, unplaced = 0;

	if (!programs->config.blame_samplers)
		return 0;
	for (int cpu = 0; cpu < collector->counters->nr_cpus; cpu++)
		unplaced += programs->cpus[cpu].unplaced_activity;
	/* A neighbour whose slots were lost would pass for quiet. */
	if (unplaced != collector->unplaced_activity)
		activity_log_distrust(&collector->activity, now_ns() / ACTIVITY_SLOT_NS);
	collector->pending->lost[LOSS_RELOAD] += unplaced - collector->unplaced_activity;
	collector->unplaced_activity = unplaced;
	return activity_log_compare(&collector->activity, slot,
				    programs->control->phase == PHASE_STOPPED, collector->pending);
}
