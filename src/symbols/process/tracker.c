// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/process/tracker.h"

#include <inttypes.h>

#include "base/clock.h"
#include "symbols/process/moved_code.h"

/* In one update. Any others wait for their first sample. */
#define EARLY_COMPARISONS 16
/* Between two looks at /proc for code that no notice has told of. */
#define SEARCH_GAP_NS NS_PER_S
/* A look for code that was moved over other code is followed by a pause this much longer. */
#define MOVE_CHECK_PAUSE 1000

static int apply_notice(void *context, const struct notice *notice)
{
	struct tracker *tracker = context;

	if (notice->kind == NOTICE_KERNEL_CODE)
		return kernel_note_code(tracker->kernel, &notice->range);
	return processes_apply(&tracker->processes, notice);
}

static int read_notices(struct tracker *tracker)
{
	int ret = side_band_read(&tracker->band, apply_notice, tracker);
	struct gap gap = tracker->band.gap;

	jit_names_read(&tracker->processes.files->jit_names, JIT_READ_DUE);
	if (ret || !gap.until_ns)
		return ret;
	/* Notices from within the gap may be waiting still, and are no more to be trusted. */
	ret = side_band_read(&tracker->band, apply_notice, tracker);
	gap = tracker->band.gap;
	tracker->band.gap = (struct gap){};
	tracker->gaps.from_ns =
		tracker->gaps.until_ns ? MIN(tracker->gaps.from_ns, gap.from_ns) : gap.from_ns;
	tracker->gaps.until_ns = gap.until_ns;
	return ret ? ret : processes_note_gap(&tracker->processes, gap);
}

/* Before a sample the copying may still be under way, so only a match is final. */
static int check_copy(struct tracker *tracker, struct process *process, uint64_t address,
		      uint64_t time_ns, enum effort effort)
{
	enum likeness likeness =
		process_compare_text(&tracker->processes, process, address, time_ns);
	int ret;

	if (likeness == LIKENESS_UNCHECKED || (effort == EFFORT_QUICK && likeness != LIKENESS_SAME))
		return 0;
	ret = read_notices(tracker);
	process_note_likeness(process, address, time_ns, likeness);
	return ret;
}

int tracker_update(struct tracker *tracker)
{
	struct processes *processes = &tracker->processes;
	int ret = read_notices(tracker);

	for (int i = 0; !ret && i < EARLY_COMPARISONS && processes->new_copies.len; i++) {
		struct new_copy copy = processes->new_copies.at[--processes->new_copies.len];
		struct process *process =
			process_at(processes_get(processes, copy.pid), copy.time_ns);

		if (process)
			ret = check_copy(tracker, process, copy.address, copy.time_ns,
					 EFFORT_QUICK);
	}
	processes->new_copies.len = 0;
	return ret;
}

static int complete_from_proc(struct tracker *tracker, struct process *process)
{
	CLEANUP(proc_reading_free) struct proc_reading reading = {};
	int ret;

	process->followed = true;
	if (!process->incomplete)
		return 0;
	ret = process_read_proc(&tracker->processes, process, &reading);
	if (!ret)
		ret = tracker_update(tracker);
	return ret ? ret : process_complete(&tracker->processes, process, &reading);
}

int tracker_follow(struct tracker *tracker, int pid)
{
	struct process *process;
	int ret = tracker_update(tracker);

	if (ret)
		return ret;
	process = processes_get(&tracker->processes, pid);
	if (!process)
		return -ENOMEM;
	/* If it was not followed so far, neither its root nor its files are open. */
	process->incomplete |= !process->followed;
	return complete_from_proc(tracker, process);
}

/*
 * By its next sample a process may have ended, and /proc can no longer close the gap. Those that
 * have lain idle since the start are left for later, as a machine has thousands.
 */
static int complete_active_processes(struct tracker *tracker)
{
	ARRAY(int) pids = {};
	int ret = tracker_update(tracker);

	dict_for_each(latest, &tracker->processes.newest) {
		const struct process *process = *latest;

		if (ret || !process->followed || process->until_ns != FOREVER ||
		    !(process->sampled || process->since_ns))
			continue;
		ret = array_append(&pids, process->pid);
	}
	for (size_t i = 0; !ret && i < pids.len; i++)
		ret = tracker_follow(tracker, pids.at[i]);
	array_free(&pids);
	return ret;
}

int tracker_watch_cpu(struct tracker *tracker, int cpu, struct cacheblame_error *err)
{
	int ret;

	if (tracker_update(tracker))
		return fail_no_memory(err);
	ret = side_band_watch_cpu(&tracker->band, cpu, tracker->forgotten_ns, err);
	if (ret)
		return ret;
	return complete_active_processes(tracker) ? fail_no_memory(err) : 0;
}

