// SPDX-License-Identifier: BSD-2-Clause
#include "collect/live/counter_fds.h"

#include <sys/ioctl.h>

#include "base/clock.h"
#include "collect/live/programs.h"
#include "events/diagnose.h"
#include "events/perf.h"
#include "events/probe.h"

DEFINE_CLEANUP(struct counter_fds *, counter_fds_release)

static int choose_cpus(struct counter_fds *counters, const char *text, struct cpu_list *online,
		       struct cacheblame_error *err)
{
	struct cpu_list possible;
	char listed[128];
	int ret;

	ret = cpu_list_of_system("", "possible", &possible, err)
		      ?: cpu_list_of_system("", "online", online, err);
	if (ret)
		return ret;
	counters->nr_cpus = cpu_list_last(&possible) + 1;
	counters->all_cpus = !text;
	counters->cpus = possible;
	if (!text)
		return 0;

	ret = cpu_list_parse(text, &counters->cpus, err);
	if (ret)
		return ret;
	cpu_list_format(online, listed, sizeof(listed));
	cpu_list_for_each(cpu, &counters->cpus) {
		if (!cpu_list_has(&possible, cpu))
			return with_remedy(err, fail_usage(err, "this machine has no CPU %d", cpu),
					   "its online CPUs are %s", listed);
	}
	cpu_list_intersect(online, &counters->cpus);
	if (!cpu_list_count(online))
		return with_remedy(err, fail(err, -ENODEV, "every CPU of '%s' is offline", text),
				   "the online CPUs are %s", listed);
	return 0;
}

static int allocate_slots(struct counter_fds *counters, struct cacheblame_error *err)
{
	size_t slots;

	for (size_t event = 0; event < counters->plan->nr_events; event++) {
		if (counters->plan->events[event].presence == EVENT_PRESENT)
			counters->event_of[counters->nr_counters++] = event;
	}
	slots = counters->nr_cpus * (counters->nr_counters + 1);
	counters->generations = calloc(counters->nr_cpus, sizeof(*counters->generations));
	counters->fds = calloc(slots, sizeof(*counters->fds));
	if (counters->fds)
		memset(counters->fds, -1, slots * sizeof(*counters->fds));
	return counters->generations && counters->fds ? 0 : fail_no_memory(err);
}

int counter_fds_new(const struct cacheblame_session_opts *opts, enum sampling_need sampling,
		    struct counter_fds **made, struct cacheblame_error *err)
{
	CLEANUP(counter_fds_releasep) struct counter_fds *counters = calloc(1, sizeof(*counters));
	struct cpu_list online;
	struct plan_request request = {
		.root = "",
		.list = opts->events,
		.cpus = &online,
		.sampling = sampling,
		.leaves_a_counter = opts->leave_a_counter,
		.data = opts->flags & CACHEBLAME_DATA,
		.kernel_decodes_ibs = opts->flags & CACHEBLAME_DATA && programs_get_ibs_data(),
	};
	int ret;

	if (!counters)
		return fail_no_memory(err);
	counters->users = 1;
	ret = choose_cpus(counters, opts->cpus, &online, err) ?: event_plan_make(&request, &counters->plan, err) ?: allocate_slots(counters, err);
	if (ret)
		return ret;
	*made = take(counters);
	return 0;
}

struct counter_fds *counter_fds_share(struct counter_fds *counters)
{
	counters->users++;
	return counters;
}

static void close_cpu(struct counter_fds *counters, int cpu)
{
	for (size_t counter = 0; counter < counters->nr_counters; counter++) {
		int *fd = &counters->fds[cpu * counters->nr_counters + counter];

		/* A map lets go of an event only later, and until then it would hold its counter.
		 */
		if (*fd >= 0)
			ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
		closep(fd);
	}
	closep(&counters->fds[counter_fds_clock_slot(counters, cpu)]);
}

