// SPDX-License-Identifier: BSD-2-Clause
/* What a call that mapped memory was for, by its flags and its callers. */
#include <sys/mman.h>

#include "session/recorder.h"

/* The address range that glibc's malloc sets aside for a thread, or twice that to align it. */
#define ARENA_SIZE (64 * MIB)

/* An arena holds the blocks of every caller, so the stack of the first would mislead. */
static bool is_arena(const struct mapping_notice *notice, const struct trace *trace)
{
	const struct code_address *user = trace ? &trace->frames[trace->nr_kernel] : NULL;

	return notice->protection == PROT_NONE && notice->flags & MAP_NORESERVE &&
	       (notice->size == ARENA_SIZE || notice->size == 2 * ARENA_SIZE) &&
	       (!trace || trace->end != STACK_COMPLETE || trace->nr_user < 2 ||
		user[0].file == user[1].file);
}

static enum data_class class_of(const struct mapping_notice *notice, const struct trace *trace)
{
	if (notice->call == CALL_BRK)
		return DATA_HEAP;
	if (notice->call == CALL_MREMAP || !(notice->flags & MAP_ANONYMOUS) ||
	    notice->flags & MAP_SHARED)
		return DATA_UNKNOWN;
	if (notice->flags & MAP_STACK)
		return DATA_STACK;
	return is_arena(notice, trace) ? DATA_HEAP : DATA_ANONYMOUS;
}

struct allocation_call allocation_of(const struct mapping_notice *notice, const struct trace *trace,
				     const struct kept_trace *maker)
{
	struct allocation_call call = {
		.pid = notice->pid,
		.time_ns = notice->time_ns,
		.start = notice->start,
		.size = notice->size,
		.moved_from = notice->old_start,
		.class = class_of(notice, trace),
		.is_break = notice->call == CALL_BRK,
		.is_fixed = notice->flags & MAP_FIXED,
		.maker = maker,
	};

	if (call.class == DATA_HEAP && !call.is_break) {
		call.start = roundup(call.start, ARENA_SIZE);
		call.size = MIN(ARENA_SIZE, sub_or_zero(notice->start + notice->size, call.start));
	}
	return call;
}
