// SPDX-License-Identifier: BSD-2-Clause
#include "collect/live/samplers.h"

#include <inttypes.h>
#include <sys/ioctl.h>

#include "collect/caches.h"
#include "collect/live/overflow_cost.h"
#include "events/diagnose.h"
#include "events/event_list.h"
#include "events/perf.h"

/* Samples per second on the busiest CPU. */
#define RATE_WITH_FRAMES 4000
#define RATE_WITH_STACK_COPIES 2500
#define RATE_WITHOUT_STACKS 2000
/* Where an interrupt's cost cannot be measured. */
#define USUAL_OVERFLOW_NS 1000

/* A cache's history reaches back a quarter of a second at full rate. */
#define HISTORY_PER_CPU 1024
/* More would fight over the head of a ring; fewer would give a draw more rings to search. */
#define CPUS_PER_HISTORY 16
#define LONGEST_HISTORY (CPUS_PER_HISTORY * HISTORY_PER_CPU)

struct cache {
	uint32_t first_ring;
	uint32_t nr_rings; /* 0 if it has no history */
	uint32_t nr_writers;
	int nr_cpus;
	char name[64];
};

static struct cache *find_cache(const struct sampler *sampler, uint32_t lowest_cpu)
{
	return dict_find(&sampler->caches, &lowest_cpu);
}

const char *sampler_cache_name(const struct sampler *sampler, uint32_t cache)
{
	const struct cache *found = find_cache(sampler, cache);

	return found ? found->name : "?";
}

/* Finds the cache that `cpu` uses, or adds it. NULL when out of memory. */
static struct cache *get_cache(const struct samplers *samplers, struct sampler *sampler, int cpu)
{
	const struct counter_fds *counters = samplers->counters;
	struct cpu_list sharers;
	struct cache *cache;
	uint32_t lowest;

	cache_sharers("", &counters->plan->events[sampler->event], cpu, &counters->cpus, &sharers);
	/* A cache keeps its id when its lowest CPU leaves, or a lower one arrives. */
	cpu_list_for_each(sharer, &sharers) {
		cache = find_cache(sampler, sharer);
		if (cache)
			return cache;
	}
	lowest = cpu_list_next(&sharers, -1);
	cache = dict_get(&sampler->caches, &lowest);
	if (cache) {
		cache->nr_cpus = cpu_list_count(&sharers);
		cpu_list_format(&sharers, cache->name, sizeof(cache->name));
	}
	return cache;
}

static int plan_history(struct samplers *samplers, struct sampler *sampler)
{
	struct config *config = &samplers->programs->config;
	uint32_t *length = &config->history_length;

	cpu_list_for_each(cpu, &samplers->counters->cpus) {
		struct cache *cache = get_cache(samplers, sampler, cpu);

		if (!cache)
			return -ENOMEM;
		if (cache->nr_rings)
			continue;
		cache->first_ring = samplers->nr_rings;
		cache->nr_rings = MIN(howmany(cache->nr_cpus, CPUS_PER_HISTORY), MAX_SHARDS);
		samplers->nr_rings += cache->nr_rings;
		config->most_history_rings = MAX(config->most_history_rings, cache->nr_rings);
		*length = MAX(*length, HISTORY_PER_CPU);
		while (*length < LONGEST_HISTORY &&
		       *length < (uint32_t)cache->nr_cpus * HISTORY_PER_CPU)
			*length *= 2;
	}
	return 0;
}

static int add_sampler(struct samplers *samplers, size_t event)
{
	struct sampler *sampler = &samplers->at[samplers->len];
	const struct event_spec *spec = &event_plan_list(samplers->counters->plan)->specs[event];
	struct config *config = &samplers->programs->config;
	bool on_pmu = spec->event.source == SOURCE_HARDWARE;
	int nr_cpus = samplers->counters->nr_cpus;

	sampler->event = event;
	sampler->interrupts = on_pmu || spec->event.nanoseconds;
	sampler->rule = spec->period_rule;
	config->sampled_counters[samplers->len] = counter_fds_index_of(samplers->counters, event);
	config->pmu_samplers |= on_pmu << samplers->len;
	config->capped_samplers |= sampler->interrupts << samplers->len;
	config->data_samplers |= (spec->event.addresses != ADDRESSES_NONE) << samplers->len;
	config->subset_samplers |= event_gives_shares(&spec->event) << samplers->len;
	if (spec->event.addresses == ADDRESSES_OF_STORES) {
		config->store_sampler = samplers->len;
		config->samples_operations = !event_spec_kinds(spec);
	}
	sampler->fds = malloc(2 * nr_cpus * sizeof(*sampler->fds));
	if (!sampler->fds)
		return -ENOMEM;
	memset(sampler->fds, -1, 2 * nr_cpus * sizeof(*sampler->fds));
	sampler->helper_fds = sampler->fds + nr_cpus;
	samplers->len++;
	sampler->paced = calloc(nr_cpus, sizeof(*sampler->paced));
	return sampler->paced ? 0 : -ENOMEM;
}

