// SPDX-License-Identifier: BSD-2-Clause
/* Reading what the programs hand over: notices, stacks and aggregates. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "collect/cgroup/title.h"
#include "collect/live/state.h"
#include "events/diagnose.h"

/* Stops libbpf from following a ring for as long as a busy machine fills it. */
#define ENOUGH_FOR_NOW (-EINPROGRESS)
/* The rings of stacks take turns, so that none falls further behind than the rest. */
#define TURN_IS_OVER (-ERESTART)
#define STACKS_PER_TURN 64

_Static_assert(NR_AGES == AGE_BUCKETS, "the programs' ages are the snapshot's");
_Static_assert((int)AFTER_PREEMPTION == WAIT_PREEMPTED && (int)AFTER_MIGRATION == WAIT_MIGRATED &&
		       (int)AFTER_NOTHING == WAIT_UNSEEN,
	       "and so are the classes of waits");

struct map_drain {
	struct collector *collector;
	bool has_data; /* its keys and values open with those of the other maps */
	ARRAY(struct agg_key) done;
	ARRAY(struct data_key) done_data;
};

static int on_cgroup_made(struct collector *collector, const struct cgroup_notice *made)
{
	struct cgroup_names *cgroups = &collector->names.cgroups;
	int ret = cgroup_names_add(cgroups, made->id, made->parent_id, made->name);
	const char *path = ret ? NULL : cgroup_names_path(cgroups, made->id);

	if (!path)
		return -ENOMEM;
	ret = target_follow_cgroup(&collector->target, &collector->programs, made, path);
	if (ret <= 0)
		return ret;
	return warnings_add(
		&collector->pending->warnings, "cgroup-remade",
		"%s was removed and made again with its parent, so up to %d ms of what then ran in it is missing; a cgroup further up, which stays, loses nothing",
		path, (int)(TICK_NS / NS_PER_MS));
}

/* A unit comes back at its old path, and is followed. A pod or a container comes back at a new one.
 */
static int on_cgroup_removed(struct collector *collector, uint64_t id)
{
	struct cgroup_names *cgroups = &collector->names.cgroups;
	const char *path = cgroup_names_note_removed(cgroups, id), *name;
	char title[CGROUP_TITLE_SIZE];

	if (!path || !dict_find(&collector->target.cgroups, path))
		return 0;
	name = cgroup_label_for_people(path, &cgroups->namer.known, title);
	if (name == path)
		return 0;
	return warnings_add(
		&collector->warnings, "target-removed",
		"%.300s was removed, and one that is started in its place with a new id is not measured; a cgroup further up, such as a container's pod, stays",
		name);
}

static int on_notice(void *context, void *notice, size_t size UNUSED)
{
	struct collector *collector = context;
	const struct cgroup_notice *cgroup = notice;

	switch (*(const uint32_t *)notice) {
	case NOTICE_RETIRED:
		return delta_reader_add_retired(&collector->deltas, notice, collector->pending);
	case NOTICE_CGROUP_MADE:
		return on_cgroup_made(collector, cgroup);
	case NOTICE_CGROUP_REMOVED:
		return on_cgroup_removed(collector, cgroup->id);
	case NOTICE_MAPPING:
		return collector->sink.mapping(collector->sink.context, notice);
	default:
		return 0;
	}
}

static int on_stack(void *context, void *data, size_t size UNUSED)
{
	struct collector *collector = context;
	const struct stack_record *record = data;
	int ret = collector->sink.stack(collector->sink.context, record);

	tune_if_throttled(collector);
	if (ret || record->time_ns > collector->read_stacks_until_ns)
		return ret ?: ENOUGH_FOR_NOW;
	return ++collector->stacks_read % STACKS_PER_TURN ? 0 : TURN_IS_OVER;
}

int drain_open(struct collector *collector, struct cacheblame_error *err)
{
	const struct programs *programs = &collector->programs;
	struct ring_buffer *last = collector->notices =
		ring_open(programs->maps.notices, on_notice, collector);

	for (size_t i = 0; last && i < programs->stack_rings.len; i++)
		last = collector->stacks[i] =
			ring_open(programs->stack_rings.fds[i], on_stack, collector);
	return last ? 0 : diagnose_bpf("map a ring buffer", -errno, err);
}

void drain_close(struct collector *collector)
{
	ring_buffer__free(take(collector->notices));
	for (size_t i = 0; i < MAX_SHARDS; i++)
		ring_buffer__free(take(collector->stacks[i]));
}

