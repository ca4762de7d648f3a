// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/process/processes.h"

#include <signal.h>

#include "base/clock.h"

static void free_with_earlier(struct process *process)
{
	while (process) {
		struct process *earlier = process->earlier;

		address_space_free(&process->space);
		code_file_release(process->jit);
		root_leave(process->root);
		free(process);
		process = earlier;
	}
}

void processes_free(struct processes *processes)
{
	dict_for_each(struct process *, latest, &processes->newest)
		free_with_earlier(*latest);
	dict_free(&processes->newest);
}

static struct process *find_latest(const struct processes *processes, int pid)
{
	struct process **latest = dict_find(&processes->newest, &pid, sizeof(pid));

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
	struct process **latest =
		process ? dict_get(&processes->newest, &pid, sizeof(pid), sizeof(void *)) : NULL;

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

/* The thread to ask /proc about, or 0. */
static int thread_in_proc(const struct processes *processes, const struct process *process)
{
	return processes->has_proc && process->until_ns == FOREVER ? process->tid : 0;
}

/* No notice tells of chroot() or setns(), so look whenever the root matters. */
static void refresh_root(struct processes *processes, struct process *process)
{
	int tid = thread_in_proc(processes, process);
	struct root *root = tid ? roots_enter(&processes->files->roots, tid) : NULL;

	if (root) {
		root_leave(process->root);
		process->root = root;
	}
}

/* Without its pid, owner and age, there is no telling which map is the process's own. */
static bool identify(struct processes *processes, struct process *process)
{
	int tid = thread_in_proc(processes, process);
	struct proc_identity *identity = &process->identity, now = {};

	if (tid && !proc_read_identity(tid, &now)) {
		*identity = now;
	} else if (!identity->inner_pid && process->since_ns && processes->has_proc &&
		   process->root == processes->files->roots.own) {
		/* It has gone. Under any other pid or owner than we take it for, no map is read. */
		identity->inner_pid = process->pid;
		identity->started_ns = clock_ns(CLOCK_BOOTTIME) - (now_ns() - process->since_ns);
	}
	return identity->inner_pid && process->root;
}

static int open_jit(struct processes *processes, struct process *process,
		    struct jit_program *parent)
{
	struct code_file *file;

