// SPDX-License-Identifier: BSD-2-Clause
/*
 * The kernel checks a group against an empty PMU, so one that opens may never run: the NMI
 * watchdog and other programs' pinned events come first. Only enabling it tells. The probe is not
 * pinned itself, as that could push another program's pinned event into its error state for good.
 */
#include "events/probe.h"

#include <sys/ioctl.h>

#include "base/clock.h"
#include "events/perf.h"

/* The kernel rotates events once a tick. This is ten ticks at the lowest rate. */
#define PATIENCE_NS (100 * NS_PER_MS)
/* Far less than a turn. An event that waited no longer was put on the PMU at once. */
#define START_SLACK_NS (20 * NS_PER_US)
/* Further CPUs to try when the first has no counter at all. */
#define OTHER_CPU_LIMIT 8
/* Never reached while probing, and within the range of every PMU. */
#define IDLE_PERIOD (1 << 30)

struct probe_trial {
	int fds[COUNTER_USE_LIMIT + RESERVED_USE_LIMIT + 1]; /* the last for `keeps_one_free` */
	size_t nr_fds;
	struct cpu_list affinity;
	bool moved;
};

static int next_wanted(const struct probe *probe, int kind, int after)
{
	struct cpu_list cpus = probe->machine->kinds[kind].cpus;

	cpu_list_intersect(&cpus, &probe->wanted);
	return cpu_list_next(&cpus, after);
}

/* A task's events run only where the task may. */
static void keep_allowed_cpus(struct cpu_list *cpus)
{
	struct cpu_list allowed = {};

	if (!cpu_list_get_affinity(&allowed))
		*cpus = allowed;
}

int probe_reserve_pmu(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE,
					.config = PERF_COUNT_HW_CPU_CYCLES,
					.disabled = true,
					.exclude_kernel = true,
					.exclude_guest = true };

	return perf_open(&attr, 0, -1, -1);
}

struct event_spec probe_own_event(const struct machine *machine, const char *name)
{
	struct event_spec spec;

	event_spec_of_def(machine, event_def_find(name), &spec);
	spec.modifiers = (struct event_modifiers){ .user = true, .host = true };
	return spec;
}

void probe_init(struct probe *probe, const struct machine *machine, const struct cpu_list *cpus,
		bool per_task)
{
	*probe = (struct probe){ .machine = machine, .per_task = per_task };
	memset(&probe->wanted, 0xff, sizeof(probe->wanted));
	if (cpus)
		probe->wanted = *cpus;
	else if (per_task)
		keep_allowed_cpus(&probe->wanted);
	for (int kind = 0; kind < CPU_KIND_LIMIT; kind++)
		probe->cpus[kind] = kind < machine->nr_kinds ? next_wanted(probe, kind, -1) : -1;
}

int probe_cpu(const struct probe *probe, int kind)
{
	return probe->per_task ? -1 : probe->cpus[kind];
}

bool probe_error_is_absence(int code)
{
	return code == -ENOENT || code == -EINVAL || code == -EOPNOTSUPP || code == -ENXIO ||
	       code == -ENODEV || code == -ENOSPC || code == -EBUSY;
}

static int open_use(const struct probe *probe, struct counter_use use, int kind, int leader,
		    struct perf_event_attr *attr)
{
	int ret = event_spec_attr(probe->machine, use.spec, kind, probe->per_task, attr);

	if (ret)
		return ret;
	attr->disabled = leader < 0;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (use.sampler) {
		attr->sample_period = IDLE_PERIOD;
		attr->precise_ip = use.spec->precise[kind];
		if (use.spec->traced)
			return -EOPNOTSUPP;
	}
	return perf_open(attr, probe->per_task ? 0 : -1, probe_cpu(probe, kind), leader);
}

int probe_open(const struct probe *probe, struct counter_use use, int kind,
	       struct perf_event_attr *attr)
{
	CLEANUP(closep) int fd = open_use(probe, use, kind, -1, attr);

	return MIN(fd, 0);
}

int probe_open_counter(const struct probe *probe, struct event_spec *spec, int kind,
		       struct perf_event_attr *attr)
{
	struct counter_use use = { .spec = spec };
	int ret = probe_open(probe, use, kind, attr);

	if (ret != -EOPNOTSUPP || spec->unit != UNIT_CORE || spec->modifiers.host ||
	    spec->modifiers.guest)
		return ret;
	spec->modifiers.host = true;
	ret = probe_open(probe, use, kind, attr);
	spec->modifiers.host = spec->lost_guests = !ret;
	return ret;
}

