// SPDX-License-Identifier: BSD-2-Clause
#include "session/memory_budget.h"

#include <malloc.h>

#include "base/clock.h"
#include "session/recorder_shed.h"

#define REVIEW_GAP_NS NS_PER_S
#define REVIEW_GROWTH (MIB / 2)
/* For the kernel's symbols, and for what may come between two reviews. */
#define RESERVE (12 * MIB)
/* Shedding less than this would free nothing worth its loss. */
#define LEAST_NEED (2 * MIB)
/* Of the room. The rest is for new detail, so that shedding is rare. */
#define KEPT_SHARE 0.6
/* The heaviest are what a profile is read for, and they take less than RESERVE. */
#define SPARED_PROCESSES 128
#define SPARED_STACKS 512
/* An address becomes a location, with its names and its messages in the file. */
#define BYTES_PER_ADDRESS 1024

/* The memory that naming, encoding and summarising would add, with a margin of about a half. */
struct need {
	uint64_t of_owners;
	uint64_t of_stacks;
};

static struct need need_of(const struct memory_budget *budget)
{
	const struct recorder *recorder = budget->recorder;
	const struct traces *traces = &recorder->traces;
	uint64_t sums = dict_bytes(&recorder->samples) + dict_bytes(&recorder->waits) +
			dict_bytes(&traces->kept) + dict_bytes(&recorder->keys) +
			data_recorder_bytes(&recorder->data);

	return (struct need){
		.of_owners = 4 * collector_kept_bytes(budget->collector),
		.of_stacks = 2 * sums + sizeof(uint32_t) * traces->nr_frames +
			     BYTES_PER_ADDRESS * dict_len(&traces->numbers),
	};
}

static uint64_t total_need(const struct memory_budget *budget)
{
	struct need need = need_of(budget);

	return need.of_owners + need.of_stacks;
}

static struct memory_room read_room(struct memory_budget *budget)
{
	uint64_t used;
	struct memory_room room = memory_room_read(&budget->limits, &used);

	/* What is kept is less than half of what it needs. */
	if (!budget->whole_process)
		used = total_need(budget) / 2 +
		       symbolizer_table_bytes(budget->recorder->symbolizer);
	memory_room_narrow(&room, "`max_memory`", budget->max_memory, used);
	room.bytes = sub_or_zero(room.bytes, RESERVE);
	return room;
}

static long fold_owners(struct memory_budget *budget, bool only_ended, const char *limit,
			struct cacheblame_error *err)
{
	CLEANUP(warnings_free) struct warnings warnings = {};
	int ret =
		only_ended
			? warnings_add(
				  &warnings, "processes-folded",
				  "the recording neared a limit (%s), so light processes that had ended share a row by name; the totals are whole, but such a row has no pid, threads, data addresses or evidence by process (try: a higher limit, or a shorter recording)",
				  limit)
			: warnings_add(
				  &warnings, "processes-overflow",
				  "the recording neared a limit (%s), so the row of any process may be too low; the totals are whole, but light processes went to a row for their name, or to the overflow row (try: a higher limit, or a narrower target)",
				  limit);

	return ret
		       ?: recorder_fold_owners(budget->recorder, budget->collector, only_ended,
					       SPARED_PROCESSES, &warnings, err);
}

/* The warning comes first, since a failure may leave some of them cut. */
static long cut_stacks(struct memory_budget *budget, const char *limit)
{
	const struct recorder *recorder = budget->recorder;

	if (recorder_nr_cuttable(recorder) <= SPARED_STACKS)
		return 0;
	return warnings_add(
		       &budget->warnings, "stacks-shed",
		       "the recording neared a limit (%s), so light stacks were cut and their callers' weight is too low; the totals are whole, but threads, rare functions and data objects may be low too (try: a higher limit, or a longer `period`)",
		       limit)
		       ?: recorder_cut_stacks(budget->recorder, SPARED_STACKS);
}

/* The pids of short processes are worth the least, and then rare stacks. */
static long shed_some(struct memory_budget *budget, const char *limit, struct cacheblame_error *err)
{
	struct need need = need_of(budget);
	long count = fold_owners(budget, true, limit, err);

	if (!count && need.of_stacks > need.of_owners)
		count = cut_stacks(budget, limit);
	count = count ?: fold_owners(budget, false, limit, err);
	return count ?: cut_stacks(budget, limit);
}

/* A step that lacks memory leaves the sums whole, so the recording goes on. */
static int shed(struct memory_budget *budget, uint64_t target, const char *limit,
		struct cacheblame_error *err)
{
	/* A stack or a process takes two steps to vanish, and may grow by the first. */
	const int patience = 3;
	uint64_t least = UINT64_MAX;
	long count = 1;

	for (int stalls = 0; count > 0 && stalls < patience;) {
		uint64_t need;

		recorder_sweep(budget->recorder, budget->collector);
		need = total_need(budget);
		if (need <= target)
			break;
		stalls = need < least - least / 32 ? 0 : stalls + 1;
		least = MIN(least, need);
		count = shed_some(budget, limit, err);
	}
	malloc_trim(0);
	return count < 0 && err->code ? (int)count : 0;
}

int memory_budget_review(struct memory_budget *budget, bool now, struct cacheblame_error *err)
{
	struct cacheblame_error cause = {};
	uint64_t need = total_need(budget);
	struct memory_room room;
	int ret = 0;

	if (!now && need < budget->reviewed_need + REVIEW_GROWTH &&
	    now_ns() - budget->reviewed_ns < REVIEW_GAP_NS)
		return 0;
	room = read_room(budget);
	if (need > MAX(room.bytes, LEAST_NEED)) {
		ret = shed(budget, (uint64_t)(KEPT_SHARE * (double)MAX(room.bytes, LEAST_NEED)),
			   room.limit, &cause);
		need = total_need(budget);
	}
	symbolizer_limit_tables(budget->recorder->symbolizer,
				sub_or_zero(room.bytes, need) + RESERVE / 4);
	budget->reviewed_need = need;
	budget->reviewed_ns = now_ns();
	if (ret && err)
		*err = cause;
	return ret;
}

bool memory_budget_halve(struct memory_budget *budget, int failure)
{
	struct memory_room room = read_room(budget);
	struct cacheblame_error cause = {};
	uint64_t before = total_need(budget);

	if ((failure != -ENOMEM && failure != -EFBIG) || before < LEAST_NEED / 8)
		return false;
	return !shed(budget, before / 2, failure == -EFBIG ? "the size of a file" : room.limit,
		     &cause) &&
	       total_need(budget) < before - before / 8;
}

void memory_budget_free(struct memory_budget *budget)
{
	memory_limits_free(&budget->limits);
	warnings_free(&budget->warnings);
}
