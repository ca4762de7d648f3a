// SPDX-License-Identifier: BSD-2-Clause
/* Starting a collector, keeping it going, and stopping it. */
#include <bpf/bpf.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "collect/health.h"
#include "collect/live/state.h"

static bool is_measuring(const struct collector *collector)
{
	return collector->programs.control->phase == PHASE_MEASURING;
}

static void set_tick(const struct collector *collector, uint64_t tick_ns)
{
	struct itimerspec ticks = { .it_interval.tv_nsec = (long)tick_ns,
				    .it_value.tv_nsec = (long)tick_ns };

	timerfd_settime(collector->timer_fd, 0, &ticks, NULL);
}

/* The owner's epoch ends here, so that its curves hold no time without its samples. */
static int pause_owner(struct collector *collector, struct cacheblame_error *err)
{
	struct collector *counter_owner = collector->counter_owner;
	int ret = 0;

	if (!counter_owner || !collector->samplers.len)
		return 0;
	if (counter_owner->sampling_paused)
		return fail(err, -EBUSY, "another session is sampling with these counters");
	if (is_measuring(counter_owner))
		ret = report_end_epoch(counter_owner, err);
	if (ret)
		return ret;
	samplers_close_all(&counter_owner->samplers);
	counter_owner->sampling_paused = counter_owner->was_paused = collector->pauses_owner = true;
	return 0;
}

void run_resume_owner(struct collector *collector)
{
	struct collector *counter_owner = collector->counter_owner;
	struct cacheblame_error cause;

	if (!collector->pauses_owner)
		return;
	if (is_measuring(counter_owner) &&
	    (report_end_epoch(counter_owner, &cause) || cpus_open_samplers(counter_owner, &cause)))
		warnings_add(&counter_owner->warnings, "sampling-stopped",
			     "sampling did not resume: %s", cause.message);
	counter_owner->sampling_paused = collector->pauses_owner = false;
}

static int announce_process(const void *address UNUSED, const void *value, void *context)
{
	const struct stack_sink *sink = context;
	const struct task_entry *entry = value;

	return entry->process.pid > 0 ? sink->process_present(sink->context, entry->process.pid)
				      : 0;
}

static int announce_processes(struct collector *collector, struct cacheblame_error *err)
{
	const struct programs *programs = &collector->programs;
	int ret;

	if (!collector->sink.process_present)
		return 0;
	ret = map_for_each(programs->maps.tasks, sizeof(uint64_t), programs->entry_size,
			   announce_process, &collector->sink);
	return ret ? fail_errno(err, ret, "cannot read the processes' mappings") : 0;
}

static void start_clocks(struct collector *collector)
{
	uint64_t now = now_ns();

	collector->programs.control->start_ns = now;
	activity_log_distrust(&collector->activity, now / ACTIVITY_SLOT_NS + 1);
	collector->read_until_ns = collector->epoch_began_ns = now;
	collector->threshold_reviewed_ns = collector->cost_reviewed_ns = now;
	collector->pending->wall_ns = collector->wall_start_ns = clock_ns(CLOCK_REALTIME);
	collector_read_stats(collector, &collector->last_stats);
	collector->cost_reviewed = collector->last_stats.cost;
}

int collector_start(struct collector *collector, struct cacheblame_error *err)
{
	struct programs *programs = &collector->programs;
	int ret;

	if (programs->control->phase != PHASE_LOADED)
		return fail_usage(err, "a session starts only once");
	ret = pause_owner(collector, err) ?: cpus_check_hotplug(collector, err);
	if (ret)
		return ret;
	programs->control->phase = PHASE_MEASURING;
	samplers_calibrate(&collector->samplers);
	ret = programs_iterate_tasks(programs, ITER_TRACK, err) ?: announce_processes(collector, err) ?:
	      cpus_open_samplers(collector, err);
	if (ret)
		return ret;

	if (collector_target_gone(collector) &&
	    warnings_add(&collector->warnings, "target-gone",
			 "the target had ended before measuring began"))
		return fail_no_memory(err);

	if (hierarchy_survey(collector))
		return fail_no_memory(err);

	if (programs->config.reload_samplers)
		collector->steal = steal_read("");
	set_tick(collector, TICK_NS);
	start_clocks(collector);
	windows_start(collector);
	/* A sleeper that the task iterator had no room for is missing from every report. */
	collector->pending->lost[LOSS_TASKS] = collector->last_stats.lost[LOSS_TASKS];
	if (collector->last_stats.lost[LOSS_TASKS] &&
	    health_warn_of_loss(&collector->warnings, LOSS_TASKS))
		return fail_no_memory(err);
	return cpus_flush(collector, FLUSH_START, err);
}

