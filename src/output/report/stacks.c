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

static struct cell per_wait_cell(const struct path_sum *row, size_t series)
{
	double per_wait = (double)row->sums[series].weight / (double)row->sums[VALUE_WAITS].weight;

	return cell_in_state(cell_number(per_wait), row->sums[series].state);
}

static struct cell row_cell(struct listing *listing, const void *item,
			    const struct listing_column *column)
{
	static const char *const after_migration[] = { "slept, moved", "preempted, moved" };
	const struct weighted_stacks *weighted = listing->context;
	const struct path_sum *row = item;
	const struct path *path = row->path;
	size_t series = column->arg;

	switch (column->id) {
	case OWNER:
		return owner_cell(listing, &path->owner, column->arg);
	case SHARE:
		return cell_weight_share(weighted, series, row->sums[series]);
	case WEIGHT:
		return cell_weight(weighted, series, row->sums[series]);
	case SAMPLES:
		return cell_count(row->sums[series].samples);
	case PER_WAIT:
		return per_wait_cell(row, series);
	case RELOAD_STATE:
		return cell_state_name(row->sums[series].state);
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
	json_put(&row, "counts", weights_to_json(listing->context, sum->sums));
	return row;
}

static void json_put_reload(json_t **row, const struct report *report,
			    const struct weighted_stacks *weighted, const struct path_sum *sum)
{
	json_t *reload = json_object(), *per_wait = json_object(), *states = json_object();
	enum figure_state main_state = FIGURE_UNKNOWN;

	for (size_t i = 0; i < report->snapshot->nr_events; i++) {
		const struct event *event = &report->snapshot->events[i];
		int series = weighted_stacks_find(weighted, SAMPLE_TYPE_RELOAD, i);
		struct cell misses = cell_absent(), each = cell_absent();

		if (series < 0 && i != report->sample_type.event)
			continue;
		if (series >= 0) {
			misses = cell_weight(weighted, series, sum->sums[series]);
			each = per_wait_cell(sum, series);
		}
		json_put_event(&reload, event, cell_to_json(misses));
		json_put_event(&per_wait, event, cell_to_json(each));
		json_put_event(&states, event, cell_to_json(cell_state_name(misses.state)));
		if (i == report->sample_type.event)
			main_state = misses.state;
	}
	json_put(row, "reload", reload);
	json_put(row, "reload_per_wait", per_wait);
	json_put(row, "reload_state", cell_to_json(cell_state_name(main_state)));
	json_put(row, "reload_states", states);
}

static json_t *wait_to_json(const struct listing *listing, const void *item)
{
	const struct path_sum *sum = item;
	json_t *row = path_to_json(sum->path);

	json_put(&row, "cause", json_string(wait_cause_names[sum->path->preempted]));
	json_put(&row, "migrated", json_boolean(sum->path->migrated));
	json_put(&row, "waits", count_to_json(sum->sums[VALUE_WAITS].weight));
	json_put(&row, "sampled_waits", count_to_json(sum->sums[VALUE_WAITS].samples));
	json_put(&row, "off_cpu_ns", count_to_json(sum->sums[VALUE_OFF_CPU].weight));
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

static void add_sample_columns(struct listing *listing, const struct weighted_stacks *weighted)
{
	for (size_t i = 0; i < weighted->nr_values; i++) {
		size_t series = (weighted->primary + i) % weighted->nr_values;
		const char *name = weighted->values[series].name;
		bool shown = !i || weighted->values[series].whole.weight;

		listing_column(listing, WEIGHT, series, shown ? name : NULL, name,
			       .fit = i ? FIT_DROP : FIT_WHOLE, .adds = true);
		listing_column(listing, SAMPLES, series, i ? NULL : "SAMPLES", "samples", name,
			       .adds = true);
	}
}

static void add_wait_columns(struct listing *listing, const struct weighted_stacks *weighted)
{
	const struct report *report = listing->report;

	listing_column(listing, WEIGHT, VALUE_OFF_CPU, "OFF-CPU", "off_cpu_ns", .adds = true);
	listing_column(listing, WEIGHT, VALUE_WAITS, "WAITS", "waits", .adds = true);
	listing_column(listing, SAMPLES, VALUE_WAITS, .key = "sampled_waits");
	for (size_t i = 0; i < weighted->nr_values; i++) {
		struct sample_type sample_type = weighted->values[i].sample_type;
		const char *event = report->snapshot->events[sample_type.event].name;
		bool shown = sample_type.event == report->sample_type.event;

		if (sample_type.kind != SAMPLE_TYPE_RELOAD)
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

static struct listing listing_of(struct report *report, const struct weighted_stacks *weighted,
				 const struct paths *paths)
{
	struct listing listing = {
		.report = report,
		.context = weighted,
		LISTING_OF(&paths->list),
		.cell = row_cell,
		.to_json = weighted->of_waits ? wait_to_json : stack_to_json,
		.detail = report->view == VIEW_STACKS ? print_whole_stack : print_wait_site,
	};

	listing_column(&listing, SHARE, weighted->primary, "SHARE", .fit = FIT_DROP, .adds = true);
	if (weighted->of_waits)
		add_wait_columns(&listing, weighted);
	else
		add_sample_columns(&listing, weighted);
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
		off_cpu_ns[row->path->preempted] += row->sums[VALUE_OFF_CPU].weight;
		waits[row->path->preempted] += row->sums[VALUE_WAITS].weight;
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

int print_brief_waits(struct report *report, const struct weighted_stacks *weighted)
{
	CLEANUP(listing_free) struct listing listing = {};
	CLEANUP(paths_free) struct paths paths = {};

	if (paths_build(&paths, weighted))
		return -ENOMEM;
	listing = listing_of(report, weighted, &paths);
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
		print_paragraph(
			report->out, "", "Reload is the %s above the warm rate after a wait; %s",
			report->snapshot->events[report->sample_type.event].name, RELOAD_MARKS);
}

int stacks_view(struct report *report)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	CLEANUP(listing_free) struct listing listing = {};
	CLEANUP(paths_free) struct paths paths = {};
	int ret = report_weigh(report, &weighted) ?: paths_build(&paths, &weighted);
	bool has_reload;

	if (ret)
		return ret;
	has_reload = weighted.of_waits && paths.list.len &&
		     report_has_reload(report, report->sample_type.event);
	listing = listing_of(report, &weighted, &paths);
	ret = listing_check(&listing);
	if (ret)
		return ret;
	report_stacks_title(report, &weighted, weighted.of_waits ? "wait site" : "stack");
	ret = listing_print(&listing);
	if (ret || !weighted.of_waits || !paths.list.len)
		return ret;
	print_causes(report, &paths);
	explain_waits(report, has_reload);
	return 0;
}
