// SPDX-License-Identifier: BSD-2-Clause
/* Which columns a count table has for its events, and in what order. */
#include "output/counts/column_specs.h"
#include "output/interrupts.h"
#include "output/table/owner.h"

#define NO_EVENT (-1)

struct builder {
	struct table *table;
	const struct columns_request *request;
	const struct snapshot *snapshot; /* NULL while only --sort is checked */
	bool added[EVENT_LIMIT];
	bool has_delays;
};

static struct column column_of(const struct builder *builder, const struct column_spec *spec,
			       int event)
{
	struct column column = spec->column;

	column.data = spec;
	if (event != NO_EVENT) {
		column.arg = event;
		column.of = builder->request->events[event].name;
	}
	return column;
}

static struct column *add(struct builder *builder, enum column_id id, int event)
{
	return table_add_column(builder->table, column_of(builder, &column_specs[id], event));
}

static void add_list(struct builder *builder, const struct column_spec *specs, int event,
		     const char *panel)
{
	enum cacheblame_by by = builder->request->by;

	for (const struct column_spec *spec = specs; spec->column.cell; spec++) {
		struct column column = column_of(builder, spec, event);

		column.panel = panel;
		column.hidden = spec->of_blame && builder->snapshot &&
				!builder->snapshot->sampling[event].has_blame;
		if (!spec->of_process || by == CACHEBLAME_BY_PROCESS)
			table_add_column(builder->table, column);
	}
}

static void add_quantities(struct builder *builder, int from, int to)
{
	for (const struct column_spec *spec = &quantity_columns[from]; spec < &quantity_columns[to];
	     spec++) {
		if (!spec->of_waits || builder->request->by != CACHEBLAME_BY_CPU)
			table_add_column(builder->table, column_of(builder, spec, NO_EVENT));
	}
}

static bool is_of_tasks(const struct columns_request *request)
{
	return request->by == CACHEBLAME_BY_PROCESS || request->by == CACHEBLAME_BY_THREAD;
}

static void add_keys(struct builder *builder)
{
	const struct columns_request *request = builder->request;
	enum cacheblame_by by = request->by;

	if (by == CACHEBLAME_BY_CPU && request->for_people) {
		add(builder, COLUMN_CPU, NO_EVENT);
		add(builder, COLUMN_KIND, NO_EVENT);
		return;
	}
	if (request->series) {
		add(builder, COLUMN_BEGAN, NO_EVENT);
		add(builder, COLUMN_DURATION, NO_EVENT);
	}
	add(builder, COLUMN_KIND, NO_EVENT)->title = NULL;
	if (request->hosts)
		add(builder, COLUMN_HOST, NO_EVENT);
	if (by == CACHEBLAME_BY_CPU)
		add(builder, COLUMN_CPU, NO_EVENT);
	if (is_of_tasks(request)) {
		add(builder, COLUMN_PID, NO_EVENT);
		add(builder, COLUMN_START, NO_EVENT);
	}
	if (by == CACHEBLAME_BY_THREAD)
		add(builder, COLUMN_TID, NO_EVENT);
	if (is_of_tasks(request) || by == CACHEBLAME_BY_COMM)
		add(builder, COLUMN_COMM, NO_EVENT);
	if (!request->for_people && (by == CACHEBLAME_BY_CGROUP || is_of_tasks(request)))
		add(builder, COLUMN_CGROUP, NO_EVENT);
	if (request->for_people && by == CACHEBLAME_BY_CGROUP) {
		add(builder, COLUMN_TREE, NO_EVENT);
		if (request->titles)
			add(builder, COLUMN_CGROUP_TITLE, NO_EVENT);
	}
}

static void add_labels(struct builder *builder)
{
	for (enum cgroup_label label = 0; label < CGROUP_LABELS; label++) {
		struct column column =
			column_of(builder, &column_specs[COLUMN_CGROUP_LABEL], NO_EVENT);

		column.arg = label;
		column.key = cgroup_label_names[label];
		column.since = label >= FIRST_ALIAS_LABEL ? SINCE_ALIASES : 0;
		table_add_column(builder->table, column);
	}
}

/* The privilege levels that the modifiers of an event's name select; 0 for all. */
static unsigned int scope_of(const char *name)
{
	const char *modifiers = name + strlen(name);
	unsigned int scope;

	while (modifiers > name && strchr("ukhpPGHIDSWe", modifiers[-1]))
		modifiers--;
	if (modifiers == name || !strchr(":/", modifiers[-1]))
		return 0;
	scope = (strchr(modifiers, 'u') ? 1 : 0) | (strchr(modifiers, 'k') ? 2 : 0);
	return scope == 3 ? 0 : scope;
}