	if (process->jit)
		return 0;
	refresh_root(processes, process);
	file = process->jit = file_cache_add_jit(processes->files);
	if (!file || !identify(processes, process))
		return file ? 0 : -ENOMEM;
	file->jit_process = process->identity;
	file->jit = jit_program_new(&processes->files->jit_names, process->root, &process->identity,
				    process->since_ns, parent);
	jit_program_end(file->jit, process->until_ns);
	return file->jit ? 0 : -ENOMEM;
}

static int open_anonymous(struct processes *processes, struct process *process,
			  const struct mapping_span *span)
{
	if (open_jit(processes, process, NULL))
		return -ENOMEM;
	jit_program_note_mapping(process->jit->jit, span->start, span->end, span->since_ns);
	return 0;
}

static int open_backing(struct processes *processes, struct process *process,
			const struct mapping_span *span, enum effort effort)
{
	struct backing *backing = span->backing;

	if (backing->kind == BACKING_ANONYMOUS)
		return open_anonymous(processes, process, span);
	if (!backing->file)
		backing->file = file_cache_recall(processes->files, span);
	if (backing->file && (effort == EFFORT_QUICK || !code_file_is_closed(backing->file)))
		return 0;
	refresh_root(processes, process);
	if (file_cache_open(processes->files,
			    &(struct file_search){ span, process->root,
						   thread_in_proc(processes, process), effort }))
		return -ENOMEM;
	return backing->kind == BACKING_ANONYMOUS ? open_anonymous(processes, process, span) : 0;
}

static int apply_map(struct processes *processes, const struct notice *notice)
{
	struct process *process = processes_get(processes, notice->pid);
	const struct mapping_span *span;

	if (!process || address_space_map(&process->space, &notice->range, notice->time_ns))
		return -ENOMEM;
	span = address_space_find(&process->space, notice->range.start, notice->time_ns);
	if (span && span->backing->kind == BACKING_VDSO && !process->loaded_ns)
		process->loaded_ns = notice->time_ns;
	if (!span || !process->followed)
		return 0;
	if (process->may_have_exited)
		process->tid = notice->tid;
	return open_backing(processes, process, span, EFFORT_QUICK);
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
		refresh_root(processes, process);
	return 0;
}

static int apply_fork(struct processes *processes, const struct notice *notice)
{
	const struct process *parent = find_latest(processes, notice->parent);
	struct process *child = start_process(processes, notice->pid, notice->time_ns);

	if (!child)
		return -ENOMEM;
	child->incomplete = !parent || parent->incomplete;
	if (!parent)
		return 0;
	child->followed = parent->followed;
	child->root = root_enter(parent->root);
	child->identity.uid = parent->identity.uid;
	if (parent->jit && open_jit(processes, child, parent->jit->jit))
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
	dict_for_each(struct process *, latest, &processes->newest) {
		for (struct process *process = *latest; process && process->until_ns > gap.from_ns;
		     process = process->earlier) {
			if (address_space_doubt(&process->space, gap.from_ns))
				return -ENOMEM;
			process->incomplete = true;
			process->may_have_exited = true;
			process->unchanged_since_ns = gap.until_ns;
		}
	}
	return 0;
}

void processes_forget_before(struct processes *processes, uint64_t time_ns)
{
	dict_for_each(struct process *, latest, &processes->newest) {
		struct process **link = latest, *process = *latest;

		if (process->may_have_exited && process->until_ns == FOREVER &&
		    kill(process->pid, 0) && errno == ESRCH)
			end_process(process, now_ns());
		for (; *link && (*link)->until_ns > time_ns; link = &(*link)->earlier)
			address_space_forget_before(&(*link)->space, time_ns);
		free_with_earlier(take(*link));
		if (!*latest)
			dict_remove(&processes->newest, latest);
	}
}

static int keep_range(void *context, const struct mapped_range *range)
{
	struct proc_reading *reading = context;
	const char *path = dict_intern(&reading->paths, range->path);
	struct mapped_range *kept = path ? array_push(&reading->ranges) : NULL;

	if (!kept)
		return -ENOMEM;
	*kept = *range;
	kept->path = path;
	return 0;
}

int process_read_proc(struct processes *processes, struct process *process,
		      struct proc_reading *reading)
{
	int ret = thread_in_proc(processes, process) ? proc_live_thread(process->pid) : -ENOENT;

	/* One try is enough: whatever stops it now will stop it later. */
	process->incomplete = false;
	if (ret > 0) {
		process->tid = ret;
		reading->time_ns = now_ns();
		ret = proc_for_each_mapping(process->tid, keep_range, reading);
		refresh_root(processes, process);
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
		if (address_space_fill(&process->space, range, process->unchanged_since_ns,
				       reading->time_ns))
			return -ENOMEM;
	}
	array_for_each(span, &process->space.current.spans) {
		/* Of the many processes on a machine, most are never sampled. */
		bool wanted = !processes->follow_all || span->backing->deleted ||
			      span->backing->kind == BACKING_ANONYMOUS;

		/* Every process has the kernel's [vsyscall] page, which is no JIT code. */
		if (wanted && (int64_t)span->start >= 0 &&
		    open_backing(processes, process, span, EFFORT_QUICK))
			return -ENOMEM;
	}
	return 0;
}

void proc_reading_free(struct proc_reading *reading)
{
	array_free(&reading->ranges);
	dict_free(&reading->paths);
}

int process_find_code(struct processes *processes, struct process *process, uint64_t address,
		      uint64_t time_ns, struct code_address *found)
{
	const struct mapping_span *span = address_space_find(&process->space, address, time_ns);
	struct backing *backing = span ? span->backing : NULL;

	*found = (struct code_address){};
	if (!backing)
		return 0;
	if (!backing->searched && open_backing(processes, process, span, EFFORT_FULL))
		return -ENOMEM;
	backing->searched = true;
	if (backing->kind != BACKING_ANONYMOUS)
		*found = (struct code_address){ backing->file,
						address - span->start + span->offset };
	else if (!open_jit(processes, process, NULL))
		*found = (struct code_address){ process->jit, address };
	else
		return -ENOMEM;
	/* It may have given up its descriptor before all of its tables were needed. */
	if (!found->file->has_rules || !found->file->has_symbols)
		file_cache_reopen(processes->files, found->file);
	code_file_note_sample(found->file);
	return 0;
}
