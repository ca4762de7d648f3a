// SPDX-License-Identifier: BSD-2-Clause
/*
 * Measures a region of code. Needs no privileges.
 *
 *	cc region.c $(pkg-config --cflags --libs cacheblame) -o region && ./region [EVENTS]
 */
#include <cacheblame.h>
#include <inttypes.h>
#include <stdio.h>

static volatile char memory[16 << 20];

static void region(void)
{
	for (size_t i = 0; i < sizeof(memory); i += 64)
		memory[i]++;
}

static void print(struct cacheblame_counters *counters, size_t event)
{
	struct cacheblame_reading reading = { .size = sizeof(reading) };
	struct cacheblame_error err;

	if (cacheblame_counters_read(counters, event, &reading, &err)) {
		fprintf(stderr, "%s\n", err.message);
		return;
	}
	if (reading.reason) {
		printf("%s: not measured: %s\n", reading.event, reading.reason);
		return;
	}
	printf("%s: %" PRIu64 "%s%s\n", reading.event, reading.value,
	       reading.state == CACHEBLAME_SCALED ? " (scaled)" : "",
	       reading.user_only ? " (user mode)" : "");
	if (cacheblame_counters_hits(counters, event, &reading, NULL) == 0)
		printf("  hits: %" PRIu64 "\n", reading.value);
}

int main(int argc, char **argv)
{
	struct cacheblame_counters_opts opts = {
		.size = sizeof(opts),
		.events = argc > 1 ? argv[1] : "llc,page-faults",
	};
	struct cacheblame_counters *counters;
	struct cacheblame_error err;
	const char *warning;
	int ret = cacheblame_counters_open(&opts, &counters, &err);

	if (!ret)
		ret = cacheblame_counters_start(counters, &err);
	if (!ret) {
		region();
		ret = cacheblame_counters_stop(counters, &err);
	}
	if (ret)
		fprintf(stderr, "%s\n%s\n", err.message, err.remedy);
	for (size_t i = 0; !ret && i < cacheblame_counters_size(counters); i++)
		print(counters, i);
	for (size_t i = 0; !ret && (warning = cacheblame_counters_warning(counters, i, NULL)); i++)
		fprintf(stderr, "warning: %s\n", warning);
	cacheblame_counters_close(counters);
	return ret != 0;
}
