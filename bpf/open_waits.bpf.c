// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The waits that no resume will report, because they are still open. */
#define TYPED_POINTERS
#include "bpf/entry.h"

/* Only the loader runs this, one task at a time. */
static struct open_wait wait;

SEC("iter/task")
int open_waits(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct task_entry *entry = task ? entry_find(task) : NULL;
	__u64 nr_frames = 0;

	if (!entry || !entry->left_ns || entry_waiting_since(entry) >= control.stop_ns)
		return 0;
	wait.process = entry->process;
	wait.wait_ns = control.stop_ns - entry_waiting_since(entry);
	wait.wait_class = entry->left_how;

	/* A task that has run since is somewhere else by now. */
	if (!task->on_cpu && task_switches(task) == entry->left_switches)
		nr_frames = bpf_get_task_stack(task, wait.frames, sizeof(wait.frames), 0) /
			    sizeof(__u64);
	barrier_var(nr_frames);
	if (nr_frames > MAX_FRAMES)
		nr_frames = 0;
	wait.nr_frames = nr_frames;
	bpf_seq_write(ctx->meta->seq, &wait,
		      __builtin_offsetof(struct open_wait, frames) + nr_frames * sizeof(__u64));
	return 0;
}
