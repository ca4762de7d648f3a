// SPDX-License-Identifier: BSD-2-Clause
#include "pprof/metadata_schema.h"

#define FIELD(record, member, kind)                                                       \
	{                                                                                 \
		.key = #member, .type = (kind), .offset = offsetof(struct record, member) \
	}

#define TEXT(record, member)                                                                   \
	{                                                                                      \
		.key = #member, .type = FIELD_TEXT, .offset = offsetof(struct record, member), \
		.size = sizeof(((struct record *)NULL)->member)                                \
	}

#define ENUM(record, member, list)                                                             \
	{                                                                                      \
		.key = #member, .type = FIELD_ENUM, .offset = offsetof(struct record, member), \
		.size = ARRAY_SIZE(list), .names = (list)                                      \
	}

/* A member's name is its key in every stored profile. Renaming one needs a new kind of entry. */

const struct metadata_field recording_fields[] = {
	ENUM(recording, mode, recording_mode_names),
	ENUM(recording, unwind, recording_unwind_names),
	FIELD(recording, frequency, FIELD_U64),
	TEXT(recording, target),
	TEXT(recording, host),
	TEXT(recording, kernel),
	TEXT(recording, cpu_model),
	TEXT(recording, exact_event),
	FIELD(recording, whole_run, FIELD_BOOL),
	{},
};

const struct metadata_field snapshot_fields[] = {
	FIELD(snapshot, began_ns, FIELD_U64),	      FIELD(snapshot, wall_ns, FIELD_U64),
	FIELD(snapshot, duration_ns, FIELD_U64),      FIELD(snapshot, slot_ns, FIELD_U64),
	FIELD(snapshot, nr_cpus, FIELD_U32),	      FIELD(snapshot, whole_machine, FIELD_BOOL),
	FIELD(snapshot, has_runqueue, FIELD_BOOL),    FIELD(snapshot, has_waits, FIELD_BOOL),
	FIELD(snapshot, has_delays, FIELD_BOOL),      FIELD(snapshot, cost_counting_ns, FIELD_U64),
	FIELD(snapshot, cost_sampling_ns, FIELD_U64), FIELD(snapshot, cost_loader_ns, FIELD_U64),
	FIELD(snapshot, cost_is_assumed, FIELD_BOOL), {},
};

const struct metadata_field topology_fields[] = {
	TEXT(topology, online_cpus),
	FIELD(topology, has_resctrl, FIELD_BOOL),
	TEXT(topology, pod_logs),
	{},
};

const struct metadata_field event_fields[] = {
	TEXT(event_info, name),
	TEXT(event_info, encoding),
	TEXT(event_info, meaning),
	TEXT(event_info, reason),
	ENUM(event_info, source, event_source_names),
	ENUM(event_info, level, cache_level_names),
	ENUM(event_info, role, event_role_names),
	ENUM(event_info, presence, event_presence_names),
	ENUM(event_info, precision, precision_names),
	ENUM(event_info, addresses, addresses_names),
	ENUM(event_info, contention, contention_names),
	FIELD(event_info, subset_of, FIELD_INDEX),
	FIELD(event_info, sampled, FIELD_BOOL),
	FIELD(event_info, nanoseconds, FIELD_BOOL),
	{},
};

const struct metadata_field sampling_fields[] = {
	FIELD(sampling, samples, FIELD_U64),
	FIELD(sampling, weight, FIELD_U64),
	FIELD(sampling, lost, FIELD_U64),
	FIELD(sampling, period, FIELD_U64),
	FIELD(sampling, has_reload, FIELD_BOOL),
	FIELD(sampling, has_blame, FIELD_BOOL),
	{},
};

const struct metadata_field warning_fields[] = {
	TEXT(warning, code),
	TEXT(warning, message),
	{},
};

const struct metadata_field owner_fields[] = {
	ENUM(owner, kind, owner_kind_names), FIELD(owner, pid, FIELD_INDEX),
	FIELD(owner, tid, FIELD_INDEX),	     FIELD(owner, cpu, FIELD_INDEX),
	FIELD(owner, start_ns, FIELD_U64),   FIELD(owner, thread_start_ns, FIELD_U64),
	FIELD(owner, comm, FIELD_NAME),	     FIELD(owner, thread_comm, FIELD_NAME),
	FIELD(owner, cgroup, FIELD_NAME),    {},
};