int drain_notices(struct collector *collector)
{
	volatile struct control *control = collector->programs.control;
	int ret;

	if (control->cgroup_lost) {
		control->cgroup_lost = false;
		ret = cgroup_names_scan(&collector->names.cgroups, &collector->mount)
			      ?: warnings_add(
					 &collector->pending->warnings, "cgroups-unnamed",
					 "cgroups came and went faster than they could be followed, so some may appear by id; raise `max_tasks`");
		if (ret)
			return ret;
	}
	if (control->cgroup_too_deep &&
	    warnings_add(
		    &collector->pending->warnings, "cgroup-too-deep",
		    "a task ran in a cgroup that is %d or more levels deep, and is left out even if it is below the target; name a cgroup nearer to it",
		    CGROUP_DEPTH_LIMIT))
		return -ENOMEM;
	ret = collector->notices ? ring_buffer__consume(collector->notices) : 0;
	return MIN(ret, 0);
}

int drain_stacks(struct collector *collector)
{
	size_t nr_rings = collector->programs.stack_rings.len;
	uint32_t unread = collector->stacks[0] ? (1U << nr_rings) - 1 : 0;

	collector->read_stacks_until_ns = now_ns();
	for (size_t i = 0; unread; i = (i + 1) % nr_rings) {
		int ret = unread >> i & 1 ? ring_buffer__consume(collector->stacks[i]) : 0;

		if (ret >= 0 || ret == ENOUGH_FOR_NOW)
			unread &= ~(1U << i);
		else if (ret != TURN_IS_OVER)
			return ret;
	}
	return 0;
}

/* The one place where the programs' ids and flags become a sample's key. */
static int sample_key_of(struct collector *collector, const struct process_key *process,
			 uint32_t wait_class, struct sample_key *key)
{
	key->preempted = (wait_class & WAIT_PREEMPTED) != 0;
	key->migrated = (wait_class & WAIT_MIGRATED) != 0;
	return names_owner(&collector->names, process, &key->owner);
}

/* The name is for a thread that had no room for an entry. */
static int add_thread(struct collector *collector, const struct agg_key *key, const char *comm,
		      struct sample_key *sample)
{
	struct owner thread = sample->owner;

	if (thread.kind != CACHEBLAME_KIND_TASK)
		return 0;
	thread.tid = key->tid;
	thread.thread_start_ns = key->thread_start_ns;
	sample->thread = (struct sample_thread){ MAX(key->tid, 0), key->thread_start_ns, NULL };
	return names_learn(&collector->names, &thread, comm, 0);
}

static struct curve_key curve_key_of(const struct aggregate *agg, const struct agg_key *key,
				     size_t event)
{
	return (struct curve_key){ agg->owner, event, MIN(key->wait_class, WAIT_UNSEEN) };
}

/* Time is recorded once, and belongs in the curve of every event that has one. */
static int add_slice_times(struct collector *collector, const struct aggregate *agg,
			   const struct agg_key *key)
{
	for (size_t i = 0; i < collector->samplers.len; i++) {
		struct curve *curve;

		if (!(collector->programs.config.reload_samplers >> i & 1))
			continue;
		curve = snapshot_curve(collector->pending,
				       curve_key_of(agg, key, collector->samplers.at[i].event));
		if (!curve)
			return -ENOMEM;
		add_slices(curve->time_ns, agg->age, agg->count, agg->weight);
	}
	return 0;
}

static int add_votes(struct snapshot *into, struct votes_key key, int age, uint64_t misses)
{
	struct votes *votes = misses ? snapshot_votes(into, key) : NULL;

	if (votes)
		votes->misses[age] += misses;
	return votes || !misses ? 0 : -ENOMEM;
}

static int add_misses(struct collector *collector, const struct aggregate *agg,
		      const struct agg_key *key, const char *evictor_comm)
{
	struct votes_key drawn = { .victim = curve_key_of(agg, key, agg->event) };
	struct votes_key unsampled = { drawn.victim, owner_of_kind(CACHEBLAME_KIND_OVERFLOW) };
	struct curve *curve = snapshot_curve(collector->pending, drawn.victim);
	uint64_t voted = MIN(agg->count / FULL_VOTE, agg->weight);

	if (!curve)
		return -ENOMEM;
	curve->misses[agg->age] += agg->weight;
	curve->samples[agg->age] += agg->samples;
	if (key->evictor.kind == PROCESS_NONE)
		return 0;
	return names_owner(&collector->names, &key->evictor, &drawn.evictor) ?:
	       names_learn(&collector->names, &drawn.evictor, evictor_comm, 0) ?:
	       add_votes(collector->pending, drawn, agg->age, voted) ?:
	       add_votes(collector->pending, unsampled, agg->age, agg->weight - voted);
}

static int add_pressure(struct collector *collector, const struct aggregate *agg,
			const struct agg_key *key)
{
	uint64_t at_ns = (uint64_t)key->slot * PRESSURE_SLOT_NS;
	struct pressure_key slot = {
		.owner = agg->owner,
		.cache = sampler_cache_name(&collector->samplers.at[key->sampler], key->cache),
		.at_ns = at_ns - at_ns % collector->pending->slot_ns,
		.event = agg->event,
		.in_target = key->in_target,
	};
	struct pressure *pressure = snapshot_pressure(collector->pending, slot);

	if (!pressure)
		return -ENOMEM;
	pressure->misses += agg->weight;
	pressure->samples += agg->samples;
	return 0;
}

