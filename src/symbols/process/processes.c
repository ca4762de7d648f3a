// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/process/processes.h"

#include <signal.h>

#include "base/clock.h"
#include "symbols/process/process_code.h"
#include "symbols/process/text_copy.h"

static void free_with_earlier(struct process *process)
{
	while (process) {
		struct process *earlier = process->earlier;

		address_space_free(&process->space);
		data_space_free(&process->data);
		array_free(&process->forks);
		code_file_release(process->jit);
		root_leave(process->root);
		free(process);
		process = earlier;
	}
}

void processes_free(struct processes *processes)
{
	dict_for_each(latest, &processes->newest)
		free_with_earlier(*latest);
	dict_free(&processes->newest);
	array_free(&processes->new_copies);
}

static struct process *find_latest(const struct processes *processes, int pid)
{
	struct process **latest = dict_find(&processes->newest, &pid);

	return latest ? *latest : NULL;
}

static void end_process(struct process *process, uint64_t time_ns)
{
	process->until_ns = MIN(process->until_ns, time_ns);
	if (process->jit)
		jit_program_end(process->jit->jit, time_ns);
}

/* Ends whatever had this pid. */
static struct process *start_process(struct processes *processes, int pid, uint64_t time_ns)
{
	CLEANUP(freep) struct process *process = malloc(sizeof(*process));
	struct process **latest = process ? dict_get(&processes->newest, &pid) : NULL;

	if (!latest)
		return NULL;
	*process = (struct process){
		.pid = pid,
		.tid = pid,
		.since_ns = time_ns,
		.until_ns = FOREVER,
		.followed = processes->follow_all,
		.unchanged_since_ns = processes->unchanged_since_ns,
		.earlier = *latest,
	};
	if (*latest)
		end_process(*latest, time_ns);
	*latest = take(process);
	return *latest;
}

struct process *processes_get(struct processes *processes, int pid)
{
	struct process *process = find_latest(processes, pid);

	if (process)
		return process;
	process = start_process(processes, pid, 0);
	if (process)
		process->incomplete = true;
	return process;
}

struct process *process_at(struct process *latest, uint64_t time_ns)
{
	while (latest && latest->since_ns > time_ns)
		latest = latest->earlier;
	return latest && time_ns < latest->until_ns ? latest : NULL;
}

bool process_is_loading(const struct process *process, uint64_t leaf_address, uint64_t time_ns)
{
	if (!process->execed || process->unchanged_since_ns > process->since_ns)
		return false;
	if (time_ns <= process->loaded_ns)
		return true;
	return process->earlier && !address_space_find(&process->space, leaf_address, time_ns) &&
	       address_space_find(&process->earlier->space, leaf_address, process->since_ns);
}

/* An exec maps the program before any other file. */
static void mark_if_program(struct process *process, struct backing *backing)
{
	if (backing->kind != BACKING_FILE)
		return;
	if (process->execed && !process->program_inode)
		process->program_inode = backing->id.inode;
	backing->is_program = backing->id.inode == process->program_inode;
}

static int map_data(const struct processes *processes, struct process *process,
		    const struct notice *notice)
{
	const struct mapped_range range =
		proc_identify_segment(processes->has_proc ? notice->tid : 0, notice->range);

	return data_space_map(&process->data, &range, notice->time_ns);
}

static int apply_map(struct processes *processes, const struct notice *notice)
{
	struct process *process = processes_get(processes, notice->pid);
	const struct mapping_span *span;

	if (!process ||
	    (processes->follow_data && process->followed && map_data(processes, process, notice)))
		return -ENOMEM;
	if (notice->range.is_data)
		return 0;
	if (address_space_map(&process->space, &notice->range, notice->time_ns))
		return -ENOMEM;
	span = address_space_find(&process->space, notice->range.start, notice->time_ns);
	if (span && span->backing->kind == BACKING_VDSO && !process->loaded_ns)
		process->loaded_ns = notice->time_ns;
	if (span)
		mark_if_program(process, span->backing);
	if (!span || !process->followed)
		return 0;
	if (span->backing->original &&
	    array_append(&processes->new_copies, { notice->pid, span->start, notice->time_ns }))
		return -ENOMEM;
	if (process->may_have_exited)
		process->tid = notice->tid;
	return process_open_backing(processes, process, span, EFFORT_QUICK);
}

static int apply_exec(struct processes *processes, const struct notice *notice)
{
	struct process *process = start_process(processes, notice->pid, notice->time_ns);

	if (!process)
		return -ENOMEM;
	process->execed = true;
	if (process->earlier) {
		process->followed = process->earlier->followed;
		process->root = root_enter(process->earlier->root);
		process->identity = process->earlier->identity;
	}
	if (process->followed)
		process_refresh_root(processes, process);
	return 0;
}

static int apply_fork(struct processes *processes, const struct notice *notice)
{
	struct process *parent = find_latest(processes, notice->parent);
	struct process *child = start_process(processes, notice->pid, notice->time_ns);

	if (!child)
		return -ENOMEM;
	child->incomplete = !parent || parent->incomplete;
	if (!parent)
		return 0;
	child->followed = parent->followed;
	child->program_inode = parent->program_inode;
	child->root = root_enter(parent->root);
	child->identity.uid = parent->identity.uid;
	if (parent->jit && process_open_jit(processes, child, parent->jit->jit))
		return -ENOMEM;
	if (processes->follow_data && parent->followed &&
	    (data_space_copy(&child->data, &parent->data) ||
	     array_append(&parent->forks, { child->pid, notice->time_ns })))
		return -ENOMEM;
	return address_space_copy(&child->space, &parent->space);
}