static bool is_shown(const struct columns_request *request, int event)
{
	return !request->for_people || request->events[event].presence == EVENT_PRESENT;
}

/* A ratio of the user's misses to everyone's instructions would mean nothing. */
static int find_divisor(const struct columns_request *request, int event, enum event_role role)
{
	for (int i = 0; i < (int)request->nr_events; i++) {
		if (request->events[i].role == role && is_shown(request, i) &&
		    scope_of(request->events[i].name) == scope_of(request->events[event].name))
			return i;
	}
	return -1;
}

/* Other events than the first may get a further panel, each with its accesses and ratios. */
static size_t group_of(int event)
{
	return (size_t)event + 1;
}

static void add_count(struct builder *builder, int event, size_t group, enum importance importance)
{
	struct column column = column_of(builder, &column_specs[COLUMN_COUNT], event);

	if (builder->added[event])
		return;
	builder->added[event] = true;
	column.title = column.of;
	column.group = group;
	column.importance = importance;
	table_add_column(builder->table, column);
	add(builder, COLUMN_COVERAGE, event);
	if (builder->request->by == CACHEBLAME_BY_CGROUP)
		add(builder, COLUMN_SUBTREE, event);
}

/* Lists put accesses right after their misses, whether or not the two allow a ratio. */
static int accesses_of(const struct columns_request *request, int event)
{
	const struct event_info *misses = &request->events[event];

	if (misses->subset_of < 0 && misses->role == ROLE_MISS &&
	    event + 1 < (int)request->nr_events && misses[1].role == ROLE_ACCESS &&
	    misses[1].level == misses->level)
		return event + 1;
	return misses->subset_of;
}

static struct column *add_ratio(struct builder *builder, enum column_id id, int event, int divisor,
				size_t group)
{
	struct column *column = add(builder, id, event);

	column->arg2 = divisor;
	column->group = group;
	column->importance = group ? IMPORTANCE_MEDIUM : column->importance;
	return column;
}

static void add_ratios(struct builder *builder, int event, size_t group)
{
	const struct columns_request *request = builder->request;
	const struct event_info *meaning = &request->events[event];
	int accesses = accesses_of(request, event);
	int instructions = find_divisor(request, event, ROLE_INSTRUCTIONS);
	struct column *column;

	if (accesses >= 0 && is_shown(request, accesses))
		add_count(builder, accesses, group, IMPORTANCE_MEDIUM);
	if (meaning->subset_of >= 0 && is_shown(request, accesses))
		add_ratio(builder, COLUMN_MISS_RATIO, event, accesses, group);
	if (meaning->role == ROLE_MISS && instructions >= 0) {
		column = add_ratio(builder, COLUMN_MPKI, event, instructions, group);
		if (meaning->source == SOURCE_SOFTWARE)
			column->title = "PER-KI";
	}
}

static void add_ipc(struct builder *builder)
{
	const struct columns_request *request = builder->request;

	for (int i = 0; i < (int)request->nr_events; i++) {
		int cycles = find_divisor(request, i, ROLE_CYCLES);

		if (request->events[i].role == ROLE_INSTRUCTIONS && is_shown(request, i) &&
		    cycles >= 0) {
			add_ratio(builder, COLUMN_IPC, NO_EVENT, cycles, 0)->arg = i;
			return;
		}
	}
}

static int primary_event(const struct columns_request *request)
{
	const struct snapshot events = {
		.events = (struct event_info *)request->events,
		.nr_events = request->nr_events,
	};

	for (int i = 0; request->series && i < (int)request->nr_events; i++) {
		if (request->events[i].presence != EVENT_UNSUPPORTED)
			return i;
	}
	return (int)snapshot_primary_event(&events);
}

static void add_events(struct builder *builder)
{
	const struct columns_request *request = builder->request;
	int primary = primary_event(request), count = (int)request->nr_events;

	add_count(builder, primary, 0, IMPORTANCE_ESSENTIAL);
	add(builder, COLUMN_SHARE, primary);
	if (request->for_people && request->by == CACHEBLAME_BY_CGROUP)
		add(builder, COLUMN_OWN, primary);
	add_ratios(builder, primary, 0);
	/* Misses first, so that each is followed by its accesses and its ratios. */
	for (int i = 0; i < count; i++) {
		if (i != primary && is_shown(request, i) &&
		    (request->events[i].role == ROLE_MISS || request->events[i].subset_of >= 0)) {
			add_count(builder, i, group_of(i), IMPORTANCE_MEDIUM);
			add_ratios(builder, i, group_of(i));
		}
	}
	add_ipc(builder);
	for (int i = 0; i < count; i++) {
		enum event_role role = request->events[i].role;
		bool in_ipc = (role == ROLE_INSTRUCTIONS || role == ROLE_CYCLES) &&
			      columns_get(builder->table, COLUMN_IPC, NO_EVENT);

		if (is_shown(request, i))
			add_count(builder, i, in_ipc ? 0 : group_of(i),
				  in_ipc ? IMPORTANCE_EXTRA : IMPORTANCE_MEDIUM);
	}
}

