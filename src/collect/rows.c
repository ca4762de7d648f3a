// SPDX-License-Identifier: BSD-2-Clause
#include "collect/rows.h"

static struct figure scale(const struct event *event, const struct count *count)
{
	double coverage;

	if (event->presence == EVENT_UNSUPPORTED)
		return (struct figure){ .state = CACHEBLAME_UNSUPPORTED };
	if (event->presence == EVENT_NOT_COUNTED || (count->uncovered_ns && !count->covered_ns))
		return (struct figure){ .state = CACHEBLAME_NOT_COUNTED };
	if (!count->uncovered_ns)
		return (struct figure){ CACHEBLAME_EXACT, count->raw, 1.0 };

	coverage = (double)count->covered_ns /
		   ((double)count->covered_ns + (double)count->uncovered_ns);
	return (struct figure){ CACHEBLAME_SCALED, whole_number((double)count->raw / coverage),
				coverage };
}

struct figure usage_figure(const struct snapshot *snapshot, const struct usage *usage, size_t event)
{
	return scale(&snapshot->events[event], &usage->counts[event]);
}

static void count_add(struct count *into, const struct count *from)
{
	into->raw += from->raw;
	into->covered_ns += from->covered_ns;
	into->uncovered_ns += from->uncovered_ns;
}

/* Idle is scaled apart, or its long quiet hours would decide how the tasks' counts are scaled. */
struct figure snapshot_total(const struct snapshot *snapshot, size_t event, struct count *sum)
{
	const struct event *meaning = &snapshot->events[event];
	struct count busy = {}, idle = {}, all;
	struct figure total, of_busy;

	dict_for_each(struct usage, usage, &snapshot->tasks) {
		const struct owner *owner = dict_key(usage);

		count_add(owner->kind == CACHEBLAME_KIND_IDLE ? &idle : &busy,
			  &usage->counts[event]);
	}
	all = busy;
	count_add(&all, &idle);
	if (sum)
		*sum = all;

	of_busy = scale(meaning, &busy);
	if (!figure_known(of_busy))
		return of_busy;
	total = scale(meaning, &all);
	total.value = of_busy.value + scale(meaning, &idle).value;
	return total;
}

size_t snapshot_lead_event(const struct snapshot *snapshot)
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

	return dict_get(&rows->usages, owner, sizeof(*owner), usages * usage_size(nr_events));
}

static struct usage *subtree_of(struct usage *own, size_t nr_events)
{
	return (struct usage *)((char *)own + usage_size(nr_events));
}

/* The snapshot's copy of a path if it has one, so that each cgroup stays one pointer. */
static const char *intern_path(struct rows *rows, const struct snapshot *snapshot, const char *path,
			       size_t length)
{
	void *value = dict_find(&snapshot->strings, path, length);

	if (!value)
		value = dict_get(&rows->ancestors, path, length, 0);
	return value ? dict_key(value) : NULL;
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
	size_t event = snapshot_lead_event(snapshot);
	uint64_t of_a = usage_figure(snapshot, a->own, event).value;
	uint64_t of_b = usage_figure(snapshot, b->own, event).value;

	if (of_a != of_b)
		return COMPARE(of_b, of_a);
	if (a->own->on_cpu_ns != b->own->on_cpu_ns)
		return COMPARE(b->own->on_cpu_ns, a->own->on_cpu_ns);
	return owner_compare(&a->owner, &b->owner);
}

int rows_group(struct rows *rows, const struct snapshot *snapshot, enum cacheblame_by by)
{
	const struct dict *source = by == CACHEBLAME_BY_CPU ? &snapshot->cpus : &snapshot->tasks;
	size_t nr_events = snapshot->nr_events;

	*rows = (struct rows){};
	dict_for_each(struct usage, usage, source) {
		struct owner owner = owner_reduce(dict_key(usage), by);
		struct usage *own = get_usages(rows, &owner, nr_events);

		if (!own)
			return -ENOMEM;
		usage_add(own, usage, nr_events);
		if (by == CACHEBLAME_BY_CGROUP && owner.cgroup &&
		    add_to_subtrees(rows, snapshot, owner, usage))
			return -ENOMEM;
	}

	dict_for_each(struct usage, own, &rows->usages) {
		struct row *row = array_push(&rows->list);

		if (!row)
			return -ENOMEM;
		row->owner = *(const struct owner *)dict_key(own);
		row->own = own;
		if (by == CACHEBLAME_BY_CGROUP)
			row->subtree = row->owner.cgroup ? subtree_of(own, nr_events) : own;
	}
	if (rows->list.len)
		qsort_r(rows->list.at, rows->list.len, sizeof(struct row), compare_rows,
			(void *)snapshot);
	return 0;
}

void rows_free(struct rows *rows)
{
	array_free(&rows->list);
	dict_free(&rows->usages);
	dict_free(&rows->ancestors);
}