/* No notice tells of mremap(). Reading /proc again adds only what lies at unknown addresses. */
static void search_if_unmapped(struct process *process, uint64_t address, uint64_t time_ns)
{
	if (!address || time_ns < process->search_after_ns || time_ns < process->since_ns ||
	    time_ns < process->unchanged_since_ns ||
	    address_space_find(&process->space, address, time_ns) ||
	    process_is_loading(process, address, time_ns))
		return;
	process->incomplete = true;
	process->search_after_ns = now_ns() + SEARCH_GAP_NS;
}

static int check_for_move(struct tracker *tracker, struct process *process, uint64_t address,
			  uint64_t time_ns)
{
	const struct mapping_span *span;
	uint64_t began_ns;
	bool differs;
	int ret;

	if (time_ns < tracker->check_moves_after_ns || tracker->moved_code_pid ||
	    !process_thread_in_proc(&tracker->processes, process))
		return 0;
	span = address_space_find(&process->space, address, time_ns);
	if (!span || span->until_ns != FOREVER)
		return 0;
	began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	differs = moved_code_is_at(process->tid, span, address);
	tracker->check_moves_after_ns =
		now_ns() + MOVE_CHECK_PAUSE * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns);
	if (!differs)
		return 0;
	/* A notice that is still waiting may explain it. */
	ret = read_notices(tracker);
	span = address_space_find(&process->space, address, time_ns);
	if (span && span->until_ns == FOREVER && process->until_ns == FOREVER)
		tracker->moved_code_pid = process->pid;
	return ret;
}

int tracker_find_process(struct tracker *tracker, int pid, uint64_t leaf_address, uint64_t time_ns,
			 struct process **found)
{
	struct process *latest = processes_get(&tracker->processes, pid);
	int ret;

	if (!latest)
		return -ENOMEM;
	latest->sampled = true;
	search_if_unmapped(latest, leaf_address, time_ns);
	ret = complete_from_proc(tracker, latest);
	*found = process_at(processes_get(&tracker->processes, pid), time_ns);
	if (!ret && *found)
		ret = check_for_move(tracker, *found, leaf_address, time_ns);
	tracker->lost_to_gap |=
		tracker->gaps.from_ns <= time_ns && time_ns < tracker->gaps.until_ns;
	return ret;
}

int tracker_find_code(struct tracker *tracker, struct process *process, uint64_t address,
		      uint64_t time_ns, struct code_address *found)
{
	if (process->space.may_have_copies &&
	    check_copy(tracker, process, address, time_ns, EFFORT_FULL))
		return -ENOMEM;
	return process_find_code(&tracker->processes, process, address, time_ns, found);
}

void tracker_note_unknown_leaf(struct tracker *tracker, const struct process *process)
{
	tracker->lost_to_gap |= tracker->gaps.until_ns != 0;
	tracker->lost_to_refusal |= process && process->refused;
}

int tracker_warnings(const struct tracker *tracker, struct warnings *warnings)
{
	int ret = 0;

	if (tracker->lost_to_gap && tracker->band.overflows)
		ret = warnings_add(
			warnings, "mappings-lost",
			"processes started faster than their mappings could be read (at least %" PRIu64
			" notices lost), so some stacks are [unknown] or have the names of what was mapped before and after",
			MAX(tracker->band.lost, tracker->band.overflows));
	else if (tracker->lost_to_gap)
		ret = warnings_add(
			warnings, "mappings-lost",
			"a CPU came online before its mappings could be followed, so some stacks are [unknown] or have the names of what was mapped before and after");
	if (!ret && tracker->lost_to_refusal)
		ret = warnings_add(
			warnings, "mappings-denied",
			"some stacks are [unknown]: reading the mappings of a process that was already running takes root or CAP_SYS_PTRACE");
	if (!ret && tracker->processes.sampled_unknown_copy)
		ret = warnings_add(
			warnings, "text-copy-unchecked",
			"anonymous code took the place of a file's text, and could not be compared with it in time; in a program's place it has the program's names, and in a library's it counts as JIT code");
	if (!ret && tracker->moved_code_pid)
		ret = warnings_add(
			warnings, "code-moved",
			"process %d moved code to where other code had been, which the kernel does not report; samples there have the names of the earlier code",
			tracker->moved_code_pid);
	if (!ret && !tracker->processes.has_proc)
		ret = warnings_add(
			warnings, "foreign-proc",
			"/proc is not that of this PID namespace, so processes that were already running and JIT code have no names (try: unshare --mount-proc)");
	return ret;
}