bool probe_opens_behind(const struct probe *probe, struct event_spec *leader,
			struct event_spec *member, int kind)
{
	struct perf_event_attr attr;
	CLEANUP(closep)
	int first = open_use(probe, (struct counter_use){ .spec = leader }, kind, -1, &attr);
	CLEANUP(closep) int second = -1;

	if (first >= 0)
		second =
			open_use(probe, (struct counter_use){ .spec = member }, kind, first, &attr);
	return second >= 0;
}

bool probe_takes_period(const struct probe *probe, struct event_spec *spec, int kind,
			uint64_t period)
{
	CLEANUP(closep) int fd = -1;
	struct perf_event_attr attr;

	if (event_spec_attr(probe->machine, spec, kind, probe->per_task, &attr))
		return false;
	attr.disabled = true;
	attr.sample_period = period;
	attr.precise_ip = spec->precise[kind];
	fd = perf_open(&attr, probe->per_task ? 0 : -1, probe_cpu(probe, kind), -1);
	return fd >= 0 && !ioctl(fd, PERF_EVENT_IOC_PERIOD, &period);
}

struct probe_reading probe_read(int fd)
{
	struct probe_reading reading;

	return read(fd, &reading, sizeof(reading)) == sizeof(reading) ? reading
								      : (struct probe_reading){};
}

static void trial_end(struct probe_trial *trial)
{
	/* Members first: closing the leader would set each of them running on its own. */
	while (trial->nr_fds)
		close(trial->fds[--trial->nr_fds]);
	if (trial->moved)
		cpu_list_set_affinity(&trial->affinity);
}

static bool move_to_cpu(struct probe_trial *trial, int cpu)
{
	struct cpu_list only = {};

	cpu_list_add(&only, cpu);
	trial->moved = !cpu_list_get_affinity(&trial->affinity) && !cpu_list_set_affinity(&only);
	return trial->moved;
}

/* Returns 1 if the event has run since it was enabled, or gets a turn within `patience_ns`. */
static int await_running(int fd, bool per_task, uint64_t patience_ns)
{
	uint64_t start = now_ns();

	for (;;) {
		uint64_t waited = now_ns() - start;
		struct probe_reading reading = probe_read(fd);

		if (reading.running_ns)
			return patience_ns ||
			       reading.enabled_ns < reading.running_ns + START_SLACK_NS;
		/* With a coarse clock, neither time may have moved yet. */
		if (waited >= (reading.enabled_ns ? patience_ns : PATIENCE_NS))
			return 0;
		/* A task's events are rotated only while it runs. */
		if (!per_task)
			nanosleep(&(struct timespec){ .tv_nsec = NS_PER_MS }, NULL);
	}
}

/* AMD hands a precise sampler to IBS, a PMU of its own that cannot join the group. */
static bool takes_counter(const struct probe *probe, struct counter_use use, int kind)
{
	bool on_amd = probe->machine->kinds[kind].model.family & ANY_AMD;

	return use.spec->codes[kind].exists && !use.spec->derived &&
	       !(on_amd && use.sampler && use.spec->precise[kind]);
}

/* One of the live counters of an Intel guest is its host's fixed one for instructions. */
static bool leaves_fixed_counter(const struct probe *probe, const struct counter_use *uses,
				 size_t nr_uses, int kind)
{
	for (size_t i = 0; i < nr_uses; i++) {
		if (uses[i].spec->event.role == ROLE_INSTRUCTIONS)
			return false;
	}
	return probe->machine->kinds[kind].model.family & ANY_INTEL && probe->live_counters > 1;
}

static int trial_add(struct probe_trial *trial, const struct probe *probe, struct counter_use use,
		     int kind)
{
	struct perf_event_attr attr;
	int fd = open_use(probe, use, kind, trial->nr_fds ? trial->fds[0] : -1, &attr);

	if (fd >= 0)
		trial->fds[trial->nr_fds++] = fd;
	return MIN(fd, 0);
}

