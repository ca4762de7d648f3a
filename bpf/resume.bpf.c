// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Adding waits, and the slices after them, to the aggregates. */
#include "bpf/resume.h"

#include "bpf/aggregate.h"

INLINE struct agg_key resume_key(const struct cpu_state *cpu, enum agg_kind kind)
{
	return (struct agg_key){
		.process = cpu->resume.process,
		.kind = kind,
		.epoch = cpu->epoch,
		.wait_class = cpu->resume.wait_class,
		.shard = agg_shard(),
	};
}

__noinline int resume_record_wait(__u64 stack_id)
{
	struct cpu_state *cpu = this_cpu();
	struct agg_value wait = { .samples = 1 };
	struct agg_key key;
	struct resume *resume;

	if (!config.wait_stacks || !cpu)
		return 0;
	resume = &cpu->resume;
	key = resume_key(cpu, AGG_WAIT);
	key.stack_id = stack_id;
	wait.weight = resume->weight_ns;
	wait.count = resume->weight_ns * SCALE_ONE / (resume->at_ns - resume->from_ns);
	cpu->waits++;
	resume->weight_ns = 0;

	if (!agg_add(cpu, &wait_aggs, &key, &wait)) {
		cpu->unplaced_waits++;
		cpu->unplaced_wait_ns += wait.weight;
	} else if (!(resume->wait_class & AFTER_NOTHING)) {
		resume->stack_id = stack_id;
		barrier();
		resume->scale = wait.count;
	}
	return 0;
}

/*
 * A slice is recorded once, under the age at which it ends: the loader works out from that how long
 * it spent at every younger age. Where a flush split it, the part already recorded is taken back.
 */
INLINE bool record_slice(struct cpu_state *cpu, struct agg_key *key, __u64 from_age_ns,
			 __u64 to_age_ns, __u64 scale)
{
	struct agg_value slice = { .count = scale, .weight = to_age_ns * scale };

	key->age = age_bucket(to_age_ns);
	if (!agg_add(cpu, &wait_aggs, key, &slice))
		return false;
	if (!from_age_ns)
		return true;
	key->age = age_bucket(from_age_ns);
	slice.count = -scale;
	slice.weight = -from_age_ns * scale;
	return agg_add(cpu, &wait_aggs, key, &slice);
}

__noinline int resume_record_slice(__u64 now)
{
	struct cpu_state *cpu = this_cpu();
	__u64 from_age_ns, to_age_ns;
	struct agg_key key;

	if (!config.reload_samplers || !cpu)
		return 0;
	from_age_ns = cpu->since_ns - cpu->resume.at_ns;
	to_age_ns = now - cpu->resume.at_ns;
	key = resume_key(cpu, AGG_SLICE);
	if (!record_slice(cpu, &key, from_age_ns, to_age_ns, 1))
		cpu->losses[CONTEXT_SCHEDULER].reload_aggs++;
	if (!cpu->resume.scale)
		return 0;

	key.kind = AGG_SITE_SLICE;
	key.stack_id = cpu->resume.stack_id;
	if (!record_slice(cpu, &key, from_age_ns, to_age_ns, cpu->resume.scale))
		cpu->losses[CONTEXT_SCHEDULER].reload_aggs++;
	/* The task is warm by now, and the loader does not keep a stack's id for ever. */
	if (age_bucket(to_age_ns) == NR_AGES - 1)
		cpu->resume.scale = 0;
	return 0;
}