static int assign_jobs(struct samplers *samplers, const struct cacheblame_session_opts *opts)
{
	const struct event_info *events = samplers->counters->plan->events;
	struct config *config = &samplers->programs->config;

	for (size_t i = 0; i < samplers->len; i++)
		config->miss_samplers |= (events[samplers->at[i].event].role == ROLE_MISS) << i;
	/* A raw event may well be a miss, and nothing tells us so. */
	if (!config->miss_samplers && samplers->len)
		config->miss_samplers = 1 & ~config->subset_samplers;
	if (opts->profile && opts->mode & CACHEBLAME_MODE_ON_CPU)
		config->stack_samplers = (1U << samplers->len) - 1;
	if (config->follow_waits && !opts->frequency)
		config->reload_samplers = config->miss_samplers;

	for (size_t i = 0; i < samplers->len; i++) {
		bool is_cache = events[samplers->at[i].event].level != LEVEL_NONE;

		if (!(config->reload_samplers >> i & 1) || opts->blame == CACHEBLAME_BLAME_NEVER ||
		    (opts->blame == CACHEBLAME_BLAME_AUTO && !is_cache))
			continue;
		config->blame_samplers |= 1U << i;
		if (plan_history(samplers, &samplers->at[i]))
			return -ENOMEM;
	}
	return 0;
}

static int warn_about_settings(const struct samplers *samplers, struct warnings *warnings)
{
	if (samplers->frequency && samplers->programs->config.follow_waits)
		return warnings_add(
			warnings, "frequency-mode",
			"`frequency` shortens the period after every lull, which skews bursts and leaves reload and blame unknown; leave it out, or use `period`");
	if (samplers->frequency)
		return warnings_add(
			warnings, "frequency-mode",
			"`frequency` shortens the period after every lull, which skews bursts; leave it out, or use `period`");
	if (samplers->period && period_is_round(samplers->period))
		return warnings_add(
			warnings, "round-period",
			"a period of %" PRIu64
			" can fall in step with a loop and give one call path all its samples; try `period` %" PRIu64,
			samplers->period, prime_at_least(MAX(samplers->period + 1, 7)));
	return 0;
}

int samplers_plan(struct samplers *samplers, const struct cacheblame_session_opts *opts,
		  struct warnings *warnings, struct cacheblame_error *err)
{
	const struct event_plan *plan = samplers->counters->plan;
	bool copies = samplers->programs->config.unwinder == UNWINDER_DWARF;

	if (opts->mode == CACHEBLAME_MODE_COUNT)
		return 0;
	samplers->programs->config.store_sampler = MAX_SAMPLERS;
	samplers->period = opts->period;
	samplers->frequency = opts->frequency;
	samplers->programs->config.at_frequency = opts->frequency;
	/* Whoever names a period wants each of its samples, if only with its leaf. */
	samplers->programs->config.thins_stacks =
		opts->profile && !opts->period && !opts->frequency;
	samplers->rate = !opts->profile ? RATE_WITHOUT_STACKS
			 : copies	? RATE_WITH_STACK_COPIES
					: RATE_WITH_FRAMES;
	samplers->budget_rate = samplers->rate;
	samplers->keeps_detail = opts->profile && opts->share_counters_with;
	for (size_t event = 0; event < plan->nr_events && samplers->len < MAX_SAMPLERS; event++) {
		if (plan->events[event].sampled && add_sampler(samplers, event))
			return fail_no_memory(err);
	}
	if (assign_jobs(samplers, opts) || warn_about_settings(samplers, warnings) ||
	    samplers_warn_of_periods(samplers, warnings))
		return fail_no_memory(err);
	return 0;
}

int samplers_measure_cost(struct samplers *samplers, uint64_t dispatch_ns,
			  struct warnings *warnings)
{
	struct counter_fds *counters = samplers->counters;

	for (size_t i = 0; i < samplers->len; i++) {
		struct sampler *sampler = &samplers->at[i];
		bool of_pmu = samplers->programs->config.pmu_samplers >> i & 1;
		uint64_t *measured_ns =
			of_pmu ? &counters->pmu_overflow_ns : &counters->timer_overflow_ns;

		if (sampler->interrupts && !*measured_ns)
			*measured_ns = overflow_cost_measure(
				&event_plan_list(counters->plan)->machine, of_pmu);
		sampler->overflow_ns = sampler->interrupts ? *measured_ns : dispatch_ns;
		if (sampler->overflow_ns || !sampler->interrupts)
			continue;
		sampler->overflow_ns = USUAL_OVERFLOW_NS;
		if (warnings_add(warnings, "cost-assumed",
				 "the tool's own cost and `max_overhead` assume %d ns for each "
				 "overflow, since none could be caused to measure it; in a virtual "
				 "machine it may be 30 times that",
				 USUAL_OVERFLOW_NS))
			return -ENOMEM;
	}
	return 0;
}

