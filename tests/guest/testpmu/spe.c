// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Arm's SPE as a BPF program sees it: events that open and run, and never overflow. */
#include "internal.h"

static bool exists(void)
{
	return settings.data_sampling == DATA_SPE;
}

static int event_init(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type || !exists())
		return -ENOENT;
	return event->attr.freq ? -EINVAL : 0;
}

static int add(struct perf_event *event, int flags)
{
	return 0;
}

static void change_nothing(struct perf_event *event, int flags)
{
}

static void read_nothing(struct perf_event *event)
{
}

static struct attribute *formats[] = {
	TEXT_FILE("ts_enable", "config:0"),	  TEXT_FILE("pa_enable", "config:1"),
	TEXT_FILE("load_filter", "config:33"),	  TEXT_FILE("store_filter", "config:34"),
	TEXT_FILE("min_latency", "config2:0-11"), NULL,
};

static const struct attribute_group *groups[] = {
	&(const struct attribute_group){ .name = "format", .attrs = formats },
	NULL,
};

static struct pmu spe = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.attr_groups = groups,
	.event_init = event_init,
	.add = add,
	.del = change_nothing,
	.start = change_nothing,
	.stop = change_nothing,
	.read = read_nothing,
};

int spe_register(void)
{
	return perf_pmu_register(&spe, "arm_spe_0", -1);
}

int spe_update_files(void)
{
	return pmu_set_listed(&spe, exists());
}
