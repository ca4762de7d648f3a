// SPDX-License-Identifier: BSD-2-Clause
/* Setting a collector up, and taking it down. */
#include <bpf/libbpf.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "collect/caches.h"
#include "collect/cgroup/choose.h"
#include "collect/live/dispatch_cost.h"
#include "collect/live/hotplug.h"
#include "collect/live/state.h"
#include "collect/memory_room.h"
#include "collect/shards.h"
#include "events/diagnose.h"

#define DEFAULT_TASKS 32768
#define DEFAULT_AGG_KEYS 32768
#define DEFAULT_AGG_KEYS_WITHOUT_STACKS 16384
#define DEFAULT_STACK_BYTES (32 << 10)
/* Room for cgroups of the target that are made again, some of whose old ids are never taken out. */
#define SPARE_WANTED 1024

DEFINE_CLEANUP(struct collector *, collector_free)

static int choose_hierarchy(struct collector *collector, const struct cacheblame_session_opts *opts,
			    struct cacheblame_error *err)
{
	if (!collector->counter_owner || opts->cgroup_hierarchy)
		return cgroup_mount_choose("", opts, &collector->mount, err);
	collector->mount = collector->counter_owner->mount;
	if (opts->pod_logs)
		snprintf(collector->mount.pod_logs, PATH_MAX, "%s", opts->pod_logs);
	return 0;
}

static int get_counters(struct collector *collector, const struct cacheblame_session_opts *opts,
			struct cacheblame_error *err)
{
	enum sampling_need need = SAMPLE_NOTHING;

	if (collector->counter_owner) {
		collector->counters = counter_fds_share(collector->counter_owner->counters);
		return 0;
	}
	if (opts->profile && opts->mode & CACHEBLAME_MODE_ON_CPU)
		need = SAMPLE_EVERYTHING;
	else if (opts->mode != CACHEBLAME_MODE_COUNT)
		need = SAMPLE_MISSES;
	return counter_fds_new(opts, need, &collector->counters, err);
}

static int choose_unwinder(struct collector *collector, const struct cacheblame_session_opts *opts)
{
	static const enum unwinder unwinders[] = {
		[CACHEBLAME_UNWIND_DWARF] = UNWINDER_DWARF,
		[CACHEBLAME_UNWIND_FP] = UNWINDER_FP,
		[CACHEBLAME_UNWIND_LBR] = UNWINDER_LBR,
		[CACHEBLAME_UNWIND_NONE] = UNWINDER_LEAF,
	};
	struct config *config = &collector->programs.config;

	enum cacheblame_unwind unwind = opts->profile ? opts->unwind : CACHEBLAME_UNWIND_NONE;
	int ret = 0;

	if (unwind == CACHEBLAME_UNWIND_AUTO)
		unwind = config->whole_machine ? CACHEBLAME_UNWIND_FP : CACHEBLAME_UNWIND_DWARF;
	if (unwind == CACHEBLAME_UNWIND_DWARF && !programs_can_copy_stacks()) {
		unwind = CACHEBLAME_UNWIND_FP;
		ret = warnings_add(
			&collector->warnings, "dwarf-unavailable",
			"dwarf stacks need bpf_task_pt_regs, which came with Linux 5.15; using frame pointers (`unwind` fp)");
	}
	if (unwind == CACHEBLAME_UNWIND_LBR && !programs_keep_branches())
		ret = warnings_add(
			&collector->warnings, "lbr-wiped",
			"this kernel wipes the branch records at each context switch, so lbr stacks hold only the calls made since the thread last waited, and the reported cost leaves that wiping out; use `unwind` dwarf, or Linux 6.15");
	if (unwind == CACHEBLAME_UNWIND_DWARF)
		config->stack_bytes =
			opts->stack_bytes ? roundup(opts->stack_bytes, 8) : DEFAULT_STACK_BYTES;
	collector->unwinder = unwind;
	config->unwinder = unwinders[unwind];
	return ret;
}

static enum cacheblame_by grain_for(const struct cacheblame_session_opts *opts)
{
	bool by_cpu = opts->by == CACHEBLAME_BY_CPU;

	/* A live view takes every grouping from one snapshot. */
	if (opts->by == CACHEBLAME_BY_THREAD || (by_cpu && opts->mode != CACHEBLAME_MODE_COUNT))
		return CACHEBLAME_BY_THREAD;
	if ((opts->by == CACHEBLAME_BY_CGROUP || by_cpu) && !opts->profile)
		return CACHEBLAME_BY_CGROUP;
	return CACHEBLAME_BY_PROCESS;
}