static int open_event(const struct samplers *samplers, size_t index, int cpu, bool enable,
		      struct cacheblame_error *err)
{
	const struct config *config = &samplers->programs->config;
	const struct sampler *sampler = &samplers->at[index];
	const char *name = samplers->counters->plan->events[sampler->event].name;
	bool branches = config->unwinder == UNWINDER_LBR && config->stack_samplers;
	struct perf_event_attr attr, helper;
	int fd, leader = -1;

	/* This kind of CPU lacks the event. */
	if (event_plan_attr(samplers->counters->plan, sampler->event, cpu, true, &attr))
		return 0;
	attr.disabled = true;
	attr.freq = samplers->frequency != 0;
	attr.sample_period = sampler->setting;
	if (branches) {
		attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					  PERF_SAMPLE_BRANCH_NO_CYCLES |
					  PERF_SAMPLE_BRANCH_NO_FLAGS;
	}

	if (!event_plan_helper_attr(samplers->counters->plan, sampler->event, cpu, &helper)) {
		leader = perf_open(&helper, -1, cpu, -1);
		if (leader < 0)
			return diagnose_perf_open(name, &helper, cpu, leader, err);
		sampler->helper_fds[cpu] = leader;
	}
	fd = perf_open(&attr, -1, cpu, leader);
	if (branches && (fd == -EOPNOTSUPP || fd == -EINVAL))
		return with_remedy(
			err,
			fail(err, -EOPNOTSUPP, "cannot take lbr stacks of %s: %s", name,
			     attr.type == PERF_TYPE_SOFTWARE
				     ? "a software event has no branch records"
				     : "this PMU has no call-stack mode for branch records; only Intel's do, and few hypervisors pass it on"),
			"try: `unwind` dwarf");
	if (fd < 0)
		return diagnose_perf_open(name, &attr, cpu, fd, err);
	sampler->fds[cpu] = fd;
	if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, programs_sampler_fd(samplers->programs, index)) ||
	    (enable && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0)))
		return diagnose_bpf("attach a BPF program to a sampling event", -errno, err);
	return 0;
}

static void close_event(struct sampler *sampler, int cpu)
{
	closep(&sampler->fds[cpu]);
	closep(&sampler->helper_fds[cpu]);
}

int samplers_open_cpu(struct samplers *samplers, int cpu, struct cacheblame_error *err)
{
	for (size_t i = 0; i < samplers->len; i++) {
		volatile struct sampler_state *state = &samplers->programs->cpus[cpu].samplers[i];
		struct cache *cache = get_cache(samplers, &samplers->at[i], cpu);
		int ret;

		if (!cache)
			return fail_no_memory(err);
		state->cache = *dict_key(&samplers->at[i].caches, cache);
		state->first_history = cache->first_ring;
		state->nr_histories = cache->nr_rings;
		state->own_history =
			cache->nr_rings ? cache->first_ring + cache->nr_writers++ % cache->nr_rings
					: samplers->nr_rings;
		close_event(&samplers->at[i], cpu);
		state->throttled_period = state->own_count = 0;
		ret = open_event(samplers, i, cpu, true, err);
		if (ret)
			return ret;
	}
	return 0;
}

void samplers_close_all(struct samplers *samplers)
{
	for (size_t i = 0; i < samplers->len; i++) {
		for (int cpu = 0; cpu < samplers->counters->nr_cpus; cpu++)
			close_event(&samplers->at[i], cpu);
	}
}

int samplers_try(struct samplers *samplers, struct cacheblame_error *err)
{
	int cpu = cpu_list_next(&samplers->counters->cpus, -1), ret = 0;

	while (cpu >= 0 && samplers->programs->cpus[cpu].counters_detached)
		cpu = cpu_list_next(&samplers->counters->cpus, cpu);
	if (cpu < 0 || !samplers->len)
		return 0;
	samplers_calibrate(samplers);
	for (size_t i = 0; !ret && i < samplers->len; i++)
		ret = open_event(samplers, i, cpu, false, err);
	samplers_close_all(samplers);
	return ret;
}

void samplers_free(struct samplers *samplers)
{
	samplers_close_all(samplers);
	for (size_t i = 0; i < samplers->len; i++) {
		free(samplers->at[i].fds);
		free(samplers->at[i].paced);
		dict_free(&samplers->at[i].caches);
	}
}
