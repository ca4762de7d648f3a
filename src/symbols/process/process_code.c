// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/process/process_code.h"

#include "base/clock.h"
#include "symbols/process/text_copy.h"

int process_thread_in_proc(const struct processes *processes, const struct process *process)
{
	return processes->has_proc && process->until_ns == FOREVER ? process->tid : 0;
}

/* No notice tells of chroot() or setns(), so look whenever the root matters. */
void process_refresh_root(struct processes *processes, struct process *process)
{
	int tid = process_thread_in_proc(processes, process);
	struct root *root = tid ? roots_enter(&processes->files->roots, tid) : NULL;

	if (root) {
		root_leave(process->root);
		process->root = root;
	}
}

/* Without its pid, owner and age, there is no telling which map is the process's own. */
static bool identify(struct processes *processes, struct process *process)
{
	int tid = process_thread_in_proc(processes, process);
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

int process_open_jit(struct processes *processes, struct process *process,
		     struct jit_program *parent)
{
	struct code_file *file;

	if (process->jit)
		return 0;
	process_refresh_root(processes, process);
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
	if (process_open_jit(processes, process, NULL))
		return -ENOMEM;
	jit_program_note_mapping(process->jit->jit, span->start, span->end, span->since_ns);
	return 0;
}

int process_open_backing(struct processes *processes, struct process *process,
			 const struct mapping_span *span, enum effort effort)
{
	struct backing *backing = span->backing;

	if (backing->kind == BACKING_ANONYMOUS)
		return open_anonymous(processes, process, span);
	if (!backing->file)
		backing->file = file_cache_recall(processes->files, span);
	if (backing->file && (effort == EFFORT_QUICK || !code_file_is_closed(backing->file)))
		return 0;
	process_refresh_root(processes, process);
	if (file_cache_open(processes->files,
			    &(struct file_search){ span, process->root,
						   process_thread_in_proc(processes, process),
						   effort }))
		return -ENOMEM;
	return backing->kind == BACKING_ANONYMOUS ? open_anonymous(processes, process, span) : 0;
}

static struct mapping_span original_of(const struct mapping_span *copy)
{
	struct mapping_span span = *copy;

	span.backing = copy->backing->original;
	span.offset = copy->start - copy->backing->original_start;
	return span;
}

enum likeness process_compare_text(struct processes *processes, struct process *process,
				   uint64_t address, uint64_t time_ns)
{
	const struct mapping_span *copy = address_space_find(&process->space, address, time_ns);
	struct mapping_span span;

	if (!copy || !copy->backing->original || copy->backing->likeness != LIKENESS_UNCHECKED)
		return LIKENESS_UNCHECKED;
	span = original_of(copy);
	if (process_open_backing(processes, process, &span, EFFORT_QUICK) || !span.backing->file ||
	    span.backing->file->kind != CODE_ELF)
		return LIKENESS_OTHER;
	if (!process_thread_in_proc(processes, process) || span.until_ns != FOREVER)
		return LIKENESS_UNKNOWN;
	file_cache_reopen(processes->files, span.backing->file);
	return text_copy_compare(
		proc_live_thread(process->pid),
		&(struct mapped_range){ span.start, span.end, .offset = span.offset },
		&span.backing->file->elf);
}

void process_note_likeness(struct process *process, uint64_t address, uint64_t time_ns,
			   enum likeness likeness)
{
	const struct mapping_span *copy = address_space_find(&process->space, address, time_ns);

	/* If it has been replaced by now, it may be its successor that was read. */
	if (copy)
		copy->backing->likeness = copy->until_ns == FOREVER && process->until_ns == FOREVER
						  ? likeness
						  : LIKENESS_UNKNOWN;
}

/* No library is known to be loaded still, but a program is never unloaded. */
static bool counts_as_copy(const struct backing *backing)
{
	return backing->likeness == LIKENESS_SAME ||
	       (backing->likeness == LIKENESS_UNKNOWN && backing->original->is_program);
}

int process_find_code(struct processes *processes, struct process *process, uint64_t address,
		      uint64_t time_ns, struct code_address *found)
{
	const struct mapping_span *span = address_space_find(&process->space, address, time_ns);
	struct mapping_span original;
	struct backing *backing;

	*found = (struct code_address){};
	if (!span)
		return 0;
	processes->sampled_unknown_copy |= span->backing->likeness == LIKENESS_UNKNOWN;
	if (counts_as_copy(span->backing)) {
		original = original_of(span);
		span = &original;
	}
	backing = span->backing;
	if (!backing->searched && process_open_backing(processes, process, span, EFFORT_FULL))
		return -ENOMEM;
	backing->searched = true;
	if (backing->kind != BACKING_ANONYMOUS)
		*found = (struct code_address){ backing->file,
						address - span->start + span->offset };
	else if (!process_open_jit(processes, process, NULL))
		*found = (struct code_address){ process->jit, address };
	else
		return -ENOMEM;
	/* It may have given up its descriptor before all of its tables were needed. */
	if (!found->file->has_rules || !found->file->has_symbols)
		file_cache_reopen(processes->files, found->file);
	code_file_note_sample(found->file);
	return 0;
}