static int configure(struct collector *collector, const struct cacheblame_session_opts *opts,
		     struct cacheblame_error *err)
{
	struct config *config = &collector->programs.config;
	const struct cgroup_mount *mount = &collector->mount;
	struct counter_fds *counters = collector->counters;

	collector->deltas = (struct delta_reader){ .programs = &collector->programs,
						   .counters = counters,
						   .names = &collector->names,
						   .grain = grain_for(opts) };
	collector->samplers =
		(struct samplers){ .programs = &collector->programs, .counters = counters };
	collector->max_overhead = opts->max_overhead;
	collector->billed.whole_process = opts->flags & CACHEBLAME_BILL_PROCESS;
	collector->budget_share = collector->slowdown = 1;
	collector->topology = topology_read("");
	if (strlen(collector->mount.pod_logs) < sizeof(collector->topology.pod_logs))
		memcpy(collector->topology.pod_logs, collector->mount.pod_logs,
		       strlen(collector->mount.pod_logs));
	collector->hierarchies.wanted =
		!mount->asked_for &&
		(opts->by == CACHEBLAME_BY_CGROUP || config->whole_machine || config->by_cgroup);

	config->group_leaders = counter_fds_group_leaders(counters);
	config->nr_counters = counters->nr_counters;
	config->nr_cpus = counters->nr_cpus;
	config->all_cpus = counters->all_cpus;
	config->hierarchy_id = mount->hierarchy_id;
	config->per_cpu = opts->by == CACHEBLAME_BY_CPU;
	config->cgroups_only = collector->deltas.grain == CACHEBLAME_BY_CGROUP && !config->per_cpu;
	config->follow_waits = opts->mode & CACHEBLAME_MODE_OFF_CPU;
	config->wait_stacks = config->follow_waits && opts->profile;
	config->windows = opts->flags & CACHEBLAME_STRICT_OVERHEAD;
	config->may_share_slices =
		config->cgroups_only && config->all_cpus && !config->follow_waits;
	/* A sample's age is told by the clock, so its slice's start has to be too. */
	config->counter_keeps_time =
		!config->follow_waits && counter_fds_first_keeps_time(counters);

	collector->watches = calloc(counters->nr_cpus, sizeof(*collector->watches));
	if (!collector->watches ||
	    warnings_merge(&collector->warnings, &counters->plan->warnings) ||
	    choose_unwinder(collector, opts))
		return fail_no_memory(err);
	if (!mount->directory[0] &&
	    warnings_add(
		    &collector->warnings, "no-cgroupfs",
		    "no cgroup hierarchy is mounted, so cgroups appear by id; try: mount -t cgroup2 cgroup2 /sys/fs/cgroup"))
		return fail_no_memory(err);
	if (mount->controller) {
		int ret = programs_find_controller(mount->controller, &config->v1_controller, err);

		if (ret)
			return ret;
	}
	return samplers_plan(&collector->samplers, opts, &collector->warnings, err);
}

static uint64_t room_for_rings(const struct cacheblame_session_opts *opts)
{
	CLEANUP(memory_limits_free) struct memory_limits limits = {};
	uint64_t resident, room = memory_room_read(&limits, &resident).bytes;

	return MIN(room, opts->max_memory ?: UINT64_MAX);
}

static int load(struct collector *collector, const struct cacheblame_session_opts *opts,
		struct cacheblame_error *err)
{
	struct config *config = &collector->programs.config;
	int nr_cpus = cpu_list_count(&collector->counters->cpus);
	struct program_sizes sizes = {
		.tasks = opts->max_tasks ?: DEFAULT_TASKS,
		.agg_keys = opts->max_stacks
				    ?: opts->profile ? DEFAULT_AGG_KEYS
						     : DEFAULT_AGG_KEYS_WITHOUT_STACKS,
		.wanted = collector->target.wanted.len + SPARE_WANTED,
		.samplers = collector->samplers.len,
		.history_rings = collector->samplers.nr_rings,
	};

	if (opts->profile)
		sizes.stack_ring_bytes = shard_ring_fit(
			shard_ring_bytes(nr_cpus, config->unwinder == UNWINDER_DWARF), nr_cpus,
			room_for_rings(opts));
	comparison_plan(collector);
	config->wake_at_keys = sizes.agg_keys / 4;
	config->shard_mask = shard_count(nr_cpus) - 1;
	config->key_batch = shard_key_batch(nr_cpus, sizes.agg_keys);
	return spare_programs_load(collector->owners_spares, &collector->programs, &sizes, err);
}

