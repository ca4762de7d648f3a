// SPDX-License-Identifier: BSD-2-Clause
#include "output/counts/count_rows.h"

/* NULL for an empty text. */
static const char *keep_name(struct count_rows *counted, const char *text)
{
	return text && *text ? must(dict_intern(&counted->strings, text)) : NULL;
}

static const struct row_names *names_of(struct count_rows *counted, const char *path)
{
	struct row_names *names = dict_find(&counted->names, path);
	const char *slash = strrchr(path, '/'), *title;
	char text[CGROUP_TITLE_SIZE];
	struct cgroup_labels labels;

	if (names)
		return names;
	names = must(dict_get(&counted->names, path));
	if (!cgroup_labels_parse(path, &counted->snapshot->aliases, &labels))
		return names;
	for (int i = 0; i < CGROUP_LABELS; i++)
		names->labels[i] = keep_name(counted, labels.at[i]);
	title = cgroup_title(path, &counted->snapshot->aliases, text);
	if (!title || !slash || !streq(title, slash + 1))
		names->title = keep_name(counted, title);
	names->in_tree = names->title && !*labels.below &&
			 cgroup_selector(path, &counted->snapshot->aliases, text) != path;
	return names;
}

void count_rows_make(struct count_rows *counted, const struct snapshot *snapshot,
		     enum cacheblame_by by, enum reload_scale scale)
{
	*counted = (struct count_rows){ .snapshot = snapshot, .by = by };
	must_succeed(rows_group(&counted->grouped, snapshot, by));
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		counted->totals[i] = snapshot_total(snapshot, i, NULL);
		if (!snapshot->sampling[i].has_reload || !grouping_has_reload(by))
			continue;
		counted->has_reload = true;
		must_succeed(victims_estimate(&counted->victims[i], snapshot, i, by, scale));
	}
	if (counted->has_reload)
		must_succeed(delays_estimate(&counted->delays, snapshot, by));
	array_for_each(from, &counted->grouped.list) {
		*must(array_push(&counted->rows)) = (struct count_row){
			.owner = from->owner,
			.own = from->own,
			.subtree = from->subtree,
			.names = from->owner.cgroup ? names_of(counted, from->owner.cgroup) : NULL,
		};
	}
}

void count_rows_free(struct count_rows *counted)
{
	for (size_t i = 0; i < ARRAY_SIZE(counted->victims); i++)
		victims_free(&counted->victims[i]);
	delays_free(&counted->delays);
	array_free(&counted->rows);
	dict_free(&counted->names);
	dict_free(&counted->strings);
	rows_free(&counted->grouped);
}

const struct holder *count_rows_holder(const struct count_rows *counted,
				       const struct count_row *row)
{
	return row->summed ? NULL : delays_main_holder(&counted->delays, &row->owner);
}

const struct victim *count_rows_victim(const struct count_rows *counted,
				       const struct count_row *row, size_t event)
{
	return row->summed ? &row->summed[event]
			   : victims_find(&counted->victims[event], &row->owner);
}

void count_sum_add(struct count_sum *sum, const struct count_rows *counted,
		   const struct count_row *row)
{
	size_t nr_events = counted->snapshot->nr_events;

	if (!sum->usage)
		sum->usage = must(calloc(1, usage_size(nr_events)));
	sum->row = (struct count_row){
		.owner = owner_of_kind(CACHEBLAME_KIND_TASK),
		.own = sum->usage,
		.summed = sum->victims,
	};
	usage_add(sum->usage, row->own, nr_events);
	for (size_t i = 0; i < nr_events; i++)
		victim_add(&sum->victims[i], count_rows_victim(counted, row, i));
}
