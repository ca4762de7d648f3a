/* SPDX-License-Identifier: BSD-2-Clause */
/* The slots of the last second or so, kept until their windows can be turned into contrasts. */
#pragma once

#include "base/array.h"
#include "collect/snapshot.h"

/* One process on one cache in one slot. Without CPU time, it marks that slot of the cache spoilt.
 */
struct activity_record {
	struct owner owner;
	struct activity activity;
	uint64_t slot;
	uint32_t event;
	uint32_t cache;
	enum work_unit unit;
	bool in_target;
};

/* A zeroed one is empty. */
struct activity_log {
	uint64_t next_window;  /* its first slot */
	uint64_t trusted_from; /* earlier slots are incomplete */
	bool cgroups_only;
	ARRAY(struct activity_record) records;
	struct string_set strings;
};

/* Measuring began, or records were lost, in `slot`. */
void activity_log_distrust(struct activity_log *log, uint64_t slot);
int activity_log_add(struct activity_log *log, struct activity_record record);
/* Adds the contrasts of each window that ended before `slot`; if `last`, of the open one too. */
int activity_log_compare(struct activity_log *log, uint64_t slot, bool last, struct snapshot *into);
void activity_log_free(struct activity_log *log);
