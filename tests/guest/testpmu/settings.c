// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The knobs, in /sys/module/testpmu/parameters. All but the first may change at any time. */
#include <linux/slab.h>

#include "internal.h"

struct settings settings = {
	.counters = 4,
	.clock = true,
	.max_precise = 2,
	.branches = TESTPMU_MAX_CALLS,
	.lacking_cpus = ~0UL,
	.cache_lines = 1024,
	.cache_shared = true,
};

bool event_set_has(const struct event_set *set, u64 event)
{
	for (unsigned int i = 0; i < set->nr; i++) {
		if (set->events[i] == event)
			return true;
	}
	return set->all;
}

/* "all", "none", or names with commas between. */
static int parse_events(char *text, struct event_set *set)
{
	char *name;

	set->all = !strcmp(text, "all");
	if (set->all || !strcmp(text, "none"))
		return 0;
	while ((name = strsep(&text, ","))) {
		u64 event = testpmu_event_named(name);

		if (event == TESTPMU_NO_EVENT || set->nr == ARRAY_SIZE(set->events))
			return -EINVAL;
		set->events[set->nr++] = event;
	}
	return 0;
}

static int set_events(const char *value, const struct kernel_param *param)
{
	char *text = kstrdup(value, GFP_KERNEL);
	struct event_set set = {};
	int ret = text ? parse_events(strim(text), &set) : -ENOMEM;

	kfree(text);
	if (ret || !memcmp(param->arg, &set, sizeof(set)))
		return ret;
	memcpy(param->arg, &set, sizeof(set));
	if (param->arg == &settings.failing)
		pmu_reschedule();
	return 0;
}

static int set_counters(const char *value, const struct kernel_param *param)
{
	unsigned int *setting = param->arg, number;

	if (kstrtouint(value, 0, &number) || number > MAX_COUNTERS)
		return -EINVAL;
	if (xchg(setting, number) != number)
		pmu_reschedule();
	return 0;
}

static int set_cache(const char *value, const struct kernel_param *param)
{
	cache_model_reset();
	return param_set_uint(value, param);
}

static const struct kernel_param_ops events_ops = { .set = set_events };
static const struct kernel_param_ops counters_ops = { .set = set_counters, .get = param_get_uint };
static const struct kernel_param_ops cache_ops = { .set = set_cache, .get = param_get_uint };

/* A mask. These CPUs get a PMU named cpu_atom, and the others one named cpu_core. */
module_param_named(efficiency_cpus, settings.efficiency_cpus, ulong, 0444);
module_param_cb(counters, &counters_ops, &settings.counters, 0644);
/* Counters that someone else holds, as the watchdog does: a group may open and yet never fit. */
module_param_cb(held, &counters_ops, &settings.held, 0644);
/* Whether cycles and instructions also rise by one each nanosecond, so that the PMU looks alive. */
module_param_named(clock, settings.clock, bool, 0644);
module_param_named(max_precise, settings.max_precise, uint, 0644);
/* The depth of the branch recorder, which has only call-stack mode. 0 for none. */
module_param_named(branches, settings.branches, uint, 0644);

/* Events that do not exist on the CPUs of the mask. */
module_param_cb(lacking, &events_ops, &settings.lacking, 0200);
module_param_named(lacking_cpus, settings.lacking_cpus, ulong, 0644);
/* Events that claim to run and do not move. */
module_param_cb(frozen, &events_ops, &settings.frozen, 0200);
/* Events that count, but whose overflows never arrive. */
module_param_cb(silent, &events_ops, &settings.silent, 0200);
/* Events that lose their counter at once, and get none. A pinned one is then dead for good. */
module_param_cb(failing, &events_ops, &settings.failing, 0200);

/* The cache model's size, and whether the CPUs share one or have one each. Either empties it. */
module_param_cb(cache_lines, &cache_ops, &settings.cache_lines, 0644);
module_param_cb(cache_shared, &cache_ops, &settings.cache_shared, 0644);
/* How long a miss in the model stalls its thread. */
module_param_named(miss_ns, settings.miss_ns, uint, 0644);