/* An offline CPU has no counters until it comes online. */
static int open_cpus(struct collector *collector, struct cacheblame_error *err)
{
	struct cpu_list online;
	int ret = cpu_list_of_system("", "online", &online, err);

	cpu_list_for_each(cpu, &collector->counters->cpus) {
		collector->programs.cpus[cpu].watched = true;
		collector->programs.cpus[cpu].counters_detached = true;
		if (!ret && cpu_list_has(&online, cpu))
			ret = cpus_open_counters(collector, cpu, err);
		if (ret == -ENODEV)
			ret = 0;
	}
	return ret;
}

static int watch(const struct collector *collector, int fd, struct cacheblame_error *err)
{
	struct epoll_event readable = { .events = EPOLLIN };

	if (epoll_ctl(collector->epoll_fd, EPOLL_CTL_ADD, fd, &readable))
		return fail_errno(err, -errno, "cannot watch the session's descriptors");
	return 0;
}

static int open_timer(const struct collector *collector, int *fd, struct cacheblame_error *err)
{
	*fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (*fd < 0)
		return fail_errno(err, -errno, "cannot make the session's descriptors");
	return watch(collector, *fd, err);
}

static int open_descriptors(struct collector *collector, struct cacheblame_error *err)
{
	int ret;

	collector->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (collector->epoll_fd < 0)
		return fail_errno(err, -errno, "cannot make the session's descriptors");
	ret = open_timer(collector, &collector->timer_fd, err);
	if (!ret && collector->programs.config.windows)
		ret = open_timer(collector, &collector->windows.timer_fd, err);
	if (ret)
		return ret;
	collector->hotplug_fd = hotplug_listen();
	return watch(collector, collector->programs.maps.notices, err)
		       ?: (collector->hotplug_fd >= 0 ? watch(collector, collector->hotplug_fd, err)
						      : 0);
}

static int name_present_cgroups(struct collector *collector, struct cacheblame_error *err)
{
	const struct collector *owner = collector->counter_owner;
	struct cgroup_names *names = &collector->names.cgroups;
	/* The owner may know names whose files are gone by now. */
	int ret = owner ? aliases_merge(&names->namer.known, &owner->names.cgroups.namer.known) : 0;

	ret = ret ?: cgroup_names_scan(names, &collector->mount) ?: namer_look(&names->namer, &collector->mount);
	return ret ? fail_errno(err, ret, "cannot list the cgroups in %s",
				collector->mount.directory)
		   : 0;
}

static int warn_of_unseen_tasks(struct collector *collector, struct cacheblame_error *err)
{
	const struct config *config = &collector->programs.config;

	if (collector->programs.control->pid_level && !is_of_given_tasks(config) &&
	    warnings_add(
		    &collector->warnings, "pid-namespace",
		    "tasks outside this PID namespace are counted, but have no ids and no user symbols, and their waits count only from when they first run; in a container, share the host's PID namespace"))
		return fail_no_memory(err);
	return 0;
}

/* With shared counters the owner's figure is used, since it would count the switches of a trial. */
static int measure_dispatch(struct collector *collector, struct cacheblame_error *err)
{
	struct cacheblame_error cause;

	if (collector->counter_owner) {
		collector->dispatch_ns = collector->counter_owner->dispatch_ns;
		collector->dispatch_is_assumed = collector->counter_owner->dispatch_is_assumed;
		return 0;
	}
	if (dispatch_cost_measure(&collector->dispatch_ns, &cause) == 0)
		return 0;
	collector->dispatch_ns = USUAL_DISPATCH_NS;
	collector->dispatch_is_assumed = true;
	if (collector->max_overhead > 0 &&
	    warnings_add(
		    &collector->warnings, "cost-assumed",
		    "the tool's own cost and `max_overhead` assume %d ns for each call of a BPF program, which could not be measured (%s)",
		    USUAL_DISPATCH_NS, cause.message))
		return fail_no_memory(err);
	return 0;
}

static int try_samplers(struct collector *collector, struct cacheblame_error *err)
{
	if (samplers_measure_cost(&collector->samplers, collector->dispatch_ns,
				  &collector->warnings))
		return fail_no_memory(err);
	/* The cost is first reviewed after a second, which may be the whole run. */
	samplers_fit_budget(&collector->samplers, collector->max_overhead,
			    sysconf(_SC_NPROCESSORS_ONLN));
	return samplers_try(&collector->samplers, err);
}