int processes_apply(struct processes *processes, const struct notice *notice)
{
	struct process *process =
		find_latest(processes, notice->kind == NOTICE_FORK ? notice->parent : notice->pid);

	/* What a JIT map holds now tells the lines of one program from those of the next. */
	if (notice->kind != NOTICE_MAP && process && process->jit)
		jit_program_read_soon(process->jit->jit);
	switch (notice->kind) {
	case NOTICE_MAP:
		return apply_map(processes, notice);
	case NOTICE_EXEC:
		return apply_exec(processes, notice);
	case NOTICE_FORK:
		return apply_fork(processes, notice);
	default:
		/* Other threads may live on, and the one that exits can still be sampled. */
		if (process)
			process->may_have_exited = true;
		return 0;
	}
}

int processes_note_gap(struct processes *processes, struct gap gap)
{
	processes->unchanged_since_ns = gap.until_ns;
	dict_for_each(latest, &processes->newest) {
		for (struct process *process = *latest; process && process->until_ns > gap.from_ns;
		     process = process->earlier) {
			if (address_space_doubt(&process->space, gap.from_ns) ||
			    address_space_doubt(&process->data.areas, gap.from_ns))
				return -ENOMEM;
			process->incomplete = true;
			process->may_have_exited = true;
			process->unchanged_since_ns = gap.until_ns;
		}
	}
	return 0;
}

static void forget_before(struct process *process, uint64_t time_ns)
{
	size_t kept = 0;

	address_space_forget_before(&process->space, time_ns);
	data_space_forget_before(&process->data, time_ns);
	array_for_each(fork, &process->forks) {
		if (fork->time_ns >= time_ns)
			process->forks.at[kept++] = *fork;
	}
	process->forks.len = kept;
}

void processes_forget_before(struct processes *processes, uint64_t time_ns)
{
	dict_for_each(latest, &processes->newest) {
		struct process **link = latest, *process = *latest;

		if (process->may_have_exited && process->until_ns == FOREVER &&
		    kill(process->pid, 0) && errno == ESRCH)
			end_process(process, now_ns());
		for (; *link && (*link)->until_ns > time_ns; link = &(*link)->earlier)
			forget_before(*link, time_ns);
		free_with_earlier(take(*link));
		if (!*latest)
			dict_remove(&processes->newest, latest);
	}
}

/* The first range for an address is the one that counts, so copies of text go in front. */
static int read_ranges(struct processes *processes, struct process *process,
		       struct proc_reading *reading)
{
	CLEANUP(proc_reading_free) struct proc_reading code = {};
	int ret = (processes->follow_data ? proc_for_each_range : proc_for_each_mapping)(
		process->tid, proc_reading_add, &code);
	bool has_suspect = false;

	array_for_each(range, &code.ranges)
		has_suspect |=
			(int64_t)range->start >= 0 && !range->is_data && mapping_may_be_copy(range);
	if (!ret && has_suspect)
		ret = text_copies_find(process->tid, process->root, processes->files->roots.own,
				       proc_reading_add, reading);
	for (size_t i = 0; !ret && i < code.ranges.len; i++)
		ret = proc_reading_add(reading, &code.ranges.at[i]);
	return ret;
}

int process_read_proc(struct processes *processes, struct process *process,
		      struct proc_reading *reading)
{
	int ret = process_thread_in_proc(processes, process) ? proc_live_thread(process->pid)
							     : -ENOENT;

	/* One try is enough: whatever stops it now will stop it later. */
	process->incomplete = false;
	if (ret > 0) {
		process->tid = ret;
		reading->time_ns = now_ns();
		process->program_inode = proc_program_inode(process->tid);
		process_refresh_root(processes, process);
		ret = read_ranges(processes, process, reading);
	}
	process->refused = ret == -EACCES || ret == -EPERM;
	process->may_have_exited |= ret < 0;
	return ret == -ENOMEM ? ret : 0;
}

int process_complete(struct processes *processes, struct process *process,
		     const struct proc_reading *reading)
{
	/* After an exec or a new gap, there is no telling which program /proc showed. */
	if (process->until_ns != FOREVER || process->incomplete)
		return 0;
	array_for_each(range, &reading->ranges) {
		const struct mapped_range area = proc_identify_segment(process->tid, *range);

		if (!range->is_data &&
		    address_space_fill(&process->space, range, process->unchanged_since_ns,
				       reading->time_ns))
			return -ENOMEM;
		if (processes->follow_data &&
		    data_space_fill(&process->data, &area, process->unchanged_since_ns,
				    reading->time_ns))
			return -ENOMEM;
	}
	array_for_each(span, &process->space.current.spans) {
		/* Of the many processes on a machine, most are never sampled. */
		bool wanted = !processes->follow_all || span->backing->deleted ||
			      span->backing->kind == BACKING_ANONYMOUS;

		mark_if_program(process, span->backing);
		/* Every process has the kernel's [vsyscall] page, which is no JIT code. */
		if (wanted && (int64_t)span->start >= 0 &&
		    process_open_backing(processes, process, span, EFFORT_QUICK))
			return -ENOMEM;
	}
	return 0;
}
