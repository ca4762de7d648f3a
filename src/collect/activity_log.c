// SPDX-License-Identifier: BSD-2-Clause
#include "collect/activity_log.h"

#include "collect/window.h"

static const enum cacheblame_by groupings[] = { CACHEBLAME_BY_CGROUP, CACHEBLAME_BY_PROCESS,
						CACHEBLAME_BY_COMM };

/* The records of one event on one cache. */
struct cache_records {
	const struct activity_record *first;
	const struct activity_record *end;
};

void activity_log_distrust(struct activity_log *log, uint64_t slot)
{
	if (!log->trusted_from)
		log->next_window = slot;
	log->trusted_from = slot + 1;
}

int activity_log_add(struct activity_log *log, struct activity_record record)
{
	if (record.unit == WORK_CPU_TIME)
		record.activity.work = record.activity.on_cpu_ns;
	return owner_intern(&record.owner, &log->strings) ?: array_append(&log->records, record);
}

static int add_to_window(struct window *window, const struct activity_record *record, int slot,
			 enum cacheblame_by by)
{
	struct owner owner = owner_reduce(&record->owner, by), key = owner;
	struct user_slots *user;

	if (!(record->activity.on_cpu_ns > 0)) {
		window->spoilt[slot] = true;
		return 0;
	}
	/* A process stays itself when it takes a new name. */
	if (by == CACHEBLAME_BY_PROCESS)
		key.comm = NULL;
	user = dict_get(&window->users, &key);
	if (!user)
		return -ENOMEM;
	user->owner = owner;
	user->is_outside |= !record->in_target;
	activity_add(&user->all[slot], &record->activity);
	if (record->in_target)
		activity_add(&user->in_target[slot], &record->activity);
	return 0;
}

static int compare_cache(const struct activity_log *log, struct cache_records cache,
			 uint64_t open_slot, enum cacheblame_by by, struct contrasts *into)
{
	struct contrast_key key = { .event = cache.first->event,
				    .by = by,
				    .unit = cache.first->unit };
	int64_t origin = (int64_t)log->next_window - WINDOW_SLOTS;
	struct window window = {};
	int ret = 0;

	for (int slot = 0; slot < SPAN_SLOTS; slot++)
		window.spoilt[slot] = origin + slot < (int64_t)log->trusted_from ||
				      origin + slot >= (int64_t)open_slot;
	for (const struct activity_record *record = cache.first; !ret && record < cache.end;
	     record++) {
		int64_t slot = (int64_t)record->slot - origin;

		if (slot >= 0 && slot < SPAN_SLOTS)
			ret = add_to_window(&window, record, (int)slot, by);
	}
	ret = ret ?: window_compare(&window, key, into);
	dict_free(&window.users);
	return ret;
}

static int compare_caches(const struct activity_record *a, const struct activity_record *b)
{
	return COMPARE(a->event, b->event) ?: COMPARE(a->cache, b->cache);
}

static int by_cache_and_slot(const void *first, const void *second)
{
	const struct activity_record *a = first, *b = second;

	return compare_caches(a, b) ?: COMPARE(a->slot, b->slot);
}

/* All caches' sums make one window, since a coincidence in time would show on each of them. */
static int compare_window(const struct activity_log *log, uint64_t open_slot, struct snapshot *into)
{
	CLEANUP(dict_free) struct contrasts sums = {};
	size_t nr_groupings = log->cgroups_only ? 1 : ARRAY_SIZE(groupings);

	for (size_t first = 0, end = 0; first < log->records.len; first = end) {
		const struct activity_record *records = log->records.at;

		while (end < log->records.len && !compare_caches(&records[first], &records[end]))
			end++;
		for (size_t i = 0; i < nr_groupings; i++) {
			if (compare_cache(log,
					  (struct cache_records){ records + first, records + end },
					  open_slot, groupings[i], &sums))
				return -ENOMEM;
		}
	}
	dict_for_each_entry(key, window, &sums) {
		struct contrast *contrast = snapshot_contrast(into, *key);

		if (!contrast)
			return -ENOMEM;
		contrast_add_window(contrast, window);
	}
	return 0;
}

/* Keeps what the next window looks back on, with a fresh pool of just those names. */
static int forget_old_records(struct activity_log *log)
{
	CLEANUP(activity_log_free) struct activity_log old = *log;

	memset(&log->records, 0, sizeof(log->records));
	log->strings = (struct string_set){};
	array_for_each(record, &old.records) {
		if (record->slot + WINDOW_SLOTS >= log->next_window &&
		    activity_log_add(log, *record))
			return -ENOMEM;
	}
	return 0;
}

int activity_log_compare(struct activity_log *log, uint64_t slot, bool last, struct snapshot *into)
{
	uint64_t end = last ? slot + WINDOW_SLOTS : slot;

	if (log->next_window + WINDOW_SLOTS > end)
		return 0;
	array_sort(&log->records, by_cache_and_slot);
	for (; log->next_window + WINDOW_SLOTS <= end; log->next_window += WINDOW_SLOTS) {
		if (compare_window(log, slot, into))
			return -ENOMEM;
	}
	return snapshot_bound_pairs(into) ?: forget_old_records(log);
}

void activity_log_free(struct activity_log *log)
{
	array_free(&log->records);
	dict_free(&log->strings);
}
