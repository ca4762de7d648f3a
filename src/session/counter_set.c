// SPDX-License-Identifier: BSD-2-Clause
/* Opening and closing counter sets. */
#include "session/counter_set.h"

#include <sched.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/sized.h"
#include "events/event_list.h"
#include "events/explain.h"
#include "events/perf.h"

#define DEFAULT_EVENTS "caches"

struct opener {
	const struct event_plan *plan;
	const struct event_list *list;
	const struct cacheblame_counters_opts *opts;
	struct cacheblame_counters *set;
	int cpu; /* -1 for any */
};

static int open_event(const struct opener *opener, struct perf_event_attr *attr, int group_fd)
{
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->disabled = group_fd < 0;
	attr->inherit = opener->opts->inherit;
	attr->enable_on_exec = opener->opts->from_exec && group_fd < 0;
	return perf_open(attr, opener->opts->pid, opener->cpu, group_fd);
}

static void close_counter(struct counter *counter)
{
	for (int kind = 0; kind < CPU_KIND_LIMIT; kind++)
		closep(&counter->fds[kind]);
	counter->leader = NULL;
}

/* On every kind of CPU where it is needed, or on none. `attr` is left as the kernel last saw it. */
static int open_counter(const struct opener *opener, const struct event_spec *spec,
			struct counter *leader, struct perf_event_attr *attr)
{
	const struct machine *machine = &opener->list->machine;
	struct counter *counter = &opener->set->counters[spec->position];

	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		int fd;

		if (event_spec_attr(machine, spec, kind, opener->opts->pid >= 0, attr))
			continue;
		fd = open_event(opener, attr, leader ? leader->fds[kind] : -1);
		if (fd < 0) {
			close_counter(counter);
			return fd;
		}
		counter->fds[kind] = fd;
		counter->leader = leader ?: counter;
		if (spec->unit != UNIT_CORE)
			break;
	}
	return counter->leader ? 0 : -ENOENT;
}

/* Only events that are multiplexed gain anything from a group. */
static struct counter *find_leader(const struct opener *opener, int event)
{
	for (int i = opener->plan->leader[event]; i < event; i++) {
		struct counter *counter = &opener->set->counters[opener->list->specs[i].position];

		if (counter->leader && counter->may_multiplex)
			return counter->leader;
	}
	return NULL;
}

static void set_not_counted(struct counter *counter, const char *reason)
{
	counter->event.presence = EVENT_NOT_COUNTED;
	snprintf(counter->event.reason, sizeof(counter->event.reason), "%s", reason);
}

/* Fails only for what would fail every event. */
static int add_counter(const struct opener *opener, int event, struct cacheblame_error *err)
{
	const struct event_spec *spec = &opener->list->specs[event];
	struct counter *counter = &opener->set->counters[spec->position];
	struct counter *leader = counter->may_multiplex ? find_leader(opener, event) : NULL;
	struct perf_event_attr attr = {};
	struct explanation why;
	struct host host;
	int ret = open_counter(opener, spec, leader, &attr);

	if (ret && leader)
		ret = open_counter(opener, spec, NULL, &attr);
	if (ret == -ESRCH)
		return fail(err, ret, "task %d has ended", opener->opts->pid);
	if (ret) {
		host_read("", &host);
		explain_perf_open(&host, &attr, opener->opts->pid < 0 ? opener->cpu : -1, ret,
				  &why);
		set_not_counted(counter, why.cause);
	}
	return 0;
}

static int add_clock(const struct opener *opener, struct cacheblame_error *err)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = true,
		.exclude_hv = true,
	};
	struct cacheblame_counters *set = opener->set;
	int fd;

	if (opener->cpu < 0 || !counter_set_works(set))
		return 0;
	fd = open_event(opener, &attr, -1);
	if (fd < 0)
		return fail_errno(err, fd, "cannot time the counters on CPU %d", opener->cpu);
	if (opener->opts->pid >= 0) {
		set->clock_fd = fd;
		return 0;
	}
	set->hotplug_fd = fd;
	if (ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		return fail_errno(err, -errno, "cannot watch CPU %d", opener->cpu);
	set->opened_ns = now_ns();
	return 0;
}