/* "misses" and "accesses" are those of the first miss ratio. */
static void add_aliases(struct table *table)
{
	const struct column *ratio = columns_get(table, COLUMN_MISS_RATIO, NO_EVENT);

	columns_get(table, COLUMN_COUNT, ratio ? (int)ratio->arg : NO_EVENT)->alias =
		"misses count";
	if (ratio)
		columns_get(table, COLUMN_COUNT, (int)ratio->arg2)->alias = "accesses";
}

static void add_reload(struct builder *builder, int event)
{
	const struct snapshot *snapshot = builder->snapshot;
	struct cell heading = table_text(
		builder->table,
		"After waking: the %s that are refill or new work, estimated from %s samples",
		builder->request->events[event].name,
		count_text(snapshot ? snapshot->sampling[event].samples : 0));

	add_list(builder, reload_columns, event, heading.text);
	if (!builder->has_delays)
		add_list(builder, delay_columns, NO_EVENT, heading.text);
	builder->has_delays = true;
}

static void add_interrupts(struct builder *builder)
{
	for (int i = 0; i < (int)builder->request->nr_events; i++) {
		if (builder->request->interrupts[i])
			add_list(builder, interrupt_columns, i, NULL);
	}
}

void count_table_set_columns(struct count_table *counts)
{
	const struct columns_request *request = &counts->request;
	struct builder builder = { .table = &counts->table,
				   .request = request,
				   .snapshot = counts->counted ? counts->counted->snapshot : NULL };

	counts->table.columns.len = 0;
	counts->table.sorted_by = NULL;
	counts->table.joiner = '.';
	add_keys(&builder);
	add_events(&builder);
	add_quantities(&builder, 0, request->for_people ? NR_QUANTITIES : FIXED_QUANTITIES);
	if (request->for_people)
		add_interrupts(&builder);
	if (request->for_people && is_of_tasks(request))
		add(&builder, COLUMN_CGROUP, NO_EVENT);
	for (int i = 0; i < (int)request->nr_events; i++) {
		if (request->reload[i] && grouping_has_reload(request->by))
			add_reload(&builder, i);
	}
	if (!request->for_people && columns_get(&counts->table, COLUMN_CGROUP, NO_EVENT))
		add_labels(&builder);
	if (!request->for_people) {
		add_interrupts(&builder);
		add_quantities(&builder, FIXED_QUANTITIES, NR_QUANTITIES);
	}
	if (!request->for_people && builder.snapshot && builder.snapshot->may_have_gaps)
		add(&builder, COLUMN_WINDOW_COVERAGE, NO_EVENT);
	add_aliases(&counts->table);
}

struct columns_request columns_request_for(const struct count_rows *counted, bool for_people)
{
	const struct snapshot *snapshot = counted->snapshot;
	struct columns_request request = {
		.events = snapshot->events,
		.nr_events = snapshot->nr_events,
		.by = counted->by,
		.for_people = for_people,
	};

	for (size_t i = 0; i < snapshot->nr_events; i++) {
		request.reload[i] = snapshot->sampling[i].has_reload;
		request.interrupts[i] = counted->interrupts &&
					interrupts_get_column(counted->interrupts, i, for_people);
	}
	array_for_each(row, &counted->rows) {
		request.hosts |= row->owner.host != NULL;
		request.titles |= row->names && row->names->title && !row->names->in_tree;
	}
	return request;
}

struct column *columns_get(const struct table *table, enum column_id id, int event)
{
	array_for_each(column, &table->columns) {
		if (column_is(column, id) && (event == NO_EVENT || column->arg == (size_t)event))
			return column;
	}
	return NULL;
}

int columns_check_sort(const struct columns_request *request, const char *sort,
		       struct cacheblame_error *err)
{
	CLEANUP(count_table_free) struct count_table counts = { .request = *request };
	const struct column *column;

	count_table_set_columns(&counts);
	return table_find(&counts.table, sort, &column, err);
}
