// SPDX-License-Identifier: BSD-2-Clause
/* From the collector's running sums to finished snapshots. */
#include "collect/cgroup/labels.h"
#include "collect/health.h"
#include "collect/live/state.h"
#include "events/event_list.h"

/* Slots of pressure double in length when a snapshot would hold more than this many. */
#define MOST_SLOTS 512

struct snapshot *report_blank(const struct collector *collector)
{
	const struct config *config = &collector->programs.config;
	const struct event_plan *plan = collector->counters->plan;
	struct snapshot *snapshot = snapshot_new(plan->events, plan->nr_events);

	if (!snapshot)
		return NULL;
	snapshot->began_ns = collector->read_until_ns - collector->programs.control->start_ns;
	snapshot->wall_ns = collector->wall_start_ns + snapshot->began_ns;
	snapshot->slot_ns = PRESSURE_SLOT_NS;
	snapshot->whole_machine = config->whole_machine;
	snapshot->has_runqueue = collector->programs.control->has_runqueue;
	snapshot->has_waits = config->follow_waits;
	snapshot->has_delays = config->follow_waits;
	snapshot->may_have_gaps = config->windows;
	snapshot->topology = collector->topology;

	for (size_t event = 0; event < plan->nr_events; event++)
		snapshot->events[event].sampled = false;
	for (size_t i = 0; i < collector->samplers.len; i++) {
		size_t event = collector->samplers.at[i].event;

		snapshot->events[event].sampled = true;
		snapshot->sampling[event].has_reload = config->reload_samplers >> i & 1;
		snapshot->sampling[event].has_blame = config->blame_samplers >> i & 1;
	}
	return snapshot;
}

static int bound_slots(struct snapshot *snapshot, uint64_t span_ns)
{
	uint64_t slot_ns = snapshot->slot_ns;

	while (span_ns / slot_ns > MOST_SLOTS)
		slot_ns *= 2;
	return slot_ns == snapshot->slot_ns ? 0 : snapshot_widen_slots(snapshot, slot_ns);
}

static int end_epoch(struct collector *collector, enum flush_job job, struct cacheblame_error *err)
{
	collector->programs.epoch++;
	collector->epoch_began_ns = now_ns();
	return cpus_flush(collector, job, err);
}

static int drain_epoch(struct collector *collector)
{
	struct snapshot *pending = collector->pending;
	uint64_t age_ns = collector->epoch_began_ns - collector->programs.control->start_ns;
	int ret = bound_slots(pending, age_ns - pending->began_ns) ?: drain_aggregates(collector) ?: comparison_end_epoch(collector);

	if (!ret && collector->sink.epoch_done)
		ret = collector->sink.epoch_done(collector->sink.context);
	return ret;
}

int report_end_epoch(struct collector *collector, struct cacheblame_error *err)
{
	int ret = end_epoch(collector, FLUSH_SPLIT, err);

	if (ret)
		return ret;
	ret = drain_epoch(collector);
	return ret ? fail_errno(err, ret, "cannot read the samples") : 0;
}

static uint32_t count_measured_cpus(const struct collector *collector)
{
	uint32_t count = 0;

	cpu_list_for_each(cpu, &collector->counters->cpus)
		count += !collector->programs.cpus[cpu].counters_detached;
	return count;
}

static int warn_of_steal(struct collector *collector)
{
	struct steal before = collector->steal;

	if (!collector->programs.config.reload_samplers)
		return 0;
	collector->steal = steal_read("");
	if (!steal_is_heavy(before, collector->steal))
		return 0;
	return warnings_add(
		&collector->pending->warnings, "stolen-time",
		"the hypervisor took over a tenth of the CPUs' busy time; that stretches slices, so reload and blame may be far too high");
}

static int warn_of_preemptions(struct collector *collector)
{
	uint64_t before = collector->preemptions;

	collector->preemptions = programs_preemptions(&collector->programs);
	if (collector->preemptions <= before)
		return 0;
	return warnings_add(
		&collector->pending->warnings, "programs-preempted",
		"the kernel preempted the programs that follow execs, renames and cgroups, and skipped them meanwhile: a task may have an earlier name, or have entered or left the target unseen. A kernel booted with preempt=lazy does so less often");
}

static bool has_unnamed_pod(const struct snapshot *snapshot)
{
	struct cgroup_labels labels;

	dict_for_each_key(owner, &snapshot->tasks) {
		if (cgroup_labels_parse(owner->cgroup, &snapshot->aliases, &labels) &&
		    *labels.at[LABEL_POD_UID] && !*labels.at[LABEL_POD])
			return true;
	}
	return false;
}

