// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the perf core and sysfs see: which events exist, and on which CPUs. */
#include <linux/cpu.h>
#include <linux/device.h>

#include "internal.h"

struct core_kind {
	struct pmu pmu;
	struct cpumask cpus;
};

/* The second is in use only on a hybrid machine. */
static struct core_kind kinds[2];
static atomic_t open_events;

static struct core_kind *kind_of(struct pmu *pmu)
{
	return container_of(pmu, struct core_kind, pmu);
}

static int identify(struct perf_event *event)
{
	u32 type = event->attr.type, config = event->attr.config;
	u32 named_pmu = event->attr.config >> 32;

	if (type == event->pmu->type) {
		event_id(event) = testpmu_raw_event(event->attr.config & GENMASK_ULL(55, 0));
		return 0;
	}
	if (type != PERF_TYPE_HARDWARE && type != PERF_TYPE_HW_CACHE)
		return -ENOENT;
	if (named_pmu && named_pmu != event->pmu->type)
		return -ENOENT;
	event_id(event) = TESTPMU_EVENT(type, config);
	if (type == PERF_TYPE_HARDWARE)
		return config < PERF_COUNT_HW_MAX ? 0 : -EINVAL;
	if ((config & 0xff) >= PERF_COUNT_HW_CACHE_MAX ||
	    (config >> 8 & 0xff) >= PERF_COUNT_HW_CACHE_OP_MAX ||
	    config >> 16 >= PERF_COUNT_HW_CACHE_RESULT_MAX)
		return -EINVAL;
	return 0;
}

static int cpu_of(struct perf_event *event)
{
	return event->cpu >= 0 ? event->cpu : cpumask_first(&kind_of(event->pmu)->cpus);
}

static bool exists_here(struct perf_event *event)
{
	int cpu = cpu_of(event);

	if (!cpumask_test_cpu(cpu, &kind_of(event->pmu)->cpus))
		return false;
	return !in_mask(settings.lacking_cpus, cpu) ||
	       !event_set_has(&settings.lacking, event_id(event));
}

static int check_precision(struct perf_event *event)
{
	if (!event->attr.precise_ip || settings.precision == PRECISION_IGNORED)
		return 0;
	if (event->attr.precise_ip > settings.max_precise)
		return -EOPNOTSUPP;
	if (is_ibs(event) && event_id(event) != TESTPMU_HARDWARE(CPU_CYCLES))
		return -ENOENT;
	if (is_ibs(event) &&
	    (event->attr.exclude_user || event->attr.exclude_kernel || event->attr.exclude_guest))
		return -EINVAL;
	return is_sampling_event(event) ? 0 : -EINVAL;
}

int check_period(struct perf_event *event, u64 period)
{
	return event->attr.freq || period_is_allowed(event, period) ? 0 : -EINVAL;
}

/* As the drivers do; a BPF program that takes stacks of precise samples is refused otherwise. */
void take_callchain_early(struct perf_event *event)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		event->attr.sample_type |= __PERF_SAMPLE_CALLCHAIN_EARLY;
#endif
}

