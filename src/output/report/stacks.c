// SPDX-License-Identifier: BSD-2-Clause
/* The stacks and off-cpu views: a row for each path. */
#include "analysis/wait_groups.h"
#include "base/append.h"
#include "base/duration.h"
#include "output/html/site_id.h"
#include "output/report/frames.h"
#include "output/report/view.h"

/* The caller frees it. */
static struct path *path_of(const void *row)
{
	return must(path_new(((const struct path_sum *)row)->site));
}

static const struct sample_key *key_of(const void *row)
{
	return ((const struct path_sum *)row)->site->sample;
}

static const void *owner_of(const void *row)
{
	return &key_of(row)->owner;
}

static const void *sums_of(const void *row)
{
	return ((const struct path_sum *)row)->sums;
}

static struct cell cause(const struct cell_source *source)
{
	return cell_text(wait_cause_names[key_of(source->row)->preempted]);
}

static struct cell migrated(const struct cell_source *source)
{
	return cell_flag(key_of(source->row)->migrated);
}

static struct cell cause_and_migration(const struct cell_source *source)
{
	return table_text(source->table, "%s%s", cause(source).text,
			  key_of(source->row)->migrated ? ", moved" : "");
}

static struct cell frames(const struct cell_source *source)
{
	CLEANUP(freep) struct path *path = path_of(source->row);

	return frames_cell(source->table, path, source->arg);
}

static struct cell no_reload(const struct cell_source *source UNUSED)
{
	return cell_absent();
}

static struct cell no_state(const struct cell_source *source UNUSED)
{
	return cell_state_name(FIGURE_UNKNOWN);
}

static json_t *stack_to_json(const struct table *table, const void *row)
{
	CLEANUP(freep) struct path *path = path_of(row);

	return path_to_json(table->aliases, path);
}

/* The page has the frames already, in its call tree. */
static json_t *stack_owner_to_json(const struct table *table, const void *row)
{
	CLEANUP(freep) struct path *path = path_of(row);
	json_t *object = owner_to_json(table->aliases, &path->owner, CACHEBLAME_BY_PROCESS);
	uint64_t id = site_id_begin(key_of(row));

	for (size_t i = path_depth(path); i--;)
		id = site_id_add(id, path->names[i]);
	json_put(&object, "site", site_id_to_json(id));
	return object;
}

static void print_whole_stack(struct table *table UNUSED, const struct output *out, const void *row)
{
	CLEANUP(freep) struct path *path = path_of(row);

	print_path(out, path);
}

/* Where a line would end before its stack parts from that of another row, it goes on to there. */
static void print_wait_site(struct table *table, const struct output *out, const void *row)
{
	CLEANUP(array_free) struct path_list alike = {};
	CLEANUP(freep) struct path *path = path_of(row);
	const struct sample_key *key = key_of(row);

	for (size_t i = 0; i < table_rows_to_compare(table); i++) {
		const struct sample_key *other = key_of(table->rows.at[i]);

		if (table->rows.at[i] != row && other->preempted == key->preempted &&
		    other->migrated == key->migrated &&
		    owner_compare(&other->owner, &key->owner) == 0)
			must_append(&alike.list, path_of(table->rows.at[i]));
	}
	print_path_briefly(out, path, SIDE_KERNEL, &alike);
	print_path_briefly(out, path, SIDE_USER, &alike);
	array_for_each(other, &alike.list)
		free((void *)*other);
}

static void add_wait_site_columns(struct table *table, const struct report *report)
{
	size_t event = report->sample_type.event;
	const char *name = report->snapshot->events[event].name;
	int reload = weighted_stacks_find(table->context, SAMPLE_TYPE_RELOAD, event);

	add_wait_columns(table, sums_of, event, IMPORTANCE_ESSENTIAL);
	table_column(table, "CAUSE", NULL, cause_and_migration);
	table_column(table, NULL, "cause", cause);
	table_column(table, NULL, "migrated", migrated);
	/* JSON names the report's event even if that has no reload. */
	table_column(table, NULL, NULL, reload < 0 ? no_state : weight_state_cell, reload,
		     .json = "reload_state", .part = sums_of);
	if (reload >= 0)
		return;
	table_column(table, NULL, NULL, no_reload, .of = name, .json = "reload.*");
	table_column(table, NULL, NULL, no_reload, .of = name, .json = "reload_per_wait.*");
	table_column(table, NULL, NULL, no_state, .of = name, .json = "reload_states.*");
}

