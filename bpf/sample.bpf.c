// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Counter overflow. This may be an NMI, in the middle of any of the other programs. */
#include "bpf/aggregate.h"
#include "bpf/blame.h"
#include "bpf/data.h"
#include "bpf/entry.h"
#include "bpf/stack.h"
#include "bpf/target.h"
#include "bpf/thinning.h"

/* The loader is woken this often, so that it can lengthen a period that is far too short. */
#define OVERFLOWS_PER_WAKE 512

struct sample {
	struct agg_key key;
	struct agg_value value;
	__u64 now;
};

INLINE bool has_bit(__u8 samplers, __u32 sampler)
{
	return samplers >> sampler & 1;
}

INLINE void record_reload_agg(struct cpu_state *cpu, struct sample *sample, enum agg_kind kind)
{
	sample->key.kind = kind;
	if (!agg_add(cpu, &sample_aggs, &sample->key, &sample->value))
		cpu->losses[CONTEXT_SAMPLER].reload_aggs++;
	sample->key.evictor = (struct process_key){};
}

INLINE void record_pressure(struct cpu_state *cpu, struct sample *sample, __u32 sampler)
{
	sample->key.cache = cpu->samplers[sampler].cache;
	sample->key.slot = (sample->now - control.start_ns) / PRESSURE_SLOT_NS;
	record_reload_agg(cpu, sample, AGG_PRESSURE);
}

INLINE void record_age(struct cpu_state *cpu, struct sample *sample, __u32 sampler)
{
	const struct resume *resume = &cpu->resume;

	sample->key.process = resume->process;
	sample->key.wait_class = resume->wait_class;
	sample->key.age = age_bucket(sample->now - resume->at_ns);
	sample->key.evictor.kind = PROCESS_NONE;
	/* The oldest age is never reload, so it needs nobody to blame. */
	if (has_bit(config.blame_samplers, sampler) && !(resume->wait_class & AFTER_NOTHING) &&
	    sample->key.age < NR_AGES - 1)
		sample->value.count =
			sample->value.weight * draw_evictor(cpu, sampler, &sample->key.evictor,
							    sample->value.evictor_comm);
	record_reload_agg(cpu, sample, AGG_MISS);
	sample->value.count = 0;

	if (config.wait_stacks && resume->scale) {
		sample->key.stack_id = resume->stack_id;
		sample->value.weight *= resume->scale;
		record_reload_agg(cpu, sample, AGG_SITE_MISS);
	}
}

/* A process's first thread is known already, which spares most samples the reads. */
INLINE void identify_thread(struct sample *sample)
{
	struct task_struct *task = current_task();

	sample->key.tid =
		control.pid_level ? task_visible_id(task) : (__s32)bpf_get_current_pid_tgid();
	if (sample->key.tid > 0 && sample->key.tid == sample->key.process.pid) {
		sample->key.thread_start_ns = sample->key.process.start_ns;
		__builtin_memcpy(sample->value.thread_comm, sample->value.comm, COMM_SIZE);
		return;
	}
	sample->key.thread_start_ns = peek(task, start_time);
	task_comm(task, sample->value.thread_comm);
}

INLINE void record_stack(struct bpf_perf_event_data *ctx, struct cpu_state *cpu,
			 struct sample *sample, struct sampler_state *state, bool has_data)
{
	__u64 weight = sample->value.weight;
	/* A load that is kept without weight takes as much room as any other. */
	__u64 kept = thin_weight(sample->key.sampler, weight ?: ctx->sample_period);

	if (!kept) {
		state->thinned_samples += sample->value.samples;
		return;
	}
	sample->value.weight = kept * sample->value.samples;
	sample->key.kind = AGG_SAMPLE;
	identify_thread(sample);
	sample->key.stack_id =
		take_stack(ctx, cpu, CONTEXT_SAMPLER, sample->key.process.pid, ctx->regs[REG_IP]);
	if (!(has_data && data_add(cpu, &sample->key, &sample->value, sample->now)) &&
	    sample->value.samples && !agg_add(cpu, &sample_aggs, &sample->key, &sample->value)) {
		state->unplaced_samples++;
		state->unplaced_weight += sample->value.weight;
	}
	sample->key.evictor = (struct process_key){};
	sample->value.evictor_comm[0] = 0;
	sample->value.weight = weight;
}