static int check_sampling(struct perf_event *event)
{
	if (is_sampling_event(event) && check_period(event, event->attr.sample_period))
		return -EINVAL;
	if (has_branch_stack(event) &&
	    !(settings.branches && event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		return -EOPNOTSUPP;
	if (event->attr.precise_ip)
		take_callchain_early(event);
	return 0;
}

/* As on real hardware, a group is checked against an empty PMU. */
static int check_group(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	struct perf_event *members[MAX_COUNTERS] = { event };
	unsigned int nr = 1;

	if (is_topdown_metric(event) && event_id(leader) != TESTPMU_RAW(0x400))
		return -EINVAL;
	if (leader != event) {
		if (!is_software_event(leader) &&
		    (leader->pmu != event->pmu || is_ibs(leader) != is_ibs(event)))
			return -EINVAL;
		if (leader->pmu == event->pmu)
			members[nr++] = leader;
		for_each_sibling_event(sibling, leader) {
			if (nr == MAX_COUNTERS)
				return -EINVAL;
			if (sibling->pmu == event->pmu)
				members[nr++] = sibling;
		}
	}
	return events_fit(members, nr, cpu_of(event), false) ? 0 : -EINVAL;
}

static void event_destroy(struct perf_event *event)
{
	atomic_dec(&open_events);
}

static int event_init(struct perf_event *event)
{
	int ret = identify(event);

	if (ret || event->attr.config == NUDGE_CONFIG)
		return ret;
	if (!exists_here(event))
		return -ENOENT;
	if (settings.host_only && !event->attr.exclude_guest)
		return -EOPNOTSUPP;
	if (!settings.offcore_registers && event_set_has(&settings.offcore, event_id(event)))
		return -ENXIO;
	chases_forget();
	if (atomic_inc_return(&open_events) == 1)
		reservations++;
	ret = check_precision(event) ?: check_sampling(event) ?: pebs_check_helper(event) ?: check_group(event);
	if (ret)
		event_destroy(event);
	else
		event->destroy = event_destroy;
	return ret;
}

/* Keeps a task's events off the other kind of core. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
static int filter_match(struct perf_event *event)
{
	return cpumask_test_cpu(smp_processor_id(), &kind_of(event->pmu)->cpus);
}
#else
static bool filter(struct pmu *pmu, int cpu)
{
	return !cpumask_test_cpu(cpu, &kind_of(pmu)->cpus);
}
#endif

static ssize_t max_precise_show(struct device *device, struct device_attribute *attr, char *page)
{
	return sprintf(page, "%u\n", settings.max_precise);
}

static ssize_t branches_show(struct device *device, struct device_attribute *attr, char *page)
{
	return sprintf(page, "%u\n", settings.branches);
}

static ssize_t cpus_show(struct device *device, struct device_attribute *attr, char *page)
{
	struct cpumask online;

	cpumask_and(&online, &kind_of(dev_get_drvdata(device))->cpus, cpu_online_mask);
	return cpumap_print_to_pagebuf(true, page, &online);
}

static DEVICE_ATTR_RO(max_precise);
static DEVICE_ATTR_RO(branches);
static DEVICE_ATTR_RO(cpus);

ssize_t text_show(struct device *device, struct device_attribute *attr, char *page)
{
	return sprintf(page, "%s\n",
		       (char *)container_of(attr, struct dev_ext_attribute, attr)->var);
}

static struct attribute *formats[] = {
	TEXT_FILE("event", "config:0-7"),
	TEXT_FILE("umask", "config:8-15"),
	TEXT_FILE("edge", "config:18"),
	TEXT_FILE("inv", "config:23"),
	TEXT_FILE("cmask", "config:24-31"),
	TEXT_FILE("ldlat", "config1:0-15"),
	NULL,
};
static struct attribute *events[] = {
	TEXT_FILE("cpu-cycles", "event=0x3c"),
	TEXT_FILE("instructions", "event=0xc0"),
	TEXT_FILE("cache-references", "event=0x2e,umask=0x4f"),
	TEXT_FILE("cache-misses", "event=0x2e,umask=0x41"),
	TEXT_FILE("branch-instructions", "event=0xc4"),
	TEXT_FILE("branch-misses", "event=0xc5"),
	NULL,
};
static struct attribute *caps[] = { &dev_attr_max_precise.attr, &dev_attr_branches.attr, NULL };
static struct attribute *hybrid[] = { &dev_attr_cpus.attr, NULL };

static struct attribute *skylake_events[] = {
	TEXT_FILE("mem-loads", "event=0xcd,umask=0x1,ldlat=3"),
	TEXT_FILE("mem-stores", "event=0xd0,umask=0x82"),
	NULL,
};
static struct attribute *golden_cove_events[] = {
	TEXT_FILE("mem-loads", "event=0xcd,umask=0x1,ldlat=3"),
	TEXT_FILE("mem-stores", "event=0xcd,umask=0x2"),
	TEXT_FILE("mem-loads-aux", "event=0x03,umask=0x82"),
	NULL,
};
static struct attribute *gracemont_events[] = {
	TEXT_FILE("mem-loads", "event=0xd0,umask=0x5,ldlat=3"),
	TEXT_FILE("mem-stores", "event=0xd0,umask=0x6"),
	NULL,
};

static const struct attribute_group *groups[] = {
	&(const struct attribute_group){ .attrs = hybrid },
	&(const struct attribute_group){ .name = "format", .attrs = formats },
	&(const struct attribute_group){ .name = "events", .attrs = events },
	&(const struct attribute_group){ .name = "caps", .attrs = caps },
	NULL,
};

static int register_kind(struct core_kind *kind, const char *name, int type)
{
	kind->pmu = (struct pmu)
	{
		.module = THIS_MODULE, .task_ctx_nr = perf_hw_context,
		.attr_groups = settings.efficiency_cpus ? groups : groups + 1,
		.event_init = event_init, .add = counter_add, .del = counter_del,
		.start = counter_start, .stop = counter_stop, .read = counter_read,
		.check_period = check_period,
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
		.filter_match = filter_match,
#else
		.filter = filter,
#endif
	};
#ifdef PERF_PMU_CAP_HETEROGENEOUS_CPUS
	kind->pmu.capabilities |= PERF_PMU_CAP_HETEROGENEOUS_CPUS;
#endif
#ifdef PERF_PMU_CAP_EXTENDED_HW_TYPE
	kind->pmu.capabilities |= PERF_PMU_CAP_EXTENDED_HW_TYPE;
#endif
	return perf_pmu_register(&kind->pmu, name, type);
}

int pmu_register(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		cpumask_set_cpu(cpu, &kinds[in_mask(settings.efficiency_cpus, cpu)].cpus);
	if (!settings.efficiency_cpus)
		return register_kind(&kinds[0], "cpu", PERF_TYPE_RAW);
	return register_kind(&kinds[0], "cpu_core", PERF_TYPE_RAW)
		       ?: register_kind(&kinds[1], "cpu_atom", -1);
}

static int list_data_events(struct core_kind *kind, struct attribute **files)
{
	struct attribute_group group = { .name = "events", .attrs = golden_cove_events };

	if (!kind->pmu.dev)
		return 0;
	/* It goes by name, and that list has every name. */
	sysfs_unmerge_group(&kind->pmu.dev->kobj, &group);
	group.attrs = files;
	return files ? sysfs_merge_group(&kind->pmu.dev->kobj, &group) : 0;
}

int pmu_update_files(void)
{
	struct attribute **big = NULL, **small = NULL;

	if (settings.data_sampling == DATA_SKYLAKE)
		big = skylake_events;
	if (settings.data_sampling == DATA_GOLDEN_COVE) {
		big = golden_cove_events;
		small = gracemont_events;
	}
	return list_data_events(&kinds[0], big) ?: list_data_events(&kinds[1], small) ?: ibs_update_files() ?: spe_update_files();
}

int pmu_set_listed(struct pmu *pmu, bool listed)
{
	static int (*add_to_bus)(struct device *);
	static void (*remove_from_bus)(struct device *);
	struct kernfs_node *link = sysfs_get_dirent(pmu->dev->kobj.sd, "subsystem");
	bool was_listed = link;

	sysfs_put(link);
	add_to_bus = add_to_bus ?: address_of("bus_add_device");
	remove_from_bus = remove_from_bus ?: address_of("bus_remove_device");
	if (!add_to_bus || !remove_from_bus)
		return -ENOENT;
	if (was_listed && !listed)
		remove_from_bus(pmu->dev);
	return listed && !was_listed ? add_to_bus(pmu->dev) : 0;
}

/* The perf core does just that when a pinned event arrives. */
void pmu_reschedule(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .config = NUDGE_CONFIG, .pinned = 1 };
	int cpu;

	cpus_read_lock();
	for_each_online_cpu(cpu) {
		struct perf_event *nudge;

		attr.type = kinds[in_mask(settings.efficiency_cpus, cpu)].pmu.type;
		nudge = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
		if (!IS_ERR(nudge))
			perf_event_release_kernel(nudge);
	}
	cpus_read_unlock();
}
