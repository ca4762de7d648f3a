// SPDX-License-Identifier: BSD-2-Clause
#include "output/counts/tally.h"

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
		if (!snapshot->sampling[i].has_reload || !grouping_has_reload(by))
			continue;
		tally->has_reload = true;
		if (victims_estimate(&tally->victims[i], snapshot, i, by, scale))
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
			.names = from->owner.cgroup ? names_of(tally, from->owner.cgroup) : NULL,
		};
		if (from->owner.cgroup && !row->names)
			return -ENOMEM;
	}
	return 0;
}

void tally_free(struct tally *tally)
{
	for (size_t i = 0; i < ARRAY_SIZE(tally->victims); i++)
		victims_free(&tally->victims[i]);
	array_free(&tally->rows);
	dict_free(&tally->names);
	dict_free(&tally->strings);
	rows_free(&tally->grouped);
}

const struct victim *tally_victim(const struct tally *tally, const struct tally_row *row,
				  size_t event)
{
	return row->summed ? &row->summed[event]
			   : victims_find(&tally->victims[event], &row->owner);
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
		.summed = sum->victims,
	};
	usage_add(sum->usage, row->own, nr_events);
	for (size_t i = 0; i < nr_events; i++)
		victim_add(&sum->victims[i], tally_victim(tally, row, i));
	return 0;
}

void tally_sum_free(struct tally_sum *sum)
{
	free(take(sum->usage));
}