void counter_fds_release(struct counter_fds *counters)
{
	if (!counters || --counters->users)
		return;
	for (int cpu = 0; counters->fds && cpu < counters->nr_cpus; cpu++)
		close_cpu(counters, cpu);
	free(counters->fds);
	free(counters->generations);
	event_plan_free(counters->plan);
	free(counters);
}

size_t counter_fds_index_of(const struct counter_fds *counters, size_t event)
{
	size_t counter = 0;

	while (counter < counters->nr_counters && counters->event_of[counter] != event)
		counter++;
	return counter < counters->nr_counters ? counter : NO_COUNTER;
}

uint64_t counter_fds_group_leaders(const struct counter_fds *counters)
{
	uint64_t leaders = 0;

	for (size_t counter = 0; counter < counters->nr_counters; counter++) {
		size_t event = counters->event_of[counter];

		leaders |= (uint64_t)(counters->plan->leader[event] == (int)event) << counter;
	}
	return leaders;
}

/* With :H, an event's times can stand still while a virtual machine runs. */
bool counter_fds_first_keeps_time(const struct counter_fds *counters)
{
	struct perf_event_attr attr;

	cpu_list_for_each(cpu, &counters->cpus) {
		if (!event_plan_attr(counters->plan, counters->event_of[0], cpu, false, &attr))
			return !attr.exclude_guest;
	}
	return false;
}

/* Opens the group that begins at `*counter`, and moves that past it. */
static int open_group(struct counter_fds *counters, int cpu, size_t *counter,
		      struct cacheblame_error *err)
{
	uint64_t leaders = counter_fds_group_leaders(counters);
	int leader_fd = -1;

	do {
		size_t event = counters->event_of[*counter];
		struct perf_event_attr attr;
		int fd;

		/* This kind of CPU lacks the event. The programs count its time as uncovered. */
		if (event_plan_attr(counters->plan, event, cpu, false, &attr))
			continue;
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr.disabled = leader_fd < 0;
		fd = perf_open(&attr, -1, cpu, leader_fd);
		if (fd < 0)
			return diagnose_perf_open(counters->plan->events[event].name, &attr, cpu,
						  fd, err);
		counters->fds[cpu * counters->nr_counters + *counter] = fd;
		if (leader_fd < 0)
			leader_fd = fd;
	} while (++*counter < counters->nr_counters && !(leaders >> *counter & 1));

	if (leader_fd >= 0 && ioctl(leader_fd, PERF_EVENT_IOC_ENABLE, 0))
		return fail_errno(err, -errno, "cannot start the counters of CPU %d", cpu);
	return 0;
}

static int open_clock_event(struct counter_fds *counters, int cpu, struct cacheblame_error *err)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.pinned = true };
	int fd = perf_open(&attr, -1, cpu, -1);

	if (fd < 0)
		return diagnose_perf_open("time", &attr, cpu, fd, err);
	counters->fds[counter_fds_clock_slot(counters, cpu)] = fd;
	return 0;
}

int counter_fds_open_cpu(struct counter_fds *counters, int cpu, struct cacheblame_error *err)
{
	int ret;

	close_cpu(counters, cpu);
	ret = open_clock_event(counters, cpu, err);
	for (size_t counter = 0; !ret && counter < counters->nr_counters;)
		ret = open_group(counters, cpu, &counter, err);
	if (ret) {
		close_cpu(counters, cpu);
		return ret;
	}
	closep(&counters->plan->reservation);
	counters->generations[cpu]++;
	return 0;
}

double counter_fds_peak_rate(const struct counter_fds *counters, size_t event)
{
	size_t counter = counter_fds_index_of(counters, event);
	double peak = 0;

	if (counter == NO_COUNTER)
		return 0;
	cpu_list_for_each(cpu, &counters->cpus) {
		int fd = counter_fds_at(counters, cpu, counter);
		struct probe_reading reading = fd < 0 ? (struct probe_reading){} : probe_read(fd);

		/* A shorter while says nothing about the rate. */
		if (reading.running_ns > NS_PER_MS)
			peak = MAX(peak,
				   (double)reading.value * NS_PER_S / (double)reading.running_ns);
	}
	return peak;
}
