// SPDX-License-Identifier: BSD-2-Clause
/* Catching up with tasks that changed cgroup or name where no program could see to them. */
#include "collect/live/state.h"

/* A review visits every task, so in the long run reviews get one part in this many of the time, */
#define REST_FACTOR 200
/* of which so much can be saved up. */
#define SAVED_REST_NS (20 * NS_PER_S)

/* A passing shortage is no reason to end a session. */
static int wait_for_descriptor(struct collector *collector, struct cacheblame_error *err)
{
	collector->programs.control->tasks_moved = true;
	if (warnings_add(
		    &collector->pending->warnings, "moves-late",
		    "processes that changed cgroup or name could not be followed until a file descriptor was free, so some of their threads' waits are missing or under their former cgroup"))
		return fail_no_memory(err);
	return 0;
}

int moves_review(struct collector *collector, struct cacheblame_error *err)
{
	struct programs *programs = &collector->programs;
	bool is_late = collector->review_put_off;
	uint64_t began_ns = now_ns(), rested_ns;
	int ret;

	if (!programs->control->tasks_moved)
		return 0;
	programs->control->tasks_moved = false;
	collector->review_put_off = false;
	/* A process gets its new name only after the programs have heard of it. */
	__atomic_fetch_add(&programs->control->target_version, 1, __ATOMIC_RELAXED);
	ret = cpus_flush(collector, FLUSH_SPLIT, err)
		      ?: programs_iterate_tasks(programs, ITER_REVIEW, err);
	rested_ns = MAX(collector->next_review_ns, sub_or_zero(began_ns, SAVED_REST_NS));
	collector->next_review_ns =
		MIN(rested_ns + (now_ns() - began_ns) * REST_FACTOR, began_ns + EPOCH_NS);

	if (ret == -EMFILE || ret == -ENFILE)
		return wait_for_descriptor(collector, err);
	if (!ret && is_late &&
	    warnings_add(
		    &collector->pending->warnings, "moves-late",
		    "processes changed cgroup or name faster than their threads could be followed, so up to a second of each such thread's waits is missing or under its former cgroup"))
		return fail_no_memory(err);
	return ret;
}

int moves_review_if_due(struct collector *collector, struct cacheblame_error *err)
{
	if (now_ns() >= collector->next_review_ns)
		return moves_review(collector, err);
	collector->review_put_off = collector->programs.control->tasks_moved;
	return 0;
}
