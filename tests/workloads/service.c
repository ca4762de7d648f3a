// SPDX-License-Identifier: BSD-2-Clause
/*
 * Processes shaped like services and their neighbours, on the cache model of a guest's test PMU.
 *
 *   service MS NAME:KEY=VALUE,... ...
 *
 * Each runs for MS milliseconds under its NAME, and then prints a line of JSON with its loads and
 * CPU time. A request takes about 1 us for each load with the steady clock. The keys are:
 *
 *   cpu       where it runs
 *   threads   how many serve, each with a working set of its own
 *   lines     the working set
 *   walk      1 to go through it in order, and not at random
 *   loads     from it, for each request
 *   fresh     lines of new data for each request, which always miss
 *   uneven    1 for requests of a quarter to four times that size
 *   pause     microseconds of sleep after a request, on average; with 0 it never waits
 *   on, off   the mean lengths of its two alternating phases, in milliseconds
 *   lull      the percentage of its usual requests that it serves while off
 *   surge     more fresh lines for each request while on
 *   traffic   the seed of the phases; processes with the same one change together
 */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/util.h"
#include "bind.h"
#include "tests/guest/testpmu/client.h"

#define BATCH 16
#define FRESH_START (TESTPMU_LINE_LIMIT / 2)
#define MOST_THREADS 8

enum key {
	CPU,
	THREADS,
	LINES,
	WALK,
	LOADS,
	FRESH,
	UNEVEN,
	PAUSE,
	ON,
	OFF,
	LULL,
	SURGE,
	TRAFFIC
};

static char *const key_names[] = { "cpu",   "threads", "lines",	  "walk", "loads",
				   "fresh", "uneven",  "pause",	  "on",	  "off",
				   "lull",  "surge",   "traffic", NULL };

struct worker {
	pthread_t thread;
	uint64_t random;
	uint64_t traffic;
	uint64_t phase_end_ns;
	bool is_off;
	uint32_t position;
	uint32_t fresh_position;
	uint64_t loads;
};

static uint32_t settings[TRAFFIC + 1] = { [THREADS] = 1, [LINES] = 1, [LOADS] = BATCH };
static uint64_t start_ns, end_ns;
static int pmu;

static uint32_t draw(uint64_t *state, uint32_t below)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (*state >> 32) * below >> 32;
}

/* Between a half and one and a half of `mean`. */
static uint64_t around(uint64_t *state, uint64_t mean)
{
	return mean * (50 + draw(state, 101)) / 100;
}

static void sleep_until(uint64_t ns)
{
	struct timespec until = { (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static void follow_phases(struct worker *worker, uint64_t now)
{
	while (settings[OFF] && now >= worker->phase_end_ns) {
		worker->is_off = !worker->is_off;
		worker->phase_end_ns +=
			around(&worker->traffic, settings[worker->is_off ? OFF : ON] * NS_PER_MS);
	}
}

static uint32_t next_line(struct worker *worker, bool fresh)
{
	if (fresh)
		return FRESH_START + worker->fresh_position++ % FRESH_START;
	return settings[WALK] ? worker->position++ % settings[LINES]
			      : draw(&worker->random, settings[LINES]);
}

static void load(struct worker *worker, uint32_t count, bool fresh)
{
	uint32_t lines[BATCH];

	worker->loads += count;
	for (uint32_t batch; (batch = MIN(count, BATCH)); count -= batch) {
		for (uint32_t i = 0; i < batch; i++)
			lines[i] = next_line(worker, fresh);
		testpmu_touch(pmu, lines, batch);
	}
}

static void serve_request(struct worker *worker)
{
	uint32_t quarters = settings[UNEVEN] ? 1 << draw(&worker->random, 5) : 4;

	load(worker, settings[FRESH] + (worker->is_off ? 0 : settings[SURGE]), true);
	load(worker, settings[LOADS] * quarters / 4, false);
}

static void *serve(void *argument)
{
	struct worker *worker = argument;

	for (uint64_t now; (now = now_ns()) < end_ns;) {
		follow_phases(worker, now);
		if (worker->is_off && !settings[LULL]) {
			sleep_until(MIN(worker->phase_end_ns, end_ns));
			continue;
		}
		if (!worker->is_off || draw(&worker->random, 100) < settings[LULL])
			serve_request(worker);
		if (settings[PAUSE])
			sleep_until(now_ns() +
				    around(&worker->random, settings[PAUSE] * NS_PER_US));
	}
	return NULL;
}

static void parse(char *options)
{
	while (options && *options) {
		char *value;
		int key = getsubopt(&options, key_names, &value);

		if (key < 0 || !value)
			errx(2, "not a KEY=VALUE: %s", value ?: key_names[key]);
		settings[key] = strtoul(value, NULL, 10);
	}
	if (!settings[LINES] || settings[LINES] > FRESH_START || settings[THREADS] > MOST_THREADS)
		errx(2, "lines are 1 to %d, and threads at most %d", FRESH_START, MOST_THREADS);
}

static void run_process(char *description, int number)
{
	const char *name = strsep(&description, ":");
	struct worker workers[MOST_THREADS] = {};
	uint64_t loads = 0;

	parse(description);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, name);
	bind_to_cpu(settings[CPU]);
	for (uint32_t i = 0; i < settings[THREADS]; i++) {
		workers[i] = (struct worker){ .random = number * MOST_THREADS + i,
					      .traffic = settings[TRAFFIC] ?: 1000U + number,
					      .phase_end_ns = start_ns,
					      .is_off = settings[OFF] };
		if (pthread_create(&workers[i].thread, NULL, serve, &workers[i]))
			errx(1, "cannot start a thread");
	}
	for (uint32_t i = 0; i < settings[THREADS]; i++) {
		pthread_join(workers[i].thread, NULL);
		loads += workers[i].loads;
	}
	printf("{\"name\": \"%s\", \"loads\": %" PRIu64 ", \"cpu_ns\": %" PRIu64 "}\n", name, loads,
	       clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

int main(int argc, char **argv)
{
	int status, failed = 0;

	if (argc < 3)
		errx(2, "usage: service MS NAME:KEY=VALUE,... ...");
	pmu = testpmu_open();
	if (pmu < 0)
		err(1, "this needs the test PMU");
	start_ns = now_ns();
	end_ns = start_ns + strtoul(argv[1], NULL, 10) * NS_PER_MS;
	for (int i = 2; i < argc; i++) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (!child) {
			run_process(argv[i], i);
			return 0;
		}
	}
	while (wait(&status) > 0)
		failed |= status != 0;
	return failed;
}