int collector_stop(struct collector *collector, struct cacheblame_error *err)
{
	int ret;

	if (collector->programs.control->phase == PHASE_LOADED)
		return fail_usage(err, "the session has not been started");
	if (!is_measuring(collector))
		return 0;
	ret = report_stop(collector, err);
	set_tick(collector, 0);
	windows_stop(collector);
	samplers_close_all(&collector->samplers);
	epoll_ctl(collector->epoll_fd, EPOLL_CTL_DEL, collector->programs.maps.notices, NULL);
	drain_close(collector);
	run_resume_owner(collector);
	return ret;
}

/* No entry is no proof of death, since the map may have been full. */
static bool has_proof_of_life(const struct programs *programs)
{
	struct task_entry entry = {};
	uint64_t address;

	if (bpf_map_get_next_key(programs->maps.tasks, NULL, &address) == -ENOENT)
		return false;
	if (!programs->config.windows)
		return true;
	/* A task that ended between two windows keeps its entry until it is reaped. */
	bpf_map_lookup_elem(programs->maps.tasks, &address, &entry);
	return !ENTRY_TAIL(&entry, programs->config)->exited_ns;
}

bool collector_target_gone(struct collector *collector)
{
	struct programs *programs = &collector->programs;
	const struct config *config = &programs->config;

	if (!is_measuring(collector) || !is_of_given_tasks(config) || config->from_exec)
		return false;
	return !has_proof_of_life(programs) &&
	       programs_iterate_tasks(programs, ITER_COUNT, NULL) == 0 &&
	       !programs->control->iter_found;
}

static bool epoch_is_over(const struct collector *collector)
{
	const struct programs *programs = &collector->programs;

	if (!collector->samplers.len && !programs->config.follow_waits)
		return false;
	return now_ns() - collector->epoch_began_ns >= EPOCH_NS ||
	       programs->control->agg_keys > (int32_t)programs->config.wake_at_keys;
}

/* Now and not only for a snapshot, by when a short job's files may be gone. */
static int look_for_names(struct collector *collector, struct cacheblame_error *err)
{
	if (now_ns() - collector->named_ns < TICK_NS / 2)
		return 0;
	collector->named_ns = now_ns();
	return namer_look(&collector->names.cgroups.namer, &collector->mount) ? fail_no_memory(err)
									      : 0;
}

int collector_work(struct collector *collector, struct cacheblame_error *err)
{
	volatile struct control *control = collector->programs.control;
	bool reads_stacks = control->stacks_backed_up;
	uint64_t ticks;
	int ret;

	if (read(collector->timer_fd, &ticks, sizeof(ticks)) < 0 && errno != EAGAIN)
		return fail_errno(err, -errno, "cannot read the session's timer");
	control->loader_woken = false;
	ret = is_measuring(collector) ? windows_work(collector, err) : 0;
	if (ret)
		return ret;
	/* Tuning comes first: if stacks are piling up, reading them takes a while. */
	ret = is_measuring(collector) ? tune(collector) : 0;
	/* A stack's files can take long to read, while a period that is too short loses samples. */
	reads_stacks |= now_ns() >= collector->samplers.settled_ns;
	ret = ret ?: drain_notices(collector) ?: (reads_stacks ? drain_stacks(collector) : 0);
	if (ret)
		return fail_errno(err, ret, "cannot read what the BPF programs sent");

	ret = look_for_names(collector, err) ?: cpus_check_hotplug(collector, err);
	if (ret || !is_measuring(collector))
		return ret;
	ret = epoch_is_over(collector) ? report_end_epoch(collector, err) : 0;
	return ret ?: moves_review_if_due(collector, err);
}
