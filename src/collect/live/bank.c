// SPDX-License-Identifier: BSD-2-Clause
#include "collect/live/bank.h"

#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "events/diagnose.h"
#include "events/perf.h"
#include "events/probe.h"

/* For programs, maps, links and the files that give symbols. */
#define SPARE_DESCRIPTORS 768

DEFINE_CLEANUP(struct bank *, bank_release)

static int choose_cpus(struct bank *bank, const char *text, struct cpu_list *online,
		       struct cacheblame_error *err)
{
	struct cpu_list possible;
	char listed[128];
	int ret;

	ret = cpu_list_of_system("", "possible", &possible, err)
		      ?: cpu_list_of_system("", "online", online, err);
	if (ret)
		return ret;
	bank->nr_cpus = cpu_list_last(&possible) + 1;
	bank->all_cpus = !text;
	bank->cpus = possible;
	if (!text)
		return 0;

	ret = cpu_list_parse(text, &bank->cpus, err);
	if (ret)
		return ret;
	cpu_list_format(online, listed, sizeof(listed));
	cpu_list_for_each(cpu, &bank->cpus) {
		if (!cpu_list_has(&possible, cpu))
			return with_remedy(err, fail_usage(err, "this machine has no CPU %d", cpu),
					   "its online CPUs are %s", listed);
	}
	cpu_list_intersect(online, &bank->cpus);
	if (!cpu_list_count(online))
		return with_remedy(err, fail(err, -ENODEV, "every CPU of '%s' is offline", text),
				   "the online CPUs are %s", listed);
	return 0;
}

/* Where the hard limit is too low as well, the open that fails says so. */
static void make_room_for_descriptors(const struct bank *bank)
{
	/* Beside the counters, a CPU may have samplers for two sessions, a witness and a side band.
	 */
	rlim_t per_cpu = bank->nr_counters + 2 * MIN(bank->nr_counters, SAMPLED_EVENT_LIMIT) + 2;
	rlim_t needed = cpu_list_count(&bank->cpus) * per_cpu + SPARE_DESCRIPTORS;
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= needed)
		return;
	limit.rlim_cur = MIN(limit.rlim_cur + needed, limit.rlim_max);
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int allocate_slots(struct bank *bank, struct cacheblame_error *err)
{
	size_t slots;

	for (size_t event = 0; event < bank->plan->nr_events; event++) {
		if (bank->plan->events[event].presence == EVENT_PRESENT)
			bank->event_of[bank->nr_counters++] = event;
	}
	slots = bank->nr_cpus * (bank->nr_counters + 1);
	bank->generations = calloc(bank->nr_cpus, sizeof(*bank->generations));
	bank->fds = calloc(slots, sizeof(*bank->fds));
	if (bank->fds)
		memset(bank->fds, -1, slots * sizeof(*bank->fds));
	return bank->generations && bank->fds ? 0 : fail_no_memory(err);
}

int bank_new(const struct cacheblame_session_opts *opts, enum sampling_need sampling,
	     struct bank **made, struct cacheblame_error *err)
{
	CLEANUP(bank_releasep) struct bank *bank = calloc(1, sizeof(*bank));
	struct cpu_list online;
	struct plan_request request = {
		.root = "",
		.list = opts->events,
		.cpus = &online,
		.sampling = sampling,
		.leaves_a_counter = opts->leave_a_counter,
	};
	int ret;

	if (!bank)
		return fail_no_memory(err);
	bank->users = 1;
	ret = choose_cpus(bank, opts->cpus, &online, err) ?: event_plan_make(&request, &bank->plan, err) ?: allocate_slots(bank, err);
	if (ret)
		return ret;
	make_room_for_descriptors(bank);
	*made = take(bank);
	return 0;
}

struct bank *bank_share(struct bank *bank)
{
	bank->users++;
	return bank;
}

static void close_cpu(struct bank *bank, int cpu)
{
	for (size_t counter = 0; counter < bank->nr_counters; counter++) {
		int *fd = &bank->fds[cpu * bank->nr_counters + counter];

		/* A map lets go of an event only later, and until then it would hold its counter.
		 */
		if (*fd >= 0)
			ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
		closep(fd);
	}
	closep(&bank->fds[bank_witness_slot(bank, cpu)]);
}