static struct cacheblame_counters *set_new(const struct event_list *list)
{
	struct cacheblame_counters *set =
		calloc(1, sizeof(*set) + list->nr_specs * sizeof(set->counters[0]));

	if (!set)
		return NULL;
	pthread_mutex_init(&set->lock, NULL);
	set->clock_fd = set->hotplug_fd = -1;
	set->nr_counters = list->nr_specs;
	for (size_t i = 0; i < list->nr_specs; i++) {
		const struct event_spec *spec = &list->specs[i];
		struct counter *counter = &set->counters[spec->position];
		int whole = event_list_superset(list, i);

		counter->event = spec->event;
		counter->event.subset_of = whole < 0 ? -1 : list->specs[whole].position;
		counter->may_multiplex = spec->unit == UNIT_CORE;
		counter->user_only = spec->narrowed;
		memset(counter->fds, -1, sizeof(counter->fds));
	}
	return set;
}

int counter_set_open(const struct event_plan *plan, int round,
		     const struct cacheblame_counters_opts *opts,
		     struct cacheblame_counters **opened, struct cacheblame_error *err)
{
	const struct event_list *list = event_plan_list(plan);
	CLEANUP(cacheblame_counters_closep) struct cacheblame_counters *set = set_new(list);
	const struct opener opener = { plan, list, opts, set, opts->one_cpu ? opts->cpu : -1 };
	int ret = set ? 0 : fail_no_memory(err);

	if (set)
		set->counting = opts->from_exec;
	for (int i = 0; i < (int)plan->nr_events && !ret; i++) {
		if (plan->events[i].presence != EVENT_PRESENT)
			continue;
		if (plan->round[i] == round)
			ret = add_counter(&opener, i, err);
		else
			set_not_counted(&set->counters[list->specs[i].position],
					"it is counted in another run");
	}
	ret = ret ?: add_clock(&opener, err);
	*opened = ret ? NULL : take(set);
	return ret;
}

bool counter_set_works(const struct cacheblame_counters *set)
{
	for (size_t i = 0; i < set->nr_counters; i++) {
		if (set->counters[i].leader)
			return true;
	}
	return false;
}

static int check_target(const struct cacheblame_counters_opts *opts, struct cpu_list *cpus,
			struct cacheblame_error *err)
{
	int ret;

	if (opts->pid < -1)
		return fail_usage(err, "%d is not a pid", opts->pid);
	if (opts->pid < 0 && (!opts->one_cpu || opts->inherit || opts->from_exec))
		return fail_usage(err,
				  "a pid of -1 needs one_cpu, and excludes inherit and from_exec");
	if (opts->cpu && !opts->one_cpu)
		return fail_usage(err, "cpu is %d, but one_cpu is not set", opts->cpu);
	if (opts->pid > 0 && sched_getscheduler(opts->pid) < 0 && errno == ESRCH)
		return fail(err, -ESRCH, "there is no task %d", opts->pid);
	ret = cpu_list_of_system("", "online", cpus, err);
	if (ret || !opts->one_cpu)
		return ret;
	if (!cpu_list_has(cpus, opts->cpu))
		return fail(err, -ENODEV, "there is no CPU %d online", opts->cpu);
	*cpus = (struct cpu_list){};
	cpu_list_add(cpus, opts->cpu);
	return 0;
}

static int gather_warnings(struct cacheblame_counters *set, const struct event_plan *plan)
{
	int ret = warnings_merge(&set->warnings, &plan->warnings);

	for (size_t i = 0; i < set->nr_counters && !ret; i++) {
		if (set->counters[i].leader && set->counters[i].user_only)
			ret = warnings_add(&set->warnings, "user-only",
					   "only user mode is counted, since it takes CAP_PERFMON "
					   "to count the kernel");
	}
	if (ret || counter_set_works(set))
		return ret;
	return warnings_add(&set->warnings, "no-events", "no event of the set works: %s",
			    set->counters[0].event.reason);
}

