// SPDX-License-Identifier: BSD-2-Clause
#include "output/counts/count_rows.h"

static int keep_name(struct count_rows *counted, const char *text, const char **kept)
{
	if (!text || !*text)
		return 0;
	*kept = dict_intern(&counted->strings, text);
	return *kept ? 0 : -ENOMEM;
}

/* NULL when out of memory. */
static const struct cgroup_aliases *names_of(struct count_rows *counted, const char *path)
{
	struct cgroup_aliases *names = dict_find(&counted->names, path);
	const char *slash = strrchr(path, '/'), *title;
	char text[CGROUP_TITLE_SIZE];
	struct cgroup_labels labels;

	if (names)
		return names;
	names = dict_get(&counted->names, path);
	if (!names || !cgroup_labels_parse(path, &labels))
		return names;
	for (int i = 0; i < CGROUP_LABELS; i++) {
		if (keep_name(counted, labels.at[i], &names->labels[i]))
			return NULL;
	}
	title = cgroup_title(path, text);
	if (title && slash && streq(title, slash + 1))
		return names;
	return keep_name(counted, title, &names->title) ? NULL : names;
}

int count_rows_make(struct count_rows *counted, const struct snapshot *snapshot,
		    enum cacheblame_by by, enum reload_scale scale)
{
	*counted = (struct count_rows){ .snapshot = snapshot, .by = by };
	if (rows_group(&counted->grouped, snapshot, by))
		return -ENOMEM;
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		counted->totals[i] = snapshot_total(snapshot, i, NULL);
		if (!snapshot->sampling[i].has_reload || !grouping_has_reload(by))
			continue;
		counted->has_reload = true;
		if (victims_estimate(&counted->victims[i], snapshot, i, by, scale))
			return -ENOMEM;
	}
	if (counted->has_reload && delays_estimate(&counted->delays, snapshot, by))
		return -ENOMEM;
	array_for_each(from, &counted->grouped.list) {
		struct count_row *row = array_push(&counted->rows);

		if (!row)
			return -ENOMEM;
		*row = (struct count_row){
			.owner = from->owner,
			.own = from->own,
			.subtree = from->subtree,
			.names = from->owner.cgroup ? names_of(counted, from->owner.cgroup) : NULL,
		};
		if (from->owner.cgroup && !row->names)
			return -ENOMEM;
	}
	return 0;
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

int count_sum_add(struct count_sum *sum, const struct count_rows *counted,
		  const struct count_row *row)
{
	size_t nr_events = counted->snapshot->nr_events;

	if (!sum->usage)
		sum->usage = calloc(1, usage_size(nr_events));
	if (!sum->usage)
		return -ENOMEM;
	sum->row = (struct count_row){
		.owner = owner_of_kind(CACHEBLAME_KIND_TASK),
		.own = sum->usage,
		.summed = sum->victims,
	};
	usage_add(sum->usage, row->own, nr_events);
	for (size_t i = 0; i < nr_events; i++)
		victim_add(&sum->victims[i], count_rows_victim(counted, row, i));
	return 0;
}

void count_sum_free(struct count_sum *sum)
{
	free(take(sum->usage));
}
