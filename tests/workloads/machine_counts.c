// SPDX-License-Identifier: BSD-2-Clause
/*
 * machine_counts CPU...: a witness that shares nothing with the tool. For each byte of input, it
 * prints the page faults and context switches on those CPUs so far, from plain read()s.
 */
#include <err.h>

#include "base/cpu_list.h"
#include "events/perf.h"

static const uint64_t events[] = { PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_CONTEXT_SWITCHES };
static int counters[ARRAY_SIZE(events)][CPU_LIMIT];

static uint64_t sum(const int *fds, int count)
{
	uint64_t total = 0, value;

	for (int i = 0; i < count; i++) {
		if (read(fds[i], &value, sizeof(value)) != sizeof(value))
			err(1, "read");
		total += value;
	}
	return total;
}

int main(int argc, char **argv)
{
	int nr_cpus = MIN(argc - 1, CPU_LIMIT);

	for (size_t event = 0; event < ARRAY_SIZE(events); event++) {
		struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
						.config = events[event] };

		for (int i = 0; i < nr_cpus; i++) {
			counters[event][i] =
				perf_open(&attr, -1, strtol(argv[i + 1], NULL, 10), -1);
			if (counters[event][i] < 0)
				errx(1, "cannot count on CPU %s", argv[i + 1]);
		}
	}
	while (getchar() != EOF)
		dprintf(STDOUT_FILENO, "%lu %lu\n", sum(counters[0], nr_cpus),
			sum(counters[1], nr_cpus));
	return 0;
}
