// SPDX-License-Identifier: BSD-2-Clause
/* The pressure view. People see a row for each user of a cache; JSON and CSV, one for each slot. */
#include "analysis/pressure.h"
#include "output/report/view.h"

#define TIMELINE_WIDTH 24
#define SHADES ".:-=+*#"

struct load {
	const struct cache_user *cache_user;
	uint64_t at_ns;
	struct pressure sum;
};

struct timescale {
	const struct report *report;
	uint64_t nr_slots;
	size_t width;
	double peak; /* the most misses in a slot, over the steps of every row */
};

static uint64_t slot_length(const struct snapshot *snapshot)
{
	return snapshot->slot_ns ?: MAX(snapshot->duration_ns, 1);
}

static uint64_t slot_index(const struct snapshot *snapshot, uint64_t at_ns)
{
	uint64_t length = slot_length(snapshot);

	return sub_or_zero(at_ns / length, snapshot->began_ns / length);
}

/* Misses for each slot, since the steps need not hold the same number of slots. */
static void fill_steps(const struct snapshot *snapshot, const struct timescale *scale,
		       const struct cache_user *cache_user, double steps[TIMELINE_WIDTH])
{
	uint64_t per_step = howmany(scale->nr_slots, scale->width);

	memset(steps, 0, TIMELINE_WIDTH * sizeof(*steps));
	array_for_each(slot, &cache_user->slots) {
		uint64_t step = MIN(slot_index(snapshot, slot->at_ns) / per_step, scale->width - 1);
		uint64_t nr_slots = MIN(per_step, scale->nr_slots - step * per_step);

		steps[step] += (double)slot->sum.misses / (double)nr_slots;
	}
}

static struct timescale timescale_of(const struct report *report, const struct pressures *pressures)
{
	const struct snapshot *snapshot = report->snapshot;
	struct timescale scale = { report,
				   .nr_slots = snapshot->duration_ns / slot_length(snapshot) };
	double steps[TIMELINE_WIDTH];

	scale.nr_slots = MIN(MAX(scale.nr_slots, 1), UINT32_MAX);
	array_for_each(cache_user, &pressures->list) {
		uint64_t last =
			slot_index(snapshot, cache_user->slots.at[cache_user->slots.len - 1].at_ns);

		scale.nr_slots = MAX(scale.nr_slots, MIN(last, UINT32_MAX) + 1);
	}
	scale.width = howmany(scale.nr_slots, howmany(scale.nr_slots, TIMELINE_WIDTH));
	array_for_each(cache_user, &pressures->list) {
		fill_steps(snapshot, &scale, cache_user, steps);
		for (size_t i = 0; i < scale.width; i++)
			scale.peak = MAX(scale.peak, steps[i]);
	}
	return scale;
}

static const struct load *load_of(const struct cell_source *source)
{
	return source->row;
}

static const void *owner_of(const void *row)
{
	return &((const struct load *)row)->cache_user->owner;
}

static struct cell timeline(const struct cell_source *source)
{
	const struct timescale *scale = source->context;
	char text[TIMELINE_WIDTH + 3] = "|";
	double steps[TIMELINE_WIDTH];

	fill_steps(scale->report->snapshot, scale, load_of(source)->cache_user, steps);
	for (size_t i = 0; i < scale->width; i++) {
		size_t shade = whole_number(steps[i] / scale->peak * (double)(strlen(SHADES) - 1));

		text[1 + i] = (char)(steps[i] > 0 ? SHADES[shade] : ' ');
	}
	text[1 + scale->width] = '|';
	return table_text(source->table, "%s", text);
}

static struct cell cache(const struct cell_source *source)
{
	return cell_text(load_of(source)->cache_user->cache->cpus);
}

static struct cell at(const struct cell_source *source)
{
	return cell_id((int64_t)load_of(source)->at_ns);
}

static struct cell slot_ns(const struct cell_source *source)
{
	return cell_time(((const struct timescale *)source->context)->report->snapshot->slot_ns);
}

static struct cell misses(const struct cell_source *source)
{
	const struct report *report = ((const struct timescale *)source->context)->report;
	uint64_t weight = load_of(source)->sum.misses;

	return report->snapshot->events[report->sample_type.event].nanoseconds ? cell_time(weight)
									       : cell_count(weight);
}