static int add_aliases(struct collector *collector)
{
	struct namer *namer = &collector->names.cgroups.namer;
	struct snapshot *pending = collector->pending;

	if (namer_look(namer, &collector->mount) || aliases_merge(&pending->aliases, &namer->known))
		return -ENOMEM;
	if (!namer_lacks_logs(namer) || !has_unnamed_pod(pending))
		return 0;
	return warnings_add(
		&pending->warnings, "pods-unnamed",
		"pods appear by their UIDs, since their names come from %s/pods, which cannot be listed (%s); give the folder that holds it as `pod_logs`",
		cgroup_mount_pod_logs(&collector->mount), strerror(-namer->logs.failure));
}

static int warn_of_unreported_mappings(struct collector *collector)
{
	if (!collector->programs.config.data_samplers ||
	    !programs_unreported_mappings(&collector->programs))
		return 0;
	return warnings_add(
		&collector->pending->warnings, "allocations-lost",
		"some calls of mmap() may have gone unseen, so their memory may be taken for what was mapped there before, and its reuse for sharing");
}

static int read_everything(struct collector *collector, bool open_waits)
{
	struct snapshot *pending = collector->pending;
	struct delta_reader *deltas = &collector->deltas;

	pending->duration_ns += deltas->closed_ns - collector->read_until_ns;
	pending->nr_cpus = MAX(pending->nr_cpus, count_measured_cpus(collector));
	collector->read_until_ns = deltas->closed_ns;

	/* What changes as tasks run on is read first, and new cgroups' names before their tasks. */
	return self_stats_add_delta(collector) ?: programs_fetch_queued(&collector->programs) ?: drain_notices(collector) ?:
	       (open_waits ? drain_open_waits(collector) : 0) ?:
	       delta_reader_add_live(deltas, pending) ?: drain_notices(collector) ?:
	       delta_reader_add_rest(deltas, pending) ?: drain_epoch(collector) ?: windows_end_stratum(collector) ?:
	       warn_of_steal(collector) ?: warn_of_preemptions(collector) ?: warn_of_unreported_mappings(collector) ?: add_aliases(collector);
}

static int flush_and_read(struct collector *collector, enum flush_job job, bool open_waits,
			  struct cacheblame_error *err)
{
	int ret;

	collector->deltas.closed_ns = collector->programs.control->stop_ns = now_ns();
	ret = end_epoch(collector, job, err);
	if (ret)
		return ret;
	ret = read_everything(collector, open_waits);
	if (ret)
		return fail_errno(err, ret, "cannot read the counts");
	/* A counter that this very flush found stopped is reported with the figures it spoilt. */
	return cpus_check_hotplug(collector, err);
}

int report_stop(struct collector *collector, struct cacheblame_error *err)
{
	int ret = moves_review(collector, err);

	collector->programs.control->phase = PHASE_STOPPED;
	return flush_and_read(collector, FLUSH_STOP, true, err) ?: ret;
}

static int bring_up_to_date(struct collector *collector, bool open_waits,
			    struct cacheblame_error *err)
{
	switch (collector->programs.control->phase) {
	case PHASE_LOADED:
		return fail_usage(err, "the session has not been started");
	case PHASE_MEASURING:
		return moves_review(collector, err)
			       ?: flush_and_read(collector, FLUSH_SPLIT, open_waits, err);
	default:
		return 0;
	}
}

int report_catch_up(struct collector *collector, struct cacheblame_error *err)
{
	return bring_up_to_date(collector, false, err);
}

/* Each CPU's sampler may be anywhere in its period at the end, and at each change of period. */
static uint64_t slack_at_end(const struct snapshot *snapshot, size_t event)
{
	const struct sampling *sampling = &snapshot->sampling[event];
	uint64_t period = sampling->period;

	if (!period)
		period = sampling->samples ? 4 * sampling->weight / sampling->samples : 1000;
	return period * snapshot->nr_cpus;
}

