// SPDX-License-Identifier: BSD-2-Clause
/* The columns of a count table that show one event's reload, and the neighbours that matter. */
#include "output/counts/column_specs.h"
#include "output/effect_cells.h"
#include "output/table/common.h"
#include "output/victim_cell.h"

static const struct victim *victim_of(const struct cell_source *source)
{
	return count_rows_victim(((const struct count_table *)source->context)->counted,
				 source->row, source->arg);
}

static struct cell of_victim(const struct cell_source *source)
{
	const struct count_table *counts = source->context;

	return cell_victim(&counts->counted->snapshot->events[source->arg], victim_of(source),
			   source->column->arg2);
}

static struct cell reload_share(const struct cell_source *source)
{
	const struct victim *victim = victim_of(source);

	return cell_in_state(cell_share((double)victim->reload.value, (double)victim->misses.value),
			     victim->reload.state);
}

static struct cell neighbour_cell(const struct cell_source *source, const struct owner *owner)
{
	return owner->cgroup && !owner->comm ? count_cgroup_cell(source, owner) : cell_comm(owner);
}

static struct cell evictor(const struct cell_source *source)
{
	const struct evictor *blamed = victim_main_evictor(victim_of(source));

	return blamed ? neighbour_cell(source, &blamed->owner) : cell_absent();
}

static struct cell evictor_pid(const struct cell_source *source)
{
	const struct evictor *blamed = victim_main_evictor(victim_of(source));

	return blamed ? cell_id(blamed->owner.pid) : cell_absent();
}

static struct cell evictor_share(const struct cell_source *source)
{
	const struct evictor *blamed = victim_main_evictor(victim_of(source));

	return blamed && victim_of(source)->reload.value ? cell_share(blamed->share, 1)
							 : cell_absent();
}

static struct cell effect(const struct cell_source *source)
{
	return cell_effect(victim_main_evictor(victim_of(source)), source->column->arg2);
}

static struct cell holder(const struct cell_source *source)
{
	const struct holder *longest = count_rows_holder(
		((const struct count_table *)source->context)->counted, source->row);

	if (!longest)
		return cell_absent();
	return source->column->arg2 ? cell_in_state(cell_share(longest->share, 1), FIGURE_ESTIMATE)
				    : neighbour_cell(source, &longest->owner);
}

/* clang-format off */
const struct column_spec reload_columns[] = {
	{ .column = { .title = RELOAD_COLUMN, .cell = of_victim, .arg2 = VICTIM_RELOAD }, .live.form = LIVE_NEVER },
	{ .column = { .title = "WAKING%", "reload_share", reload_share, .json = NO_JSON, .adds = true,
		.help = "the share of its misses that come after waking: refill or new work" } },
	{ .column = { .title = NULL, NULL, of_victim, .arg2 = VICTIM_STEADY, .json = "reload_split.*.steady" } },
	{ .column = { .title = SLEPT_COLUMN, .cell = of_victim, .arg2 = CAUSE_SLEPT,
		.importance = IMPORTANCE_MEDIUM }, .live.form = LIVE_NEVER },
	{ .column = { .title = PREEMPTED_COLUMN, .cell = of_victim, .arg2 = CAUSE_PREEMPTED,
		.importance = IMPORTANCE_MEDIUM }, .live.form = LIVE_NEVER },
	{ .column = { .title = MIGRATED_COLUMN, .cell = of_victim, .arg2 = CAUSE_MIGRATED,
		.importance = IMPORTANCE_MEDIUM }, .live.form = LIVE_NEVER },
	{ .column = { .title = RELOAD_STATE_COLUMN, .cell = of_victim, .arg2 = VICTIM_STATE, .adds = true, .importance = IMPORTANCE_LOW },
		.live.form = LIVE_NEVER },
	{ .column = { .title = SAMPLES_COLUMN, .cell = of_victim, .arg2 = VICTIM_SAMPLES, .importance = IMPORTANCE_LOW },
		.live.form = LIVE_NEVER },
	{ .column = { .title = "EVICTOR", "evictor", evictor, .json = NO_JSON, .alias = "main-evictor",
		.tone = TONE_WARNING, .fit = FIT_CUT_START, .least = PATH_WIDTH,
		.help = "the neighbour that causes most of its misses, or may", .importance = IMPORTANCE_HIGH },
		.of_blame = true, .live = { LIVE_CGROUP, 12, RERANK(IMPORTANCE_ESSENTIAL) } },
	{ .column = { .title = EVIDENCE_COLUMN, .cell = effect, .arg2 = EFFECT_EVIDENCE, .json = NO_JSON,
		.importance = IMPORTANCE_HIGH }, .of_blame = true, .live = { .width = 8, RERANK(IMPORTANCE_ESSENTIAL) } },
	{ .column = { .title = CAUSED_SHARE_COLUMN, .cell = effect, .arg2 = EFFECT_SHARE, .json = NO_JSON,
		.importance = IMPORTANCE_HIGH }, .of_blame = true, .live = { RERANK(IMPORTANCE_MEDIUM) } },
	{ .column = { .title = NULL, "caused_state", effect, .arg2 = EFFECT_CAUSED_STATE, .json = NO_JSON, .since = 1 } },
	{ .column = { .title = NULL, "work", effect, .arg2 = EFFECT_WORK, .json = NO_JSON, .since = 1 } },
	{ .column = { .title = SLOWDOWN_COLUMN, .cell = effect, .arg2 = EFFECT_SLOWDOWN, .json = NO_JSON,
		.importance = IMPORTANCE_HIGH }, .of_blame = true, .live = { RERANK(IMPORTANCE_MEDIUM) } },
	{ .column = { .title = "ITS PID", "evictor_pid", evictor_pid, .json = NO_JSON, .importance = IMPORTANCE_LOW,
		.help = "the main evictor's process id" },
		.of_blame = true, .of_process = true, .live = { RERANK(IMPORTANCE_EXTRA) } },
	{ .column = { .title = "BLAME", "evictor_share", evictor_share, .json = NO_JSON, .importance = IMPORTANCE_LOW,
		.help = "the main evictor's share of the misses after waking" },
		.of_blame = true, .live = { RERANK(IMPORTANCE_EXTRA) } },
	{},
};

const struct column_spec delay_columns[] = {
	{ .column = { .title = "DELAYED-BY", "holder", holder, .json = NO_JSON, .since = 1,
		.fit = FIT_CUT_START, .least = PATH_WIDTH, .importance = IMPORTANCE_MEDIUM,
		.help = "who held the CPU for most of its run-queue time" },
		.live = { LIVE_CGROUP, 12, RERANK(IMPORTANCE_LOW) } },
	{ .column = { .title = "HELD%", "holder_share", holder, .arg2 = true, .json = NO_JSON, .since = 1,
		.importance = IMPORTANCE_LOW, .help = "that holder's share of its run-queue time" },
		.live = { RERANK(IMPORTANCE_EXTRA) } },
	{},
};
/* clang-format on */