static void fill_table(struct table *table, const struct report *report, const struct paths *paths)
{
	const struct owner_columns owner = report_owner(report, owner_of, NULL);
	const struct weighted_stacks *weighted = table->context;

	if (weighted->of_waits)
		add_wait_site_columns(table, report);
	else
		add_sample_columns(table, sums_of);
	table_owner_columns(table, &owner);
	table_cgroup_column(table, &owner);
	table_column(table, NULL, "user", frames, SIDE_USER);
	table_column(table, NULL, "kernel", frames, SIDE_KERNEL);
	table->row_json = report->out->format == FORMAT_HTML ? stack_owner_to_json : stack_to_json;
	table_add_rows(table, &paths->list);
}

/* Preemptions strike anywhere, so their weight hides in many small sites. */
static void print_causes(const struct report *report, const struct paths *paths)
{
	static const char *const nouns[] = { "sleep", "preemption" };
	uint64_t off_cpu_ns[2] = {}, waits[2] = {};
	char text[256] = "";

	array_for_each(row, &paths->list) {
		off_cpu_ns[key_of(row)->preempted] += row->sums[VALUE_OFF_CPU].weight;
		waits[key_of(row)->preempted] += row->sums[VALUE_WAITS].weight;
	}
	for (size_t cause = 0; cause < ARRAY_SIZE(nouns); cause++) {
		if (off_cpu_ns[cause] || waits[cause])
			append(text, sizeof(text), "%s%s in %s %s%s", *text ? ", and " : "",
			       duration_text(off_cpu_ns[cause]), count_text(waits[cause]),
			       nouns[cause], waits[cause] == 1 ? "" : "s");
	}
	if (*text)
		print_paragraph(report->out, "  ",
				"In all: %s. A sleep includes the wait for a CPU after it.", text);
}

/* Scripts rely on the order by time, and the page's tables say which column orders them. */
static bool puts_delays_first(const struct report *report)
{
	return report->view == VIEW_OFF_CPU && report->sample_type.kind == SAMPLE_TYPE_OFF_CPU &&
	       report_is_table(report) && !report->out->sort;
}

static void explain_waits(const struct report *report, bool has_reload)
{
	fputc('\n', report->out->file);
	if (puts_delays_first(report))
		print_paragraph(
			report->out, "",
			"Waits that delay work come first, and idle threads last; --sort off-cpu goes by time alone.");
	print_paragraph(
		report->out, "",
		"Stacks read from the leaf outward; \"moved\" means that the task came back on another CPU. Short waits are sampled and weighted.");
	if (has_reload)
		print_paragraph(
			report->out, "",
			"WAKING is the %s above the warm rate after waking: refill or new work. %s",
			report->snapshot->events[report->sample_type.event].name, RELOAD_MARKS);
}

/* With a sample type of waits, this is the off-cpu view too. */
int stacks_view(struct report *report)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	CLEANUP(table_free) struct table table = report_table(report, &weighted);
	CLEANUP(paths_free) struct paths paths = {};
	int ret = report_weigh(report, &weighted) ?: paths_build(&paths, &weighted);
	bool has_reload;

	if (!ret && paths.list.len && puts_delays_first(report))
		ret = wait_paths_order(&paths, &weighted);
	if (ret)
		return ret;
	has_reload = weighted.of_waits && paths.list.len &&
		     report_has_reload(report, report->sample_type.event);
	fill_table(&table, report, &paths);
	table.detail = report->view == VIEW_STACKS ? print_whole_stack : print_wait_site;
	report_stacks_title(report, &weighted, weighted.of_waits ? "wait site" : "stack");
	ret = report_write_table(report, &table, NULL);
	if (ret || !weighted.of_waits || !paths.list.len || !report_is_table(report))
		return ret;
	print_causes(report, &paths);
	explain_waits(report, has_reload);
	return 0;
}
