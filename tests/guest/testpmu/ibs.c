// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* AMD's ibs_op: a PMU that tags one operation of any kind in each period. */
#include "internal.h"

#define COUNT_OPERATIONS BIT_ULL(19)
#define L3_MISSES_ONLY BIT_ULL(16)
/* So many operations that touch no memory go with each access. */
#define OTHER_OPERATIONS 3
#define CYCLES_HIDDEN 32
/* The hardware does not mark every address valid. */
#define NO_ADDRESS_ONE_IN 50

#define DECODES_DATA (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 1, 0))

static bool exists(void)
{
	return settings.data_sampling >= DATA_ZEN2 && settings.data_sampling <= DATA_ZEN4;
}

static bool has_zen4_extensions(void)
{
	return DECODES_DATA && settings.data_sampling == DATA_ZEN4;
}

/* How much of the period one access takes. By cycles, a slow one is tagged more often. */
static unsigned int share_of(const struct perf_event *event, const struct access *access)
{
	return event->attr.config & COUNT_OPERATIONS ? 1 : 1 + access->latency / CYCLES_HIDDEN;
}

static bool drops_others(const struct perf_event *event)
{
	return event_id(event) == IBS_OP_EVENT && event->attr.config & L3_MISSES_ONLY;
}

u64 ibs_count(const struct perf_event *event, const struct access *access, u64 times)
{
	if (drops_others(event))
		return access->source >= SOURCE_RAM ? times * share_of(event, access) : 0;
	return times * (share_of(event, access) + OTHER_OPERATIONS);
}

#if DECODES_DATA
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 6, 0)
#define NUMBERED(number, more) (MEM(LVLNUM, number) | (more))
#else
#define NUMBERED(number, more) (PERF_MEM_NA & MEM(LVLNUM, NA))
#endif

static u64 level_of(const struct access *access)
{
	const u64 hit = MEM(LVL, HIT);

	if (access->source == SOURCE_L1)
		return hit | MEM(LVL, L1) | NUMBERED(L1, 0);
	if (!(access->flags & TESTPMU_LOAD))
		return MEM(LVL, NA) | NUMBERED(NA, 0);
	if (access->source == SOURCE_RAM)
		return hit | MEM(LVL, LOC_RAM) | NUMBERED(RAM, 0);
	if (access->source == SOURCE_REMOTE_RAM)
		return hit | MEM(LVL, REM_RAM1) | NUMBERED(RAM, MEM(REMOTE, REMOTE) | MEM(HOPS, 1));
	if (has_zen4_extensions())
		return hit | MEM(LVL, L3) | NUMBERED(L3, 0);
	return hit | MEM(LVL, L3) | MEM(LVL, REM_CCE1) | NUMBERED(ANY_CACHE, MEM(HOPS, 0));
}

/* An operation that both loads and stores is called a load. */
static u64 source_of(const struct access *access)
{
	bool loads = access->flags & TESTPMU_LOAD;
	bool hitm = loads && access->source == SOURCE_HITM && settings.data_sampling != DATA_ZEN3;

	return (loads ? MEM(OP, LOAD) : MEM(OP, STORE)) | level_of(access) |
	       (hitm ? MEM(SNOOP, HITM) : MEM(SNOOP, NA)) |
	       (access->flags & TESTPMU_LOCKED ? MEM(LOCK, LOCKED) : MEM(LOCK, NA)) |
	       (access->flags & TESTPMU_TLB_MISS ? MEM(TLB, L2) | MEM(TLB, MISS)
						 : MEM(TLB, L1) | MEM(TLB, HIT));
}

static void decode(u64 wanted, const struct access *access, struct perf_sample_data *data)
{
	data->data_src.val = PERF_MEM_NA;
	if (!access)
		return;
	if (!(access->flags & TESTPMU_LOAD) || access->source == SOURCE_L1)
		wanted &= ~PERF_SAMPLE_WEIGHT_TYPE;
	if (wanted & PERF_SAMPLE_DATA_SRC)
		data->data_src.val = source_of(access);
	if (!random_below(NO_ADDRESS_ONE_IN)) {
		wanted &= ~(PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR);
		data->data_src.mem_dtlb = PERF_MEM_TLB_NA;
	}
	if (wanted & PERF_SAMPLE_WEIGHT_TYPE) {
		sample_weight(data) = access->latency;
		mark_filled(data, PERF_SAMPLE_WEIGHT_TYPE);
	}
	if (wanted & PERF_SAMPLE_ADDR)
		data->addr = access->address;
	if (wanted & PERF_SAMPLE_PHYS_ADDR)
		data->phys_addr = access->physical;
	mark_filled(data,
		    wanted & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR));
}
#else
static void decode(u64 wanted, const struct access *access, struct perf_sample_data *data)
{
}
#endif

bool ibs_fill(const struct perf_event *event, const struct access *access,
	      struct perf_sample_data *data)
{
	bool tagged = access->flags && (drops_others(event) ||
					random_below(share_of(event, access) + OTHER_OPERATIONS) >=
						OTHER_OPERATIONS);

	decode(event->attr.sample_type, tagged ? access : NULL, data);
	return tagged;
}

static int event_init(struct perf_event *event)
{
	u64 known = COUNT_OPERATIONS | (has_zen4_extensions() ? L3_MISSES_ONLY : 0);

	if (event->attr.type != event->pmu->type || !exists())
		return -ENOENT;
	event_id(event) = IBS_OP_EVENT;
	if (event->attr.config & ~known || !is_sampling_event(event))
		return -EINVAL;
	if (has_branch_stack(event))
		return -EOPNOTSUPP;
	if (event->group_leader != event && event->group_leader->pmu == event->pmu)
		return -EINVAL;
	take_callchain_early(event);
	return check_period(event, event->attr.sample_period);
}

static void read_nothing(struct perf_event *event)
{
}

static umode_t only_from_zen4(struct kobject *device, struct attribute *file, int index)
{
	return has_zen4_extensions() || !strcmp(file->name, "cnt_ctl") ? file->mode : 0;
}

static struct attribute *formats[] = {
	TEXT_FILE("cnt_ctl", "config:19"),
	TEXT_FILE("l3missonly", "config:16"),
	NULL,
};
static struct attribute *caps[] = { TEXT_FILE("zen4_ibs_extensions", "1"), NULL };

static const struct attribute_group *groups[] = {
	&(const struct attribute_group){ "format", only_from_zen4, .attrs = formats },
	&(const struct attribute_group){ "caps", only_from_zen4, .attrs = caps },
	NULL,
};

static struct pmu ibs_op = {
	.module = THIS_MODULE,
	/* Before Linux 6.2 its events belong to CPUs, never to tasks. */
	.task_ctx_nr = LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0) ? perf_invalid_context
								    : perf_hw_context,
	.capabilities = PERF_PMU_CAP_NO_EXCLUDE,
	.attr_groups = groups,
	.event_init = event_init,
	.add = counter_add,
	.del = counter_del,
	.start = counter_start,
	.stop = counter_stop,
	.read = read_nothing,
	.check_period = check_period,
};

int ibs_register(void)
{
	return perf_pmu_register(&ibs_op, "ibs_op", -1);
}

int ibs_update_files(void)
{
	return sysfs_update_groups(&ibs_op.dev->kobj, groups) ?: pmu_set_listed(&ibs_op, exists());
}
