// SPDX-License-Identifier: BSD-2-Clause
/* The delays view: who held the CPU while each task waited for it. */
#include "analysis/delays.h"

#include "output/report/view.h"
#include "output/table/common.h"

static const void *holder_of(const void *row)
{
	return &((const struct holder *)row)->owner;
}

static struct cell delay(const struct cell_source *source)
{
	const struct holder *holder = source->row;

	return cell_in_state(cell_time(holder->delay_ns.value), holder->delay_ns.state);
}

static struct cell share(const struct cell_source *source)
{
	return cell_share(((const struct holder *)source->row)->share, 1);
}

static struct cell samples(const struct cell_source *source)
{
	return cell_count(((const struct holder *)source->row)->samples);
}

static json_t *holder_to_json(const struct table *table, const void *row)
{
	const struct holder *holder = row;

	return json_pack("{soso}", "victim",
			 owner_to_json(table->aliases, &holder->victim, CACHEBLAME_BY_PROCESS),
			 "holder",
			 owner_to_json(table->aliases, &holder->owner, CACHEBLAME_BY_PROCESS));
}

static void note_absence(struct report *report)
{
	const struct snapshot *snapshot = report->snapshot;

	if (!snapshot->has_delays)
		report_caveat(
			report, "no-delays", "no delays were recorded: %s",
			snapshot->has_waits
				? "a profile is from an earlier release, or did not follow waits"
				: why_no_waits(snapshot));
	else if (!snapshot->has_runqueue)
		report_caveat(
			report, "delays-partial",
			"the kernel keeps no run-queue time (CONFIG_SCHED_INFO), so only the waits after a preemption are here");
}

int delays_view(struct report *report)
{
	const struct owner_columns victim = report_owner(report, NULL, "victim");
	const struct owner_columns holder = report_owner(report, holder_of, "holder");
	CLEANUP(table_free) struct table table = report_table(report, NULL);
	CLEANUP(delays_free) struct delays delays = {};

	if (delays_estimate(&delays, report->snapshot, report->by))
		return -ENOMEM;
	note_absence(report);
	table.row_json = holder_to_json;
	table_column(&table, "DELAY", "delay_ns", delay, .adds = true,
		     .help = "time that the victim waited for a CPU that the holder had");
	table_column(&table, "SHARE", "share", share, .bar = true,
		     .help = "the share of that victim's run-queue time");
	table_column(&table, SAMPLES_COLUMN, .cell = samples, .importance = IMPORTANCE_LOW);
	table_owner_columns(&table, &victim);
	table_owner_columns(&table, &holder);
	table_cgroup_column(&table, &victim);
	table_cgroup_column(&table, &holder);
	table_add_rows(&table, &delays.list);
	report_title(report, "Time waited for a CPU, by victim and holder");
	return report_write_table(
		report, &table,
		"Each victim's exact run-queue time is shared out by samples of who ran on its CPU meanwhile. [idle] is a CPU that was waking up, [throttle] the CPU limit of the victim's cgroup, and [overflow] time whose holder is not known.");
}
