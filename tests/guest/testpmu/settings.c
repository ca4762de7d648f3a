// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The knobs, in /sys/module/testpmu/parameters. All but the first may change at any time. */
#include <linux/slab.h>

#include "internal.h"

struct settings settings = {
	.counters = 4,
	.offcore_registers = 2,
	.backed = MAX_COUNTERS,
	.clock = true,
	.chases = true,
	.retired.all = true,
	.max_precise = 2,
	.branches = TESTPMU_MAX_CALLS,
	.lacking_cpus = ~0UL,
	.cache_lines = 1024,
	.cache_shared = true,
};

unsigned int reservations;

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

	if (kstrtouint(value, 0, &number) || number > MAX_GENERAL_COUNTERS)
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

static int set_data_sampling(const char *value, const struct kernel_param *param)
{
	static const char *const names[] = {
		[DATA_NONE] = "none",
		[DATA_SKYLAKE] = "skylake",
		[DATA_GOLDEN_COVE] = "golden-cove",
		[DATA_ZEN2] = "zen2",
		[DATA_ZEN3] = "zen3",
		[DATA_ZEN4] = "zen4",
		[DATA_SPE] = "spe",
	};
	int index = sysfs_match_string(names, value);

	if (index < 0)
		return index;
	return xchg(&settings.data_sampling, index) == index ? 0 : pmu_update_files();
}

static const struct kernel_param_ops data_sampling_ops = { .set = set_data_sampling };
static const struct kernel_param_ops events_ops = { .set = set_events };
static const struct kernel_param_ops counters_ops = { .set = set_counters, .get = param_get_uint };
static const struct kernel_param_ops cache_ops = { .set = set_cache, .get = param_get_uint };

/* A mask. These CPUs get a PMU named cpu_atom, and the others one named cpu_core. */
module_param_named(efficiency_cpus, settings.efficiency_cpus, ulong, 0444);
/* General counters on each CPU, and on those of that mask if it is not 0. */
module_param_cb(counters, &counters_ops, &settings.counters, 0644);
module_param_cb(efficiency_counters, &counters_ops, &settings.efficiency_counters, 0644);
/* Counters that someone else holds: a group may open and yet never fit. */
module_param_cb(held, &counters_ops, &settings.held, 0644);
/* Whether someone counts cycles all the time, on their fixed counter if there is one. */
module_param_named(watchdog, settings.watchdog, bool, 0644);
/* Events that have a fixed counter each, besides the general ones. */
module_param_cb(fixed, &events_ops, &settings.fixed, 0200);
/* Events that only the first four general counters can count. */
module_param_cb(first_four, &events_ops, &settings.first_four, 0200);
/* Events that need one of a few registers, which equal events share. With none, they get ENXIO. */
module_param_cb(offcore, &events_ops, &settings.offcore, 0200);
module_param_named(offcore_registers, settings.offcore_registers, uint, 0644);
/* How many counters a hypervisor backs with real ones. Those started later only claim to run, */
module_param_named(backed, settings.backed, uint, 0644);
/* or count for half of the time, in turns of 67 ms. */
module_param_named(lapsing, settings.lapsing, bool, 0644);
module_param(reservations, uint, 0644);

/* Whether cycles and instructions also rise by one each nanosecond, so that the PMU looks alive. */
module_param_named(clock, settings.clock, bool, 0644);
/* Whether a pointer chase misses, in a thread that has opened an event; see chases.c. */
module_param_named(chases, settings.chases, bool, 0644);
/* Whether events that include guests are refused, as beside a VM with a mediated PMU. */
module_param_named(host_only, settings.host_only, bool, 0644);
/* Events that do not exist on the CPUs of the mask. */
module_param_cb(lacking, &events_ops, &settings.lacking, 0200);
module_param_named(lacking_cpus, settings.lacking_cpus, ulong, 0644);
/* Events that claim to run and do not move. */
module_param_cb(frozen, &events_ops, &settings.frozen, 0200);
/* Events that count, but whose overflows never arrive. */
module_param_cb(silent, &events_ops, &settings.silent, 0200);
/* Events that lose their counter at once, and get none. A pinned one is then dead for good. */
module_param_cb(failing, &events_ops, &settings.failing, 0200);
/* Events that move only in a precise sampler. */
module_param_cb(precise_only, &events_ops, &settings.precise_only, 0200);

module_param_named(max_precise, settings.max_precise, uint, 0644);
/*
 * What precise_ip does. 0: any event takes it, as with Intel's PEBS. 1: only cycles do, and go to
 * AMD's IBS, with periods that are multiples of 16. 2: it is accepted and ignored, as on Arm.
 */
module_param_named(precision, settings.precision, uint, 0644);
/* The events whose precise samples name the instruction that caused them. Others still skid. */
module_param_cb(retired, &events_ops, &settings.retired, 0200);
/* Whether :ppp needs counter 0 and a period of 128, as from Sapphire Rapids on. */
module_param_named(pdist, settings.pdist, bool, 0644);
/* An interrupt comes between half this many instructions after its event and this many. */
module_param_named(skid, settings.skid, uint, 0644);
/* The depth of the branch recorder, which has only call-stack mode. 0 for none. */
module_param_named(branches, settings.branches, uint, 0644);
/* Whether it forgets its calls at each context switch. */
module_param_named(branches_wiped, settings.branches_wiped, bool, 0644);
/* Whether an overflow is an ordinary interrupt, which waits while those are off. */
module_param_named(maskable, settings.maskable, bool, 0644);
/* Whether the handler reports its time, so that the kernel lowers perf_event_max_sample_rate. */
module_param_named(timed, settings.timed, bool, 0644);
/* Whether a sample carries the period that follows it, and not the one that ended. */
module_param_named(next_period, settings.next_period, bool, 0644);
/*
 * Whose means of sampling data sysfs offers: none, skylake or golden-cove (events of the core PMU),
 * zen2, zen3 or zen4 (ibs_op), or spe (arm_spe_0).
 */
module_param_cb(data_sampling, &data_sampling_ops, NULL, 0200);

/* What reading a counter costs, and an overflow outside its BPF program. */
module_param_named(read_ns, settings.read_ns, uint, 0644);
module_param_named(overflow_ns, settings.overflow_ns, uint, 0644);
/* Misses of the kernel: in each context switch, at each read, and in each overflow's handler. */
module_param_named(switch_misses, settings.switch_misses, uint, 0644);
module_param_named(read_misses, settings.read_misses, uint, 0644);
module_param_named(handler_misses, settings.handler_misses, uint, 0644);

/* The cache model's size, and whether the CPUs share one or have one each. Either empties it. */
module_param_cb(cache_lines, &cache_ops, &settings.cache_lines, 0644);
module_param_cb(cache_shared, &cache_ops, &settings.cache_shared, 0644);
/* How long a miss in the model stalls its thread. */
module_param_named(miss_ns, settings.miss_ns, uint, 0644);