/* `code` is what the ring failed with, or 0. */
static int warn_if_unwatched(struct cacheblame_counters *set, int code)
{
	struct cacheblame_error why;

	if (!code || !counter_set_works(set))
		return 0;
	error_set_errno(&why, code, "cannot watch which programs the task runs");
	return warnings_add(&set->warnings, "execs-unwatched", "%s%s; %s", why.message,
			    code == -EPERM ? " (see ulimit -l)" : "", PRIVILEGED_EXEC_REASON);
}

int cacheblame_counters_open(const struct cacheblame_counters_opts *theirs,
			     struct cacheblame_counters **opened, struct cacheblame_error *err)
{
	CLEANUP(cacheblame_counters_closep) struct cacheblame_counters *set = NULL;
	CLEANUP(event_plan_freep) struct event_plan *plan = NULL;
	CLEANUP(exec_ring_close) struct exec_ring execs = {};
	CLEANUP(exec_watch_close) struct exec_watch children = {};
	struct plan_request request = { .root = "", .makes_do = true };
	struct cacheblame_counters_opts opts;
	struct cpu_list cpus;
	int unwatched;
	int ret = sized_import(&opts, sizeof(opts), theirs, err) ?: check_target(&opts, &cpus, err);

	*opened = NULL;
	if (ret)
		return ret;
	request.list = opts.events ?: DEFAULT_EVENTS;
	request.per_task = opts.pid >= 0;
	/* A thread that measures itself is not sent to CPUs that it has been kept from. */
	request.cpus = opts.pid || opts.one_cpu ? &cpus : NULL;
	/* Before the counters, so that no exec falls in between. The caller's own ends the set. */
	unwatched = opts.pid > 0 ? exec_ring_open(&execs, opts.pid) : 0;
	if (opts.inherit)
		exec_watch_open(&children, opts.pid);
	ret = event_plan_make(&request, &plan, err) ?: counter_set_open(plan, 0, &opts, &set, err);
	if (ret)
		return ret;
	if (gather_warnings(set, plan) || warn_if_unwatched(set, unwatched))
		return fail_no_memory(err);
	set->execs = execs;
	execs = (struct exec_ring){};
	set->children_unwatched = children.missed_some && counter_set_works(set);
	set->children = children;
	children = (struct exec_watch){};
	*opened = take(set);
	return 0;
}

void cacheblame_counters_close(struct cacheblame_counters *set)
{
	if (!set)
		return;
	for (size_t i = set->nr_counters; i--;)
		close_counter(&set->counters[i]);
	closep(&set->clock_fd);
	closep(&set->hotplug_fd);
	exec_ring_close(&set->execs);
	exec_watch_close(&set->children);
	warnings_free(&set->warnings);
	pthread_mutex_destroy(&set->lock);
	free(set);
}

size_t cacheblame_counters_size(const struct cacheblame_counters *set)
{
	return set->nr_counters;
}

const char *cacheblame_counters_warning(const struct cacheblame_counters *set, size_t index,
					const char **code)
{
	const struct {
		bool given;
		const char *code, *message;
	} late[] = {
		{ set->children_uncounted, "children-uncounted",
		  "a child is left out of the counts, since " PRIVILEGED_EXEC_REASON
		  "; a session counts it" },
		{ set->children_unwatched, "children-unwatched",
		  "cannot tell which programs the children ran, and " PRIVILEGED_EXEC_REASON
		  "; read the set more often, or raise ulimit -l" },
	};
	size_t next = set->warnings.list.len;

	for (size_t i = 0; i < ARRAY_SIZE(late); i++) {
		if (!late[i].given || next++ != index)
			continue;
		if (code)
			*code = late[i].code;
		return late[i].message;
	}
	return warnings_at(&set->warnings, index, code);
}