static void describe_samplers(struct collector *collector, const struct snapshot *snapshot,
			      bool since_start, struct sampler_health *by_event)
{
	const struct event_list *list = event_plan_list(collector->counters->plan);
	const struct self_stats *stats = &collector->last_stats;

	for (size_t i = 0; i < collector->samplers.len; i++) {
		const struct sampler *sampler = &collector->samplers.at[i];
		const struct event_spec *spec = &list->specs[sampler->event];
		struct sampler_health *health = &by_event[sampler->event];

		*health = (struct sampler_health){
			.slack = slack_at_end(snapshot, sampler->event) + sampler->slack -
				 (since_start ? 0 : collector->reported_slack[i]),
			.handler_events =
				stats->probed_events[i] / MAX(stats->probed_overflows[i], 1),
			.throttles = stats->throttles[i] -
				     (since_start ? 0 : collector->reported_throttles[i]),
			.cap_is_too_low = sampler->cap_is_too_low,
			.precise = event_spec_is_precise(spec),
			.maskable =
				spec->unit == UNIT_CORE && machine_masks_overflows(&list->machine),
		};
		/* It is no loss that none were taken in a gap, or beside another session's. */
		if (collector->was_paused || snapshot->gap_ns)
			health->slack = INT64_MAX;
		if (!since_start) {
			collector->reported_slack[i] = sampler->slack;
			collector->reported_throttles[i] = stats->throttles[i];
		}
	}
}

static int finish(struct collector *collector, const struct snapshot *nameless, bool since_start,
		  struct snapshot **finished, struct cacheblame_error *err)
{
	CLEANUP(snapshot_freep)
	struct snapshot *snapshot = snapshot_rewrite(nameless, names_apply, &collector->names);
	CLEANUP(warnings_free) struct warnings later = {};
	struct sampler_health samplers[EVENT_LIMIT] = {};

	if (!snapshot)
		return fail_no_memory(err);
	describe_samplers(collector, snapshot, since_start, samplers);

	later = snapshot->warnings;
	snapshot->warnings = (struct warnings){};
	if (warnings_merge(&snapshot->warnings, &collector->warnings) ||
	    hierarchy_review(collector, &snapshot->warnings) ||
	    warnings_merge(&snapshot->warnings, &later) || health_check(snapshot, samplers))
		return fail_no_memory(err);
	*finished = take(snapshot);
	return 0;
}

static bool keep_processes(struct owner *owner, void *context UNUSED)
{
	if (owner->cpu != NO_ID)
		return false;
	*owner = owner_reduce(owner, CACHEBLAME_BY_PROCESS);
	return true;
}

static int add_to_total(struct snapshot *total, const struct snapshot *part)
{
	uint64_t slot_ns = MAX(total->slot_ns, part->slot_ns);

	if (slot_ns != total->slot_ns && snapshot_widen_slots(total, slot_ns))
		return -ENOMEM;
	return snapshot_merge(total, part, keep_processes, NULL)
		       ?: bound_slots(total, total->duration_ns) ?: snapshot_bound_pairs(total);
}

int collector_snapshot(struct collector *collector, struct snapshot **snapshot,
		       struct cacheblame_error *err)
{
	CLEANUP(snapshot_freep) struct snapshot *next = NULL;
	int ret = bring_up_to_date(collector, false, err);

	if (ret)
		return ret;
	next = report_blank(collector);
	if (!next || windows_warn(collector) ||
	    (collector->earlier && add_to_total(collector->earlier, collector->pending)))
		return fail_no_memory(err);
	delta_reader_close(&collector->deltas, collector->pending);
	ret = finish(collector, collector->pending, false, snapshot, err);

	snapshot_free(collector->pending);
	collector->pending = take(next);
	collector->was_paused = collector->sampling_paused;
	names_sweep(&collector->names, collector->earlier);
	return ret;
}

int collector_total(struct collector *collector, struct snapshot **snapshot,
		    struct cacheblame_error *err)
{
	CLEANUP(snapshot_freep) struct snapshot *total = NULL;
	int ret = bring_up_to_date(collector, true, err);

	if (ret)
		return ret;
	total = snapshot_rewrite(collector->earlier, NULL, NULL);
	if (!total || (collector->pending->duration_ns && add_to_total(total, collector->pending)))
		return fail_no_memory(err);
	return finish(collector, total, true, snapshot, err);
}

void collector_name(struct collector *collector, struct sample_key *key)
{
	struct owner thread = key->owner;

	names_apply(&key->owner, &collector->names);
	if (!key->thread.start_ns && !key->thread.tid)
		return;
	thread.tid = (int)key->thread.tid ?: NO_ID;
	thread.thread_start_ns = key->thread.start_ns;
	names_apply(&thread, &collector->names);
	key->thread = (struct sample_thread){ .tid = key->thread.tid, .comm = thread.thread_comm };
}
