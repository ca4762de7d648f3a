// SPDX-License-Identifier: BSD-2-Clause
/* The stacks and off-cpu views: a row for each path. */
#include "base/append.h"
#include "base/duration.h"
#include "output/report/frames.h"

#define BRIEF_WAITS 3

enum {
	OWNER,
	SHARE,
	WEIGHT,
	SAMPLES,
	PER_WAIT,
	RELOAD_STATE,
	CAUSE,
	MIGRATED,
	CAUSE_AND_MIGRATION,
	FRAMES,
};

static struct cell per_wait_cell(const struct weighing *weighing, const struct path_sum *row,
				 size_t series)
{
	double per_wait = (double)row->sums[series].weight / (double)row->sums[SERIES_WAITS].weight;

	return cell_reload(cell_number(per_wait),
			   weighing_state(weighing, series, &row->path->owner));
}

static const char *state_name(const struct weighing *weighing, const struct path *path, int series)
{
	return reload_state_names[series < 0 ? RELOAD_UNKNOWN
					     : weighing_state(weighing, series, &path->owner)];
}

static struct cell row_cell(struct listing *listing, const void *item,
			    const struct listing_column *column)
{
	static const char *const after_migration[] = { "slept, moved", "preempted, moved" };
	const struct weighing *weighing = listing->context;
	const struct path_sum *row = item;
	const struct path *path = row->path;
	size_t series = column->arg;

	switch (column->id) {
	case OWNER:
		return owner_cell(listing, &path->owner, column->arg);
	case SHARE:
		return cell_weight_share(weighing, series, row->sums[series].weight, &path->owner);
	case WEIGHT:
		return cell_weight(weighing, series, row->sums[series].weight, &path->owner);
	case SAMPLES:
		return cell_count(row->sums[series].samples);
	case PER_WAIT:
		return per_wait_cell(weighing, row, series);
	case RELOAD_STATE:
		return cell_text(state_name(weighing, path, (int)series));
	case CAUSE:
		return cell_text(wait_cause_names[path->preempted]);
	case MIGRATED:
		return cell_flag(path->migrated);
	case CAUSE_AND_MIGRATION:
		return cell_text(
			(path->migrated ? after_migration : wait_cause_names)[path->preempted]);
	default:
		return path_cell(listing, path, column->arg);
	}
}

static json_t *stack_to_json(const struct listing *listing, const void *item)
{
	const struct path_sum *sum = item;
	json_t *row = path_to_json(sum->path);

	json_put(&row, "samples", samples_to_json(listing->context, sum->sums));
	json_put(&row, "counts", weights_to_json(listing->context, sum->sums, &sum->path->owner));
	return row;
}

static void json_put_reload(json_t **row, const struct report *report,
			    const struct weighing *weighing, const struct path_sum *sum)
{
	json_t *reload = json_object(), *per_wait = json_object(), *states = json_object();
	const struct path *path = sum->path;

	for (size_t i = 0; i < report->snapshot->nr_events; i++) {
		const struct event *event = &report->snapshot->events[i];
		int series = weighing_find(weighing, MEASURE_RELOAD, i);
		struct cell misses = cell_absent(), each = cell_absent();

		if (series < 0 && i != report->measure.event)
			continue;
		if (series >= 0) {
			misses = cell_weight(weighing, series, sum->sums[series].weight,
					     &path->owner);
			each = per_wait_cell(weighing, sum, series);
		}
		json_put_event(&reload, event, cell_to_json(misses));
		json_put_event(&per_wait, event, cell_to_json(each));
		json_put_event(&states, event, json_string(state_name(weighing, path, series)));
	}
	json_put(row, "reload", reload);
	json_put(row, "reload_per_wait", per_wait);
	json_put(row, "reload_state",
		 json_string(state_name(
			 weighing, path,
			 weighing_find(weighing, MEASURE_RELOAD, report->measure.event))));
	json_put(row, "reload_states", states);
}

static json_t *wait_to_json(const struct listing *listing, const void *item)
{
	const struct path_sum *sum = item;
	json_t *row = path_to_json(sum->path);

	json_put(&row, "cause", json_string(wait_cause_names[sum->path->preempted]));
	json_put(&row, "migrated", json_boolean(sum->path->migrated));
	json_put(&row, "waits", count_to_json(sum->sums[SERIES_WAITS].weight));
	json_put(&row, "sampled_waits", count_to_json(sum->sums[SERIES_WAITS].samples));
	json_put(&row, "off_cpu_ns", count_to_json(sum->sums[SERIES_OFF_CPU].weight));
	json_put_reload(&row, listing->report, listing->context, sum);
	return row;
}

static void print_whole_stack(struct listing *listing, const void *item)
{
	print_path(listing->report->out, ((const struct path_sum *)item)->path);
}

static void print_wait_site(struct listing *listing, const void *item)
{
	const struct path *path = ((const struct path_sum *)item)->path;

	/* A kernel thread has nothing else to show. */
	if (!listing->brief || path->nr_user <= 1)
		print_path_briefly(listing->report->out, path, SIDE_KERNEL);
	print_path_briefly(listing->report->out, path, SIDE_USER);
}

static void add_sample_columns(struct listing *listing, const struct weighing *weighing)
{
	for (size_t i = 0; i < weighing->nr_series; i++) {
		size_t series = (weighing->lead + i) % weighing->nr_series;
		const char *name = weighing->series[series].name;
		bool shown = !i || weighing->series[series].whole.weight;

		listing_column(listing, WEIGHT, series, shown ? name : NULL, name,
			       .fit = i ? FIT_DROP : FIT_WHOLE, .adds = true);
		listing_column(listing, SAMPLES, series, i ? NULL : "SAMPLES", "samples", name,
			       .adds = true);
	}
}