/* Returns as probe_together(), or -ENOSPC if the events would not even fit an empty PMU. */
static int run_group(const struct probe *probe, const struct counter_use *uses, size_t nr_uses,
		     int kind, uint64_t patience_ns)
{
	/* Every general counter can count this, and no fixed one. */
	struct event_spec filler = probe_own_event(probe->machine, "branch-misses");
	CLEANUP(trial_end) struct probe_trial trial = {};
	bool uses_core = false;
	int ret = 0;

	for (size_t i = 0; i < nr_uses && !ret; i++) {
		if (!takes_counter(probe, uses[i], kind))
			continue;
		uses_core |= uses[i].spec->unit == UNIT_CORE;
		ret = trial_add(&trial, probe, uses[i], kind);
	}
	for (size_t i = 0; uses_core && i < probe->nr_reserved && !ret; i++) {
		if (takes_counter(probe, probe->reserved[i], kind))
			ret = trial_add(&trial, probe, probe->reserved[i], kind);
	}
	if (!ret && uses_core && probe->keeps_one_free)
		ret = trial_add(&trial, probe, (struct counter_use){ .spec = &filler }, kind);
	if (ret)
		return probe_error_is_absence(ret) ? -ENOSPC : ret;
	if (!trial.nr_fds)
		return 1;
	if (uses_core && probe->live_counters &&
	    trial.nr_fds + leaves_fixed_counter(probe, uses, nr_uses, kind) >
		    (size_t)probe->live_counters)
		return -ENOSPC;
	/* Where the thread may not go, that the group opened is all that can be known. */
	if (probe->per_task && !move_to_cpu(&trial, probe->cpus[kind]))
		return 1;
	if (ioctl(trial.fds[0], PERF_EVENT_IOC_ENABLE, 0))
		return -errno;
	return await_running(trial.fds[0], probe->per_task, patience_ns);
}

/* One CPU whose counters are all held must not decide for the rest of its kind. */
static int run_elsewhere(struct probe *probe, const struct counter_use *use, int kind)
{
	int first = probe->cpus[kind], cpu = first;

	for (int tries = 0; tries < OTHER_CPU_LIMIT; tries++) {
		cpu = next_wanted(probe, kind, cpu);
		if (cpu < 0)
			break;
		probe->cpus[kind] = cpu;
		if (run_group(probe, use, 1, kind, 0) > 0)
			return 1;
	}
	probe->cpus[kind] = first;
	return 0;
}

static int run_on_kind(struct probe *probe, const struct counter_use *uses, size_t nr_uses,
		       int kind, bool patient)
{
	int ret = run_group(probe, uses, nr_uses, kind, 0);

	if (ret || !patient || probe->waited_in_vain)
		return ret;
	if (nr_uses == 1 && !probe->shared && run_elsewhere(probe, uses, kind))
		return 1;
	ret = run_group(probe, uses, nr_uses, kind, PATIENCE_NS);
	probe->shared |= ret > 0;
	probe->waited_in_vain = !ret;
	return ret;
}

int probe_together(struct probe *probe, const struct counter_use *uses, size_t nr_uses,
		   bool patient)
{
	int ret = 1;

	for (int kind = 0; kind < CPU_KIND_LIMIT && ret > 0; kind++) {
		if (probe->cpus[kind] >= 0)
			ret = run_on_kind(probe, uses, nr_uses, kind, patient);
	}
	return ret == -ENOSPC ? 0 : ret;
}

void probe_copies(const struct machine *machine, int kind, struct event_spec *first,
		  struct event_spec *rest, probe_work *work, void *context, struct copies *copies)
{
	CLEANUP(trial_end) struct probe_trial trial = {};
	struct probe probe;

	*copies = (struct copies){};
	probe_init(&probe, machine, NULL, true);
	if (probe.cpus[kind] < 0 ||
	    (machine->nr_kinds > 1 && !move_to_cpu(&trial, probe.cpus[kind])))
		return;
	for (struct event_spec *next = first; next && trial.nr_fds < COUNTER_USE_LIMIT;
	     next = rest) {
		if (trial_add(&trial, &probe, (struct counter_use){ .spec = next }, kind))
			break;
	}
	/* Each member that leaves makes the group smaller, until it runs. */
	while (trial.nr_fds && (ioctl(trial.fds[0], PERF_EVENT_IOC_ENABLE, 0) ||
				!await_running(trial.fds[0], true, 1))) {
		ioctl(trial.fds[0], PERF_EVENT_IOC_DISABLE, 0);
		close(trial.fds[--trial.nr_fds]);
	}
	if (trial.nr_fds && work)
		work(trial.fds[0], context);
	if (trial.nr_fds)
		ioctl(trial.fds[0], PERF_EVENT_IOC_DISABLE, 0);
	for (; (size_t)copies->count < trial.nr_fds; copies->count++)
		copies->values[copies->count] = probe_read(trial.fds[copies->count]).value;
}
