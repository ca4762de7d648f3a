// SPDX-License-Identifier: BSD-2-Clause
/*
 * count_self [-p PID] [-c CPU] [-e EVENTS] [-r TIMES] [-s COMMAND] [CPU...]
 *
 * Opens a counter set through the library: for itself, a task, or with -1 all. Then on each CPU
 * named, or else where it is, it causes 1000 of each miss event and 3000 of each other event, plus
 * the event's index; with -r, that many times. With -s, it first runs a shell command. Prints a
 * line of JSON for each reading.
 */
#include <cacheblame.h>
#include <inttypes.h>

#include "base/util.h"
#include "tests/guest/testpmu/client.h"
#include "tests/workloads/bind.h"

static struct cacheblame_error error;

static void check(int ret)
{
	if (ret)
		errx(1, "%s", error.message);
}

static struct cacheblame_reading read_event(struct cacheblame_counters *set, size_t event)
{
	struct cacheblame_reading reading = { .size = sizeof(reading) };

	check(cacheblame_counters_read(set, event, &reading, &error));
	return reading;
}

static void cause_events(struct cacheblame_counters *set, int pmu, long times)
{
	for (size_t i = 0; i < cacheblame_counters_size(set) * times; i++) {
		size_t index = i % cacheblame_counters_size(set);
		const char *name = read_event(set, index).event;
		uint64_t event = testpmu_event_named(name);

		if (event != TESTPMU_NO_EVENT)
			testpmu_add(pmu, event, (strstr(name, "misses") ? 1000 : 3000) + index);
	}
}

static void print(struct cacheblame_counters *set, size_t event)
{
	struct cacheblame_reading reading = read_event(set, event), hits = { .size = sizeof(hits) };
	int refusal = cacheblame_counters_hits(set, event, &hits, NULL);

	printf("{\"event\": \"%s\", \"state\": %d, \"value\": %" PRIu64 ", \"raw\": %" PRIu64
	       ", \"enabled\": %" PRIu64 ", \"running\": %" PRIu64 ", \"user_only\": %d, "
	       "\"reason\": \"%s\", \"hits\": %" PRId64 "}\n",
	       reading.event, reading.state, reading.value, reading.raw, reading.enabled_ns,
	       reading.running_ns, reading.user_only, reading.reason ?: "",
	       refusal ?: (int64_t)hits.value);
}

int main(int argc, char **argv)
{
	struct cacheblame_counters_opts opts = { .size = sizeof(opts) };
	struct cacheblame_counters *set;
	int option, ret, pmu = testpmu_open();
	const char *command = NULL;
	long times = 1;

	while ((option = getopt(argc, argv, "p:c:e:r:s:")) != -1) {
		if (option == 'p') {
			opts.pid = (int)strtol(optarg, NULL, 10);
		} else if (option == 'c') {
			opts.one_cpu = true;
			opts.cpu = (int)strtol(optarg, NULL, 10);
		} else if (option == 'e') {
			opts.events = optarg;
		} else if (option == 'r') {
			times = strtol(optarg, NULL, 10);
		} else if (option == 's') {
			command = optarg;
		}
	}
	check(cacheblame_counters_open(&opts, &set, &error));
	/* The readings of a set that cannot start say why. */
	ret = cacheblame_counters_start(set, &error);
	check(ret == -ENODEV ? 0 : ret);
	/* NOLINTNEXTLINE(cert-env33-c): the command is the test's own. */
	if (command && system(command))
		errx(1, "%s failed", command);
	if (optind == argc)
		cause_events(set, pmu, times);
	for (int i = optind; i < argc; i++) {
		bind_to_cpu(strtol(argv[i], NULL, 10));
		cause_events(set, pmu, times);
	}
	check(cacheblame_counters_stop(set, &error));
	cause_events(set, pmu, 1);
	for (size_t i = 0; i < cacheblame_counters_size(set); i++)
		print(set, i);
	cacheblame_counters_close(set);
	return 0;
}