static void add_wait_columns(struct listing *listing, const struct weighing *weighing)
{
	const struct report *report = listing->report;

	listing_column(listing, WEIGHT, SERIES_OFF_CPU, "OFF-CPU", "off_cpu_ns", .adds = true);
	listing_column(listing, WEIGHT, SERIES_WAITS, "WAITS", "waits", .adds = true);
	listing_column(listing, SAMPLES, SERIES_WAITS, .key = "sampled_waits");
	for (size_t i = 0; i < weighing->nr_series; i++) {
		struct measure measure = weighing->series[i].measure;
		const char *event = report->snapshot->events[measure.event].name;
		bool shown = measure.event == report->measure.event;

		if (measure.kind != MEASURE_RELOAD)
			continue;
		listing_column(listing, WEIGHT, i, shown ? "RELOAD" : NULL, "reload", event,
			       .adds = true);
		listing_column(listing, PER_WAIT, i, shown ? "PER WAIT" : NULL, "reload_per_wait",
			       event);
		listing_column(listing, RELOAD_STATE, i, .key = "reload_state", .of = event);
	}
	listing_column(listing, CAUSE_AND_MIGRATION, 0, "CAUSE");
	listing_column(listing, CAUSE, .key = "cause");
	listing_column(listing, MIGRATED, .key = "migrated");
}

static struct listing listing_of(struct report *report, const struct weighing *weighing,
				 const struct paths *paths)
{
	struct listing listing = {
		.report = report,
		.context = weighing,
		LISTING_OF(&paths->list),
		.cell = row_cell,
		.to_json = weighing->of_waits ? wait_to_json : stack_to_json,
		.detail = report->view == VIEW_STACKS ? print_whole_stack : print_wait_site,
	};

	listing_column(&listing, SHARE, weighing->lead, "SHARE", .fit = FIT_DROP, .adds = true);
	if (weighing->of_waits)
		add_wait_columns(&listing, weighing);
	else
		add_sample_columns(&listing, weighing);
	listing_owner_columns(&listing, OWNER, NULL, CACHEBLAME_BY_PROCESS);
	if (report->view != VIEW_SUMMARY)
		listing_cgroup_column(&listing, OWNER, NULL);
	listing_column(&listing, FRAMES, SIDE_USER, .key = "user");
	listing_column(&listing, FRAMES, SIDE_KERNEL, .key = "kernel");
	return listing;
}

/* Preemptions strike anywhere, so their weight hides in many small sites. */
static void print_causes(const struct report *report, const struct paths *paths)
{
	static const char *const nouns[] = { "sleep", "preemption" };
	uint64_t off_cpu_ns[2] = {}, waits[2] = {};
	char text[256] = "";

	if (!report_is_table(report))
		return;
	array_for_each(row, &paths->list) {
		off_cpu_ns[row->path->preempted] += row->sums[SERIES_OFF_CPU].weight;
		waits[row->path->preempted] += row->sums[SERIES_WAITS].weight;
	}
	for (size_t cause = 0; cause < ARRAY_SIZE(nouns); cause++) {
		if (off_cpu_ns[cause] || waits[cause])
			append(text, sizeof(text), "%s%s in %s %s%s", *text ? ", and " : "",
			       duration_text(off_cpu_ns[cause]), count_text(waits[cause]),
			       nouns[cause], waits[cause] == 1 ? "" : "s");
	}
	if (*text)
		print_paragraph(report->out, "  ", "In all: %s.", text);
}

int print_brief_waits(struct report *report, const struct weighing *weighing)
{
	CLEANUP(listing_free) struct listing listing = {};
	CLEANUP(paths_free) struct paths paths = {};

	if (paths_build(&paths, weighing))
		return -ENOMEM;
	listing = listing_of(report, weighing, &paths);
	listing.brief = true;
	listing.top = MIN(BRIEF_WAITS, paths.list.len);
	while (listing.top > 1 && !paths.list.at[listing.top - 1].weight)
		listing.top--;
	if (listing_print(&listing))
		return -ENOMEM;
	print_causes(report, &paths);
	return 0;
}

static void explain_waits(const struct report *report, bool has_reload)
{
	report_legend(
		report,
		"Stacks read from the leaf outward; \"moved\" means that the task came back on another CPU. Short waits are sampled and weighted.");
	if (has_reload && report_is_table(report))
		print_paragraph(report->out, "",
				"Reload is the %s above the warm rate after a wait; %s",
				report->snapshot->events[report->measure.event].name, RELOAD_MARKS);
}

int stacks_view(struct report *report)
{
	CLEANUP(weighing_free) struct weighing weighing = {};
	CLEANUP(listing_free) struct listing listing = {};
	CLEANUP(paths_free) struct paths paths = {};
	int ret = report_weigh(report, &weighing) ?: paths_build(&paths, &weighing);
	bool has_reload;

	if (ret)
		return ret;
	has_reload = weighing.of_waits && paths.list.len &&
		     report_has_reload(report, report->measure.event);
	listing = listing_of(report, &weighing, &paths);
	ret = listing_check(&listing);
	if (ret)
		return ret;
	report_weighing_title(report, &weighing, weighing.of_waits ? "wait site" : "stack");
	ret = listing_print(&listing);
	if (ret || !weighing.of_waits || !paths.list.len)
		return ret;
	print_causes(report, &paths);
	explain_waits(report, has_reload);
	return 0;
}
