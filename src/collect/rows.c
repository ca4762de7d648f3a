// SPDX-License-Identifier: BSD-2-Clause
#include "collect/rows.h"

#include "collect/scaling.h"

static struct figure scale(const struct snapshot *snapshot, size_t index, const struct count *count)
{
	const struct event_info *event = &snapshot->events[index];
	double coverage;

	if (event->presence == EVENT_UNSUPPORTED)
		return (struct figure){ .state = FIGURE_UNSUPPORTED };
	if (event->presence == EVENT_NOT_COUNTED || (count->uncovered_ns && !count->covered_ns))
		return (struct figure){ .state = FIGURE_NOT_COUNTED };
	if (!count->uncovered_ns)
		return (struct figure){ snapshot->overlaps || snapshot->gap_ns ? FIGURE_SCALED
									       : FIGURE_EXACT,
					count->raw, 1.0 };

	coverage = (double)count->covered_ns /
		   ((double)count->covered_ns + (double)count->uncovered_ns);
	return (struct figure){ FIGURE_SCALED, count->scaled ?: count_scaled_alone(count),
				coverage };
}

struct figure usage_figure(const struct snapshot *snapshot, const struct usage *usage, size_t event)
{
	return scale(snapshot, event, &usage->counts[event]);
}

static uint64_t sum_of_cpus(const struct snapshot *snapshot, size_t event)
{
	uint64_t sum = 0;

	dict_for_each(usage, &snapshot->cpus)
		sum += count_scaled_alone(&usage->counts[event]);
	return sum;
}

struct count snapshot_busy_count(const struct snapshot *snapshot, size_t event)
{
	struct count sum = {};

	dict_for_each_entry(owner, usage, &snapshot->tasks) {
		if (owner->kind != CACHEBLAME_KIND_IDLE)
			count_add(&sum, &usage->counts[event]);
	}
	return sum;
}

bool snapshot_lacks_only_gaps(const struct snapshot *snapshot, size_t event)
{
	return snapshot->gap_ns &&
	       snapshot_busy_count(snapshot, event).uncovered_ns <= snapshot->unseen_ns;
}

struct figure snapshot_total(const struct snapshot *snapshot, size_t event, struct count *sum)
{
	CLEANUP(scaling_free) struct scaling scaling = {};
	bool has_memory = scaling_prepare(&scaling, snapshot, event) == 0;
	struct count busy = snapshot_busy_count(snapshot, event), all = {};
	struct figure total;

	dict_for_each_entry(owner, usage, &snapshot->tasks) {
		const struct count *count = &usage->counts[event];

		count_add(&all, count);
		all.scaled += has_memory ? scaling_next(&scaling, owner, count) : 0;
	}
	/* CPUs divide the same events another way, which gives a second estimate. */
	all.scaled = MAX(all.scaled, sum_of_cpus(snapshot, event));
	if (sum)
		*sum = all;
	if (!has_memory)
		return (struct figure){ .state = FIGURE_NOT_COUNTED };

	/* A counter that ran only while the CPUs idled tells nothing. */
	total = scale(snapshot, event, &busy);
	return figure_known(total) ? scale(snapshot, event, &all) : total;
}

size_t snapshot_primary_event(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (snapshot->events[i].presence == EVENT_PRESENT)
			return i;
	}
	return 0;
}

/* An owner's usage and, by cgroup, its subtree's behind it. */
static struct usage *get_usages(struct rows *rows, const struct owner *owner, size_t nr_events)
{
	size_t usages = owner->cgroup && !owner->comm ? 2 : 1;

	return dict_get_sized(&rows->usages, owner, usages * usage_size(nr_events));
}

static struct usage *subtree_of(struct usage *own, size_t nr_events)
{
	return (struct usage *)((char *)own + usage_size(nr_events));
}

/* The snapshot's copy of a path if it has one, so that each cgroup stays one pointer. */
static const char *intern_path(struct rows *rows, const struct snapshot *snapshot, const char *path,
			       size_t length)
{
	const void *known = dict_find(&snapshot->strings, path, length);

	return known ? dict_key(&snapshot->strings, known)
		     : dict_intern_sized(&rows->ancestors, path, length);
}

