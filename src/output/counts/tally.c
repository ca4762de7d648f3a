// SPDX-License-Identifier: BSD-2-Clause
#include "output/counts/tally.h"

#include "analysis/split.h"

static struct row_reload *reloads_of(struct tally *tally, const struct owner *owner)
{
	return dict_get(&tally->reloads, owner, sizeof(*owner),
			tally->snapshot->nr_events * sizeof(struct row_reload));
}

static int estimate(struct tally *tally, size_t event, enum reload_scale scale)
{
	struct reload_report *report = array_push(&tally->reports);

	if (!report || reload_estimate(report, tally->snapshot, event, tally->by))
		return -ENOMEM;
	if (scale == RELOAD_OF_COUNTS &&
	    split_rescale(report, tally->snapshot, event, tally->by, NULL))
		return -ENOMEM;
	dict_for_each(struct reload, parts, &report->owners) {
		struct row_reload *reloads = reloads_of(tally, dict_key(parts));

		if (!reloads)
			return -ENOMEM;
		reloads[event].parts = *parts;
	}
	array_for_each(blame, &report->blame) {
		struct row_reload *reloads = reloads_of(tally, &blame->victim);

		if (!reloads)
			return -ENOMEM;
		if (!reloads[event].main_evictor && blame->reload)
			reloads[event].main_evictor = blame;
	}
	return 0;
}

static int keep_name(struct tally *tally, const char *text, const char **kept)
{
	if (!text || !*text)
		return 0;
	*kept = dict_intern(&tally->strings, text);
	return *kept ? 0 : -ENOMEM;
}

/* NULL when out of memory. */
static const struct cgroup_names *names_of(struct tally *tally, const char *path)
{
	struct cgroup_names *names = dict_find(&tally->names, path, strlen(path));
	const char *slash = strrchr(path, '/'), *title;
	char text[CGROUP_TITLE_SIZE];
	struct cgroup_labels labels;

	if (names)
		return names;
	names = dict_get(&tally->names, path, strlen(path), sizeof(*names));
	if (!names || !cgroup_labels_parse(path, &labels))
		return names;
	for (int i = 0; i < CGROUP_LABELS; i++) {
		if (keep_name(tally, labels.at[i], &names->labels[i]))
			return NULL;
	}
	title = cgroup_title(path, text);
	if (title && slash && streq(title, slash + 1))
		return names;
	return keep_name(tally, title, &names->title) ? NULL : names;
}

int tally_make(struct tally *tally, const struct snapshot *snapshot, enum cacheblame_by by,
	       enum reload_scale scale)
{
	*tally = (struct tally){ .snapshot = snapshot, .by = by };
	if (rows_group(&tally->grouped, snapshot, by))
		return -ENOMEM;
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		tally->totals[i] = snapshot_total(snapshot, i, NULL);
		if (snapshot->sampling[i].has_reload && grouping_has_reload(by) &&
		    estimate(tally, i, scale))
			return -ENOMEM;
	}
	array_for_each(from, &tally->grouped.list) {
		struct tally_row *row = array_push(&tally->rows);

		if (!row)
			return -ENOMEM;
		*row = (struct tally_row){
			.owner = from->owner,
			.own = from->own,
			.subtree = from->subtree,
			.reloads = dict_find(&tally->reloads, &from->owner, sizeof(from->owner)),
			.names = from->owner.cgroup ? names_of(tally, from->owner.cgroup) : NULL,
		};
		if (from->owner.cgroup && !row->names)
			return -ENOMEM;
	}
	return 0;
}

void tally_free(struct tally *tally)
{
	array_for_each(report, &tally->reports)
		reload_report_free(report);
	array_free(&tally->reports);
	array_free(&tally->rows);
	dict_free(&tally->names);
	dict_free(&tally->strings);
	dict_free(&tally->reloads);
	rows_free(&tally->grouped);
}

const struct row_reload *tally_reload(const struct tally_row *row, size_t event)
{
	if (!row->reloads || row->reloads[event].parts.state == RELOAD_UNKNOWN)
		return NULL;
	return &row->reloads[event];
}

bool tally_has_reload(const struct tally *tally)
{
	return tally->reports.len;
}

/* A sum with a part that is unknown, or only a lower bound, is a lower bound. */
static void add_reload(struct reload *into, const struct reload *from)
{
	if (!from->total)
		return;
	into->state = !into->total || into->state == from->state ? from->state : RELOAD_LOWER_BOUND;
	into->total += from->total;
	into->samples += from->samples;
	into->steady += from->steady;
	into->after_sleep += from->after_sleep;
	into->after_preemption += from->after_preemption;
	into->after_migration += from->after_migration;
}

int tally_sum_add(struct tally_sum *sum, const struct tally *tally, const struct tally_row *row)
{
	size_t nr_events = tally->snapshot->nr_events;

	if (!sum->usage)
		sum->usage = calloc(1, usage_size(nr_events));
	if (!sum->usage)
		return -ENOMEM;
	sum->row = (struct tally_row){
		.owner = owner_of_kind(CACHEBLAME_KIND_TASK),
		.own = sum->usage,
		.reloads = sum->reloads,
	};
	sum->count++;
	usage_add(sum->usage, row->own, nr_events);
	for (size_t i = 0; row->reloads && i < nr_events; i++)
		add_reload(&sum->reloads[i].parts, &row->reloads[i].parts);
	return 0;
}

void tally_sum_free(struct tally_sum *sum)
{
	free(take(sum->usage));
}