INLINE void identify(struct sample *sample, struct task_struct *task)
{
	sample->key.process = task_process_key(task, cgroup_id(task_cgroup(task)));
	task_comm(peek(task, group_leader), sample->value.comm);
	/* Reaping takes a task's ids in our namespace away while it still runs. */
	if (sample->key.process.pid < 0) {
		struct task_entry *entry = entry_find(task);

		if (entry)
			sample->key.process.pid = entry->process.pid;
	}
}

INLINE __u64 sample_weight(struct bpf_perf_event_data *ctx, struct sampler_state *state,
			   __u32 sampler)
{
	if (config.at_frequency && has_bit(config.pmu_samplers, sampler))
		return events_since_last(ctx, state);
	return ctx->sample_period;
}

/*
 * The scheduler's own misses are no task's reload. Between the tracepoint and the switch itself,
 * the CPU's state is already the next task's. A maskable overflow waits until after the switch.
 */
INLINE bool is_in_switch(struct bpf_perf_event_data *ctx, struct cpu_state *cpu,
			 struct task_struct *task)
{
	__u64 start = control.unmask_start;

	return cpu->task != (__u64)task || ctx->regs[REG_IP] - start < control.unmask_end - start;
}

INLINE void take_sample(struct bpf_perf_event_data *ctx, struct cpu_state *cpu, __u32 sampler,
			__u64 now)
{
	struct sampler_state *state = &cpu->samplers[sampler];
	struct task_struct *task = current_task();
	bool selected = task_matches(task, NULL);
	bool adds_pressure =
		has_bit(config.miss_samplers, sampler) && (selected || config.follow_waits);
	struct sample sample = {
		.key = { .epoch = cpu->epoch, .sampler = sampler, .in_target = selected },
		.value = { .samples = 1, .weight = sample_weight(ctx, state, sampler) },
		.now = now,
	};

	if (++state->overflows % OVERFLOWS_PER_WAKE == 0)
		wake_loader();
	if ((!selected && !adds_pressure) || cpu_is_in_gap(cpu))
		return;
	if (has_bit(config.data_samplers, sampler))
		data_read(ctx, cpu, has_bit(config.subset_samplers, sampler));
	if (has_bit(config.subset_samplers, sampler)) {
		if (!data_sift(ctx, cpu, &sample.key, &sample.value))
			return;
		state = &cpu->samplers[sample.key.sampler % MAX_SAMPLERS];
	}

	identify(&sample, task);
	sample.key.shard = agg_shard();
	if (adds_pressure)
		record_pressure(cpu, &sample, sampler);
	if (has_bit(config.blame_samplers, sampler))
		history_append(state->own_history, &sample.key.process, sample.value.comm, now);
	if (!selected)
		return;

	state->target_samples += sample.value.samples;
	state->target_weight += sample.value.weight;
	if (has_bit(config.stack_samplers, sampler))
		record_stack(ctx, cpu, &sample, state, has_bit(config.data_samplers, sampler));
	if (has_bit(config.reload_samplers, sampler) && !is_in_switch(ctx, cpu, task) &&
	    cpu->selected && !cpu->idling)
		record_age(cpu, &sample, sampler);
}

INLINE int on_overflow(struct bpf_perf_event_data *ctx, __u32 sampler)
{
	struct cpu_state *cpu = this_cpu();
	__u64 now, count_before = 0;
	struct sampler_state *state;

	if (!cpu || !cpu->running)
		return 0;
	context_enter(cpu, CONTEXT_SAMPLER);
	now = bpf_ktime_get_ns();
	state = &cpu->samplers[sampler];
	if (has_bit(config.pmu_samplers, sampler) && state->overflows % PROBED_OVERFLOW_GAP == 0)
		count_before = exact_count(sampler);
	take_sample(ctx, cpu, sampler, now);
	if (count_before)
		note_handler_events(state, sampler, count_before);
	if (has_bit(config.capped_samplers, sampler))
		watch_throttling(ctx, state, sampler);
	cpu->losses[CONTEXT_SAMPLER].busy_ns += bpf_ktime_get_ns() - now;
	context_leave(cpu, CONTEXT_SAMPLER);
	/* Zero keeps perf from writing a record of its own. */
	return 0;
}

/* A program for each sampler, since before 5.15 a program cannot ask which event it is on. */
#define SAMPLER(index)                                         \
	SEC("perf_event")                                      \
	int on_sample_##index(struct bpf_perf_event_data *ctx) \
	{                                                      \
		return on_overflow(ctx, index);                \
	}

SAMPLER(0)
SAMPLER(1)
SAMPLER(2)
SAMPLER(3)
SAMPLER(4)
SAMPLER(5)
SAMPLER(6)
SAMPLER(7)