static int add_to_subtrees(struct rows *rows, const struct snapshot *snapshot, struct owner owner,
			   const struct usage *usage)
{
	for (;;) {
		struct usage *own = get_usages(rows, &owner, snapshot->nr_events);
		const char *slash = strrchr(owner.cgroup, '/');

		if (!own)
			return -ENOMEM;
		usage_add(subtree_of(own, snapshot->nr_events), usage, snapshot->nr_events);
		if (!slash || streq(owner.cgroup, "/"))
			return 0;
		owner.cgroup =
			intern_path(rows, snapshot, owner.cgroup, MAX(slash - owner.cgroup, 1));
		if (!owner.cgroup)
			return -ENOMEM;
	}
}

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct snapshot *snapshot = context;
	const struct row *a = first, *b = second;
	size_t event = snapshot_primary_event(snapshot);
	uint64_t of_a = usage_figure(snapshot, a->own, event).value;
	uint64_t of_b = usage_figure(snapshot, b->own, event).value;

	return COMPARE(of_b, of_a) ?: COMPARE(b->own->on_cpu_ns, a->own->on_cpu_ns) ?: owner_compare(&a->owner, &b->owner);
}

static int add_to_rows(struct rows *rows, const struct snapshot *snapshot, enum cacheblame_by by,
		       struct scaling *scalings)
{
	const struct usage_dict *source =
		by == CACHEBLAME_BY_CPU ? &snapshot->cpus : &snapshot->tasks;
	size_t nr_events = snapshot->nr_events;
	CLEANUP(freep) struct usage *scaled = malloc(usage_size(nr_events));

	if (!scaled)
		return -ENOMEM;
	dict_for_each(usage, source) {
		struct owner owner = owner_reduce(dict_key(source, usage), by);
		struct usage *own = get_usages(rows, &owner, nr_events);

		if (!own)
			return -ENOMEM;
		memcpy(scaled, usage, usage_size(nr_events));
		for (size_t i = 0; i < nr_events; i++) {
			struct count *count = &scaled->counts[i];

			count->scaled = by == CACHEBLAME_BY_CPU
						? count_scaled_alone(count)
						: scaling_next(&scalings[i],
							       dict_key(source, usage), count);
		}
		usage_add(own, scaled, nr_events);
		if (by == CACHEBLAME_BY_CGROUP && owner.cgroup &&
		    add_to_subtrees(rows, snapshot, owner, scaled))
			return -ENOMEM;
	}
	return 0;
}

static int scale_and_add(struct rows *rows, const struct snapshot *snapshot, enum cacheblame_by by)
{
	struct scaling scalings[EVENT_LIMIT] = {};
	int ret = 0;

	for (size_t i = 0; !ret && i < snapshot->nr_events; i++)
		ret = scaling_prepare(&scalings[i], snapshot, i);
	ret = ret ?: add_to_rows(rows, snapshot, by, scalings);
	for (size_t i = 0; i < snapshot->nr_events; i++)
		scaling_free(&scalings[i]);
	return ret;
}

int rows_group(struct rows *rows, const struct snapshot *snapshot, enum cacheblame_by by)
{
	size_t nr_events = snapshot->nr_events;

	*rows = (struct rows){};
	if (scale_and_add(rows, snapshot, by))
		return -ENOMEM;

	dict_for_each(own, &rows->usages) {
		struct row *row = array_push(&rows->list);

		if (!row)
			return -ENOMEM;
		row->owner = *dict_key(&rows->usages, own);
		row->own = own;
		if (by == CACHEBLAME_BY_CGROUP)
			row->subtree = row->owner.cgroup ? subtree_of(own, nr_events) : own;
	}
	array_sort_with(&rows->list, compare_rows, (void *)snapshot);
	return 0;
}

void rows_free(struct rows *rows)
{
	array_free(&rows->list);
	dict_free(&rows->usages);
	dict_free(&rows->ancestors);
}
