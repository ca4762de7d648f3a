/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What reload and off-CPU stacks need from the scheduler: each wait, and the slice after it. */
#pragma once

#include "bpf/entry.h"
#include "bpf/tally.h"

INLINE struct tally_key resume_key(const struct cpu_state *cpu, enum tally_kind kind)
{
	return (struct tally_key){
		.party = cpu->resume.party,
		.kind = kind,
		.epoch = cpu->epoch,
		.wait_class = cpu->resume.wait_class,
	};
}

/* Files the sampled wait under its stack, which the slice that follows is then keyed by too. */
SUBPROGRAM void resume_file_wait(struct cpu_state *cpu, __u64 stack_id)
{
	struct tally_key key = resume_key(cpu, TALLY_WAIT);
	struct resume *resume = &cpu->resume;
	struct tally wait = { .samples = 1, .weight = resume->weight_ns };

	wait.count = resume->weight_ns * SCALE_ONE / (resume->at_ns - resume->from_ns);
	key.stack_id = stack_id;
	cpu->waits++;
	resume->weight_ns = 0;
	if (!tally_add(&wait_tallies, &key, &wait)) {
		cpu->unplaced_waits++;
		cpu->unplaced_wait_ns += wait.weight;
	} else if (!(resume->wait_class & AFTER_NOTHING)) {
		resume->stack_id = stack_id;
		barrier();
		resume->scale = wait.count;
	}
}

/*
 * A slice is filed once, under the age at which it ends: the loader works out from that how long
 * it spent at every younger age. Where a flush split it, the part already filed is taken back.
 */
INLINE bool file_slice(struct tally_key *key, __u64 from_age_ns, __u64 to_age_ns, __u64 scale)
{
	struct tally slice = { .count = scale, .weight = to_age_ns * scale };

	key->age = age_bucket(to_age_ns);
	if (!tally_add(&wait_tallies, key, &slice))
		return false;
	if (!from_age_ns)
		return true;
	key->age = age_bucket(from_age_ns);
	slice.count = -scale;
	slice.weight = -from_age_ns * scale;
	return tally_add(&wait_tallies, key, &slice);
}

/* Files the running task's time from cpu->since_ns to `now`. */
SUBPROGRAM void resume_file_slice(struct cpu_state *cpu, __u64 now)
{
	struct resume *resume = &cpu->resume;
	__u64 from_age_ns = cpu->since_ns - resume->at_ns, to_age_ns = now - resume->at_ns;
	struct tally_key key = resume_key(cpu, TALLY_SLICE);

	if (!file_slice(&key, from_age_ns, to_age_ns, 1))
		cpu->losses[CONTEXT_SCHEDULER].terms++;
	if (!resume->scale)
		return;

	key.kind = TALLY_SITE_SLICE;
	key.stack_id = resume->stack_id;
	if (!file_slice(&key, from_age_ns, to_age_ns, resume->scale))
		cpu->losses[CONTEXT_SCHEDULER].terms++;
	/* The task is warm by now, and the loader does not keep a stack's id for ever. */
	if (to_age_ns >> AGE_SHIFT >> (NR_AGES - 2))
		resume->scale = 0;
}

/*
 * The off-CPU time that a wait's stack will stand for, or 0 to take none. Sample points lie along
 * a thread's short waits laid end to end, at random gaps so that no rhythm can dodge them.
 */
INLINE __u64 weigh_wait(struct task_entry *entry, __u64 wait_ns)
{
	__u32 threshold_ns = control.wait_threshold_ns;
	__u64 weight_ns = entry->sample_weight_ns;

	if (wait_ns >= threshold_ns)
		return wait_ns;
	entry->until_sample_ns -= (__s32)wait_ns;
	if (entry->until_sample_ns >= 0)
		return 0;
	entry->until_sample_ns += (__s32)(threshold_ns + bpf_get_prandom_u32() % threshold_ns);
	entry->sample_weight_ns = mean_sample_gap_ns();
	return weight_ns;
}

/* Notes that `task` runs from `now` on. `entry` is NULL if its wait is not known. */
INLINE void resume_begin(struct cpu_state *cpu, __u32 cpu_id, struct task_struct *task,
			 struct task_entry *entry, __u64 now)
{
	struct resume *resume = &cpu->resume;

	/* First, so that a sample that interrupts this does not take the rest for its own. */
	resume->task = (__u64)task;
	barrier();
	resume->at_ns = now;
	resume->scale = 0;
	if (!entry || !entry->left_ns || entry_waiting_since(entry) >= now) {
		resume->party = task_party(task, cpu->cgroup_id);
		resume->wait_class = AFTER_NOTHING;
		return;
	}

	resume->party = entry->party;
	resume->party.cgroup_id = cpu->cgroup_id;
	resume->from_ns = entry_waiting_since(entry);
	resume->from_cpu = entry->left_cpu;
	resume->wait_class = entry->left_how | (entry->left_cpu != cpu_id ? AFTER_MIGRATION : 0);
	resume->others_ran = entry->left_cpu != cpu_id || cpu->arrivals - entry->left_arrivals > 1;
	if (config.wait_stacks)
		resume->weight_ns = weigh_wait(entry, now - resume->from_ns);
}