void bank_release(struct bank *bank)
{
	if (!bank || --bank->users)
		return;
	for (int cpu = 0; bank->fds && cpu < bank->nr_cpus; cpu++)
		close_cpu(bank, cpu);
	free(bank->fds);
	free(bank->generations);
	event_plan_free(bank->plan);
	free(bank);
}

size_t bank_counter_of(const struct bank *bank, size_t event)
{
	size_t counter = 0;

	while (bank->event_of[counter] != event)
		counter++;
	return counter;
}

uint64_t bank_group_leaders(const struct bank *bank)
{
	uint64_t leaders = 0;

	for (size_t counter = 0; counter < bank->nr_counters; counter++) {
		size_t event = bank->event_of[counter];

		leaders |= (uint64_t)(bank->plan->leader[event] == (int)event) << counter;
	}
	return leaders;
}

/* With :H, an event's times can stand still while a virtual machine runs. */
bool bank_first_counter_keeps_time(const struct bank *bank)
{
	struct perf_event_attr attr;

	cpu_list_for_each(cpu, &bank->cpus) {
		if (!event_plan_attr(bank->plan, bank->event_of[0], cpu, false, &attr))
			return !attr.exclude_guest;
	}
	return false;
}

/* Opens the group that begins at `*counter`, and moves that past it. */
static int open_group(struct bank *bank, int cpu, size_t *counter, struct cacheblame_error *err)
{
	uint64_t leaders = bank_group_leaders(bank);
	int leader_fd = -1;

	do {
		size_t event = bank->event_of[*counter];
		struct perf_event_attr attr;
		int fd;

		/* This kind of CPU lacks the event. The programs count its time as uncovered. */
		if (event_plan_attr(bank->plan, event, cpu, false, &attr))
			continue;
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr.disabled = leader_fd < 0;
		fd = perf_open(&attr, -1, cpu, leader_fd);
		if (fd < 0)
			return diagnose_perf_open(bank->plan->events[event].name, &attr, cpu, fd,
						  err);
		bank->fds[cpu * bank->nr_counters + *counter] = fd;
		if (leader_fd < 0)
			leader_fd = fd;
	} while (++*counter < bank->nr_counters && !(leaders >> *counter & 1));

	if (leader_fd >= 0 && ioctl(leader_fd, PERF_EVENT_IOC_ENABLE, 0))
		return fail_errno(err, -errno, "cannot start the counters of CPU %d", cpu);
	return 0;
}

static int open_witness(struct bank *bank, int cpu, struct cacheblame_error *err)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.pinned = true };
	int fd = perf_open(&attr, -1, cpu, -1);

	if (fd < 0)
		return diagnose_perf_open("time", &attr, cpu, fd, err);
	bank->fds[bank_witness_slot(bank, cpu)] = fd;
	return 0;
}

int bank_open_cpu(struct bank *bank, int cpu, struct cacheblame_error *err)
{
	int ret;

	close_cpu(bank, cpu);
	ret = open_witness(bank, cpu, err);
	for (size_t counter = 0; !ret && counter < bank->nr_counters;)
		ret = open_group(bank, cpu, &counter, err);
	if (ret) {
		close_cpu(bank, cpu);
		return ret;
	}
	closep(&bank->plan->reservation);
	bank->generations[cpu]++;
	return 0;
}

double bank_peak_rate(const struct bank *bank, size_t event)
{
	size_t counter = bank_counter_of(bank, event);
	double peak = 0;

	cpu_list_for_each(cpu, &bank->cpus) {
		int fd = bank_fd(bank, cpu, counter);
		struct probe_reading reading = fd < 0 ? (struct probe_reading){} : probe_read(fd);

		/* A shorter while says nothing about the rate. */
		if (reading.running_ns > NS_PER_MS)
			peak = MAX(peak,
				   (double)reading.value * NS_PER_S / (double)reading.running_ns);
	}
	return peak;
}