static int add_delay(struct collector *collector, const struct owner *victim,
		     const struct process_key *holder, const struct agg_value *value)
{
	struct delay_key key = { .victim = *victim };
	struct delay *delay;

	if (names_owner(&collector->names, holder, &key.holder) ||
	    names_learn(&collector->names, &key.holder, value->evictor_comm, 0))
		return -ENOMEM;
	delay = snapshot_delay(collector->pending, key);
	if (!delay)
		return -ENOMEM;
	delay_add(delay,
		  (struct delay){ whole_number((double)value->weight / windows_coverage(collector)),
				  value->samples });
	return 0;
}

static int add_aggregate(struct collector *collector, const struct agg_key *key,
			 const struct agg_value *value, bool has_data)
{
	struct aggregate agg = {
		.kind = key->kind,
		.stack_id = key->stack_id,
		.event = collector->samplers.at[key->sampler].event,
		.age = key->age,
		.samples = value->samples,
		.count = value->count,
		.weight = value->weight,
		.data_key = has_data ? (const struct data_key *)key : NULL,
		.data = has_data ? (const struct data_value *)value : NULL,
	};

	if (key->kind == AGG_ACTIVITY || key->kind == AGG_SPOILT_SLOTS)
		return comparison_add(collector, key, value);
	if (sample_key_of(collector, &key->process, key->wait_class, &agg.sample) ||
	    (key->kind == AGG_SAMPLE &&
	     add_thread(collector, key, value->thread_comm, &agg.sample)))
		return -ENOMEM;
	/* Samples bring the names of neighbours, and of tasks that had no room for an entry. */
	if (value->comm[0] && names_learn(&collector->names, &agg.owner, value->comm, 0))
		return -ENOMEM;

	switch (key->kind) {
	case AGG_SLICE:
		/* Time without its samples would thin out the curves. */
		return collector->sampling_paused ? 0 : add_slice_times(collector, &agg, key);
	case AGG_MISS:
		return add_misses(collector, &agg, key, value->evictor_comm);
	case AGG_DELAY:
		return add_delay(collector, &agg.owner, &key->evictor, value);
	case AGG_PRESSURE:
		return add_pressure(collector, &agg, key);
	default:
		return collector->sink.aggregate(collector->sink.context, &agg);
	}
}

static int on_aggregate(const void *key_bytes, const void *value, void *context)
{
	const struct agg_key *key = key_bytes;
	struct map_drain *drain = context;

	if (key->epoch == (uint8_t)drain->collector->programs.epoch)
		return 0;
	if (drain->has_data ? array_append(&drain->done_data, *(const struct data_key *)key_bytes)
			    : array_append(&drain->done, *key))
		return -ENOMEM;
	return add_aggregate(drain->collector, key, value, drain->has_data);
}

static int drain_map(struct collector *collector, int map, bool has_data)
{
	struct map_drain drain = { .collector = collector, .has_data = has_data };
	int ret = map_for_each(map, has_data ? sizeof(struct data_key) : sizeof(struct agg_key),
			       has_data ? sizeof(struct data_value) : sizeof(struct agg_value),
			       on_aggregate, &drain);
	uint32_t count = drain.done.len + drain.done_data.len;

	if (!ret && count)
		ret = bpf_map_delete_batch(
			map, has_data ? (void *)drain.done_data.at : drain.done.at, &count, NULL);
	if (!ret)
		__atomic_fetch_sub(&collector->programs.control->agg_keys, (int32_t)count,
				   __ATOMIC_RELAXED);
	array_free(&drain.done);
	array_free(&drain.done_data);
	return ret;
}

int drain_aggregates(struct collector *collector)
{
	const struct programs *programs = &collector->programs;
	int ret = drain_notices(collector) ?: drain_stacks(collector);

	if (!ret && collector->samplers.len)
		ret = drain_map(collector, programs->maps.sample_aggs, false);
	if (!ret && programs->config.data_samplers)
		ret = drain_map(collector, programs->maps.data_aggs, true);
	if (!ret && programs->config.follow_waits)
		ret = drain_map(collector, programs->maps.wait_aggs, false);
	return ret;
}

static int on_open_wait(const struct open_wait *wait, void *context)
{
	struct collector *collector = context;
	struct aggregate agg = {
		.kind = AGG_WAIT,
		.samples = 1,
		.count = SCALE_ONE,
		.weight = wait->wait_ns,
	};

	return sample_key_of(collector, &wait->process, wait->wait_class, &agg.sample)
		       ?: collector->sink.open_wait(collector->sink.context, &agg,
						    (const uint64_t *)wait->frames,
						    wait->nr_frames);
}

int drain_open_waits(struct collector *collector)
{
	if (!collector->programs.config.wait_stacks)
		return 0;
	collector->sink.forget_open_waits(collector->sink.context);
	return programs_open_waits(&collector->programs, on_open_wait, collector);
}
