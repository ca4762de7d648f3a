// SPDX-License-Identifier: BSD-2-Clause
/* The pressure view. A table has a row for each cache_user; JSON and CSV, for each of its slots. */
#include "analysis/pressure.h"
#include "output/report/listing.h"

#define TIMELINE_WIDTH 24
#define SHADES ".:-=+*#"

enum {
	OWNER,
	CACHE,
	AT,
	LENGTH,
	MISSES,
	SAMPLES,
	SHARE,
	ROLE,
	IN_TARGET,
	TIMELINE,
};

struct load {
	const struct cache_user *cache_user;
	uint64_t at_ns;
	struct pressure sum;
};

struct timescale {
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

static struct timescale timescale_of(const struct snapshot *snapshot,
				     const struct pressures *pressures)
{
	struct timescale scale = { .nr_slots = snapshot->duration_ns / slot_length(snapshot) };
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

static struct cell timeline_cell(struct listing *listing, const struct cache_user *cache_user)
{
	const struct timescale *scale = listing->context;
	char text[TIMELINE_WIDTH + 3] = "|";
	double steps[TIMELINE_WIDTH];

	fill_steps(listing->report->snapshot, scale, cache_user, steps);
	for (size_t i = 0; i < scale->width; i++) {
		size_t shade = whole_number(steps[i] / scale->peak * (double)(strlen(SHADES) - 1));

		text[1 + i] = (char)(steps[i] > 0 ? SHADES[shade] : ' ');
	}
	text[1 + scale->width] = '|';
	return listing_text(listing, text);
}

static struct cell load_cell(struct listing *listing, const void *item,
			     const struct listing_column *column)
{
	const struct load *load = item;
	const struct cache_user *cache_user = load->cache_user;

	switch (column->id) {
	case OWNER:
		return owner_cell(listing, &cache_user->owner, column->arg);
	case CACHE:
		return cell_text(cache_user->cache->cpus);
	case AT:
		return cell_id((int64_t)load->at_ns);
	case LENGTH:
		return cell_time(listing->report->snapshot->slot_ns);
	case MISSES:
		return cell_count(load->sum.misses);
	case SAMPLES:
		return cell_count(load->sum.samples);
	case SHARE:
		return cell_share((double)load->sum.misses, (double)cache_user->cache->misses);
	case ROLE:
		return cell_text(cache_user->in_target ? "yes" : "no");
	case IN_TARGET:
		return cell_flag(cache_user->in_target);
	default:
		return timeline_cell(listing, cache_user);
	}
}

static json_t *load_to_json(const struct listing *listing, const void *item)
{
	const struct report *report = listing->report;
	const struct event *event = &report->snapshot->events[report->sample_type.event];
	const struct load *load = item;
	json_t *row = owner_to_json(&load->cache_user->owner, report->by);
	json_t *counts = json_object(), *samples = json_object();

	json_put_event(&counts, event, count_to_json(load->sum.misses));
	json_put_event(&samples, event, count_to_json(load->sum.samples));
	json_put(&row, "cache", name_to_json(load->cache_user->cache->cpus));
	json_put(&row, "in_target", json_boolean(load->cache_user->in_target));
	json_put(&row, "at_ns", count_to_json(load->at_ns));
	json_put(&row, "slot_ns", count_to_json(report->snapshot->slot_ns));
	json_put(&row, "counts", counts);
	json_put(&row, "samples", samples);
	return row;
}

static void add_columns(struct listing *listing)
{
	const struct report *report = listing->report;
	const char *name = report->snapshot->events[report->sample_type.event].name;

	listing_column(listing, CACHE, 0, "CPUs", "cache", .fit = FIT_CUT_END);
	listing_column(listing, AT, .key = "at_ns");
	listing_column(listing, LENGTH, .key = "slot_ns");
	listing_column(listing, SHARE, 0, "SHARE");
	listing_column(listing, MISSES, 0, name, name, .adds = true);
	listing_column(listing, SAMPLES, 0, "SAMPLES", "samples", name, FIT_DROP, .adds = true);
	listing_column(listing, TIMELINE, 0, "OVER TIME");
	if (!report->snapshot->whole_machine)
		listing_column(listing, ROLE, 0, "TARGET");
	listing_column(listing, IN_TARGET, .key = "in_target");
	listing_owner_columns(listing, OWNER, NULL, report->by);
	if (report->by == CACHEBLAME_BY_PROCESS)
		listing_cgroup_column(listing, OWNER, NULL);
}

static void note_limits(struct report *report, const struct pressures *pressures)
{
	const struct event *event = &report->snapshot->events[report->sample_type.event];

	if (report->profile->nr_merged)
		report_note(report, "no-pressure",
			    "merged profiles share no time axis; report on each by itself");
	else if (!pressures->list.len)
		report_note(
			report, "no-pressure", "no pressure was recorded for %s: %s", event->name,
			event->role == ROLE_MISS ? "it has no samples" : "it is not a miss event");
	else if (!report->snapshot->has_waits && !report->snapshot->whole_machine)
		report_note(
			report, "no-neighbours",
			"only the target is listed: neighbours are not sampled with --mode on-cpu");
	else if (event->level == LEVEL_NONE)
		report_note(report, "not-a-cache-event",
			    "%s is not a cache event, so this shows who was busy, not who evicted",
			    event->name);
}

static int print_loads(struct report *report, const struct pressures *pressures)
{
	const struct timescale scale = timescale_of(report->snapshot, pressures);
	CLEANUP(array_free) ARRAY(struct load) loads = {};
	CLEANUP(listing_free) struct listing listing = {};
	bool table = report_is_table(report);
	int ret;

	array_for_each(cache_user, &pressures->list) {
		for (size_t i = 0; i < (table ? 1 : cache_user->slots.len); i++) {
			const struct pressure_slot *slot = &cache_user->slots.at[i];
			struct load *load = array_push(&loads);

			if (!load)
				return -ENOMEM;
			*load = (struct load){ cache_user, slot->at_ns,
					       table ? cache_user->sum : slot->sum };
		}
	}
	listing = (struct listing){ .report = report,
				    .context = &scale,
				    LISTING_OF(&loads),
				    .cell = load_cell,
				    .to_json = load_to_json };
	add_columns(&listing);
	ret = listing_check(&listing);
	if (ret)
		return ret;
	report_title(report, "Pressure: sampled %s on each shared cache, over time",
		     report->snapshot->events[report->sample_type.event].name);
	return listing_print(&listing);
}

int pressure_view(struct report *report)
{
	CLEANUP(pressures_free) struct pressures pressures = {};
	int ret = pressures_build(&pressures, report->snapshot, report->sample_type.event,
				  report->by);

	if (ret)
		return ret;
	note_limits(report, &pressures);
	ret = print_loads(report, &pressures);
	if (!ret && pressures.list.len)
		report_legend(
			report,
			"This is not reload: a neighbour on another core evicts while its victim runs, and no wait shows it. A cache is named by the CPUs that share it, and share is of that cache. Time runs from left to right, and the rate rises through " SHADES
			" on one scale for all rows.");
	return ret;
}