static int set_up(struct collector *collector, const struct cacheblame_session_opts *opts,
		  struct cacheblame_error *err)
{
	struct target *target = &collector->target;
	struct programs *programs = &collector->programs;
	int ret;

	/* First what the user may have got wrong, then what the machine may refuse. */
	ret = choose_hierarchy(collector, opts, err) ?:
	      target_resolve(target, opts, &collector->mount, &programs->config, &collector->warnings, err) ?:
	      get_counters(collector, opts, err) ?: diagnose_session_needs(err);
	if (ret)
		return ret;

	ret = configure(collector, opts, err) ?: load(collector, opts, err) ?:
	      open_descriptors(collector, err) ?: drain_open(collector, err) ?:
	      target_install(target, programs, err) ?: open_cpus(collector, err);
	if (ret)
		return ret;

	/* From here on the programs report what changes, so what is present can be listed. */
	programs->control->wait_threshold_ns = SHORTEST_WAIT_THRESHOLD_NS;
	return programs_attach(programs, err) ?: measure_dispatch(collector, err) ?:
	       target_mark_present_tasks(programs, err) ?:
	       name_present_cgroups(collector, err) ?: warn_of_unseen_tasks(collector, err) ?: try_samplers(collector, err);
}

int collector_open(const struct cacheblame_session_opts *opts, struct collector *counter_owner,
		   struct collector **opened, struct cacheblame_error *err)
{
	CLEANUP(collector_freep) struct collector *collector = calloc(1, sizeof(*collector));
	int ret;

	if (!collector)
		return fail_no_memory(err);
	collector->epoll_fd = collector->timer_fd = collector->hotplug_fd = -1;
	collector->windows.timer_fd = -1;
	collector->counter_owner = counter_owner;
	collector->owners_spares = counter_owner ? counter_owner->spares : NULL;
	ret = set_up(collector, opts, err);
	if (ret)
		return ret;
	/* Programs that were used before bring their counts along. */
	if (collector->owners_spares)
		collector->preemptions = programs_preemptions(&collector->programs);
	collector->pending = report_blank(collector);
	collector->earlier = opts->profile ? report_blank(collector) : NULL;
	if (!collector->pending || (opts->profile && !collector->earlier))
		return fail_no_memory(err);
	*opened = take(collector);
	return 0;
}

int collector_set_sink(struct collector *collector, const struct stack_sink *sink, int fd,
		       struct cacheblame_error *err)
{
	collector->sink = *sink;
	return watch(collector, fd, err);
}

int collector_keep_programs(struct collector *collector)
{
	collector->spares = calloc(1, sizeof(*collector->spares));
	return collector->spares ? 0 : -ENOMEM;
}

static void release_programs(struct collector *collector)
{
	if (collector->owners_spares && collector->pending) {
		programs_detach(&collector->programs);
		/* This also waits for those that are still running. */
		if (!cpus_flush(collector, FLUSH_STOP, NULL))
			spare_programs_put(collector->owners_spares, &collector->programs);
	}
	programs_close(&collector->programs);
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	samplers_free(&collector->samplers);
	run_resume_owner(collector);
	drain_close(collector);
	closep(&collector->epoll_fd);
	closep(&collector->timer_fd);
	closep(&collector->hotplug_fd);
	closep(&collector->windows.timer_fd);
	stratum_free(&collector->windows.stratum);
	release_programs(collector);
	spare_programs_free(collector->spares);
	counter_fds_release(collector->counters);
	target_free(&collector->target);
	delta_reader_free(&collector->deltas);
	activity_log_free(&collector->activity);
	names_free(&collector->names);
	snapshot_free(collector->pending);
	snapshot_free(collector->earlier);
	warnings_free(&collector->warnings);
	free(collector->watches);
	free(collector);
}

int collector_fd(const struct collector *collector)
{
	return collector->epoll_fd;
}

const struct event_info *collector_events(const struct collector *collector, size_t *nr_events)
{
	*nr_events = collector->counters->plan->nr_events;
	return collector->counters->plan->events;
}

enum cacheblame_unwind collector_unwinder(const struct collector *collector)
{
	return collector->unwinder;
}

const struct warnings *collector_warnings(const struct collector *collector)
{
	return &collector->warnings;
}