static struct cell share(const struct cell_source *source)
{
	return cell_share((double)load_of(source)->sum.misses,
			  (double)load_of(source)->cache_user->cache->misses);
}

static struct cell in_target(const struct cell_source *source)
{
	return cell_flag(load_of(source)->cache_user->in_target);
}

static struct cell yes_in_target(const struct cell_source *source)
{
	return cell_text(load_of(source)->cache_user->in_target ? "yes" : "no");
}

static json_t *load_to_json(const struct table *table, const void *row)
{
	return owner_to_json(table->aliases, owner_of(row),
			     ((const struct timescale *)table->context)->report->by);
}

static void add_columns(struct table *table, const struct report *report)
{
	const char *name = report->snapshot->events[report->sample_type.event].name;
	const struct owner_columns owner = report_owner(report, owner_of, NULL);

	table_column(table, "CPUs", "cache", cache, .fit = FIT_CUT_END,
		     .help = "the CPUs that share the cache");
	table_column(table, NULL, "at_ns", at);
	table_column(table, NULL, "slot_ns", slot_ns);
	table_column(table, "SHARE", NULL, share, .bar = true,
		     .help = "the share of that cache's misses");
	table_column(table, name, "", misses, .of = name, .json = "counts.*",
		     .alias = "misses count", .adds = true);
	table_column(table, SAMPLES_COLUMN, MEMBER_CELL(struct load, sum.samples), .of = name,
		     .importance = IMPORTANCE_LOW);
	table_column(table, "OVER TIME", NULL, timeline, .tone = TONE_GRAPH);
	table_column(table, "TARGET", NULL, yes_in_target,
		     .hidden = report->snapshot->whole_machine);
	table_column(table, NULL, "in_target", in_target);
	table_owner_columns(table, &owner);
	table_cgroup_column(table, &owner);
}

static void note_limits(struct report *report, const struct pressures *pressures)
{
	const struct event_info *event = &report->snapshot->events[report->sample_type.event];

	if (report->profile->nr_merged)
		report_caveat(report, "no-pressure",
			      "merged profiles share no time axis; report on each by itself");
	else if (snapshot_is_simulated(report->snapshot))
		report_caveat(report, "no-pressure", "no pressure was recorded: %s",
			      why_no_waits(report->snapshot));
	else if (!pressures->list.len)
		report_caveat(
			report, "no-pressure", "no pressure was recorded for %s: %s", event->name,
			event->role == ROLE_MISS ? "it has no samples" : "it is not a miss event");
	else if (!report->snapshot->has_waits && !report->snapshot->whole_machine)
		report_caveat(
			report, "no-neighbours",
			"only the target is listed: neighbours are not sampled with --mode on-cpu");
	else if (event->level == LEVEL_NONE)
		report_caveat(
			report, "not-a-cache-event",
			"%s is not a cache event, so this shows who was busy, not who evicted",
			event->name);
}

static int print_loads(struct report *report, const struct pressures *pressures)
{
	const struct timescale scale = timescale_of(report, pressures);
	CLEANUP(array_free) ARRAY(struct load) loads = {};
	CLEANUP(table_free) struct table table = report_table(report, &scale);
	bool summed = report_is_table(report) || report->out->format == FORMAT_HTML;

	array_for_each(cache_user, &pressures->list) {
		for (size_t i = 0; i < (summed ? 1 : cache_user->slots.len); i++) {
			const struct pressure_slot *slot = &cache_user->slots.at[i];

			must_append(&loads, { cache_user, slot->at_ns,
					      summed ? cache_user->sum : slot->sum });
		}
	}
	table.row_json = load_to_json;
	add_columns(&table, report);
	table_add_rows(&table, &loads);
	report_title(report, "Pressure: sampled %s on each shared cache, over time",
		     report->snapshot->events[report->sample_type.event].name);
	return report_write_table(
		report, &table,
		"This is who misses, and --view evictors says who is harmed. A cache is named by the CPUs that share it, and share is of that cache. Time runs from left to right, and the rate rises through " SHADES
		" on one scale for all rows.");
}

int pressure_view(struct report *report)
{
	CLEANUP(pressures_free) struct pressures pressures = {};
	int ret = pressures_build(&pressures, report->snapshot, report->sample_type.event,
				  report->by);

	if (ret)
		return ret;
	note_limits(report, &pressures);
	return print_loads(report, &pressures);
}
