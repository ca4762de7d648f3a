// SPDX-License-Identifier: BSD-2-Clause
#include "output/counts/columns.h"

#include "base/append.h"
#include "base/text.h"
#include "output/counts/column_specs.h"
#include "output/interrupts.h"

struct builder {
	struct columns *columns;
	const struct columns_request *request;
	bool added[EVENT_LIMIT];
	bool failed;
	struct column spare; /* what add() returns when out of memory */
};

static struct column *add(struct builder *builder, enum column_id id, int event)
{
	const struct columns_request *request = builder->request;
	const struct column_spec *spec = &column_specs[id];
	struct column *column = array_push(&builder->columns->list);
	const char *name = event < 0 || id == COLUMN_IPC ? "" : request->events[event].name;
	bool tree = request->table && request->by == CACHEBLAME_BY_CGROUP;

	if (!column) {
		builder->failed = true;
		column = &builder->spare;
	}
	*column = (struct column){
		.id = id,
		.spec = spec,
		.event = event,
		.divisor = -1,
		.beside = event,
		.of_subtree = id == COLUMN_SUBTREE || (tree && id >= COLUMN_COUNT &&
						       id < COLUMN_RELOAD && id != COLUMN_OWN),
		.importance = spec->importance,
		.fit = spec->fit,
	};
	snprintf(column->key, sizeof(column->key), "%s%s%s", name, *name && *spec->key ? "." : "",
		 spec->key);
	if (spec->title)
		snprintf(column->title, sizeof(column->title), "%s",
			 *spec->title ? spec->title : name);
	return column;
}

static void add_keys(struct builder *builder)
{
	enum cacheblame_by by = builder->request->by;
	bool tasks = by == CACHEBLAME_BY_PROCESS || by == CACHEBLAME_BY_THREAD;

	if (by == CACHEBLAME_BY_CPU && builder->request->table) {
		add(builder, COLUMN_CPU, -1);
		strcpy(add(builder, COLUMN_KIND, -1)->title, "KIND");
		return;
	}
	add(builder, COLUMN_KIND, -1);
	if (builder->request->hosts)
		add(builder, COLUMN_HOST, -1);
	if (by == CACHEBLAME_BY_CPU)
		add(builder, COLUMN_CPU, -1);
	if (tasks) {
		add(builder, COLUMN_PID, -1);
		add(builder, COLUMN_START, -1);
	}
	if (by == CACHEBLAME_BY_THREAD)
		add(builder, COLUMN_TID, -1);
	if (tasks || by == CACHEBLAME_BY_COMM)
		add(builder, COLUMN_COMM, -1);
	if (by == CACHEBLAME_BY_CGROUP || (tasks && !builder->request->table))
		add(builder, COLUMN_CGROUP, -1)->importance = IMPORTANCE_KEY;
	if (by == CACHEBLAME_BY_CGROUP && builder->request->table && builder->request->titles)
		add(builder, COLUMN_CGROUP_TITLE, -1);
}

static void add_labels(struct builder *builder)
{
	for (enum cgroup_label label = 0; label < CGROUP_LABELS; label++) {
		struct column *column = add(builder, COLUMN_CGROUP_LABEL, -1);

		column->label = label;
		snprintf(column->key, sizeof(column->key), "%s", cgroup_label_names[label]);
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
	return !request->table || request->events[event].presence == EVENT_PRESENT;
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

static void add_count(struct builder *builder, int event, int beside, enum importance importance)
{
	struct column *column;

	if (builder->added[event])
		return;
	builder->added[event] = true;
	column = add(builder, COLUMN_COUNT, event);
	column->beside = beside;
	column->importance = importance;
	add(builder, COLUMN_COVERAGE, event);
	if (builder->request->by == CACHEBLAME_BY_CGROUP)
		add(builder, COLUMN_SUBTREE, event);
}

/* Lists put accesses right after their misses, whether or not the two allow a ratio. */
static int accesses_of(const struct columns_request *request, int event)
{
	const struct event *misses = &request->events[event];

	if (misses->subset_of < 0 && misses->role == ROLE_MISS &&
	    event + 1 < (int)request->nr_events && misses[1].role == ROLE_ACCESS &&
	    misses[1].level == misses->level)
		return event + 1;
	return misses->subset_of;
}

static void add_ratios(struct builder *builder, int event, bool lead)
{
	const struct columns_request *request = builder->request;
	const struct event *meaning = &request->events[event];
	int accesses = accesses_of(request, event);
	int instructions = find_divisor(request, event, ROLE_INSTRUCTIONS);
	struct column *column;

	if (accesses >= 0 && is_shown(request, accesses))
		add_count(builder, accesses, event, IMPORTANCE_MEDIUM);
	if (meaning->subset_of >= 0 && is_shown(request, accesses)) {
		column = add(builder, COLUMN_MISS_RATIO, event);
		column->divisor = accesses;
		column->importance = lead ? column->importance : IMPORTANCE_MEDIUM;
	}
	if (meaning->role == ROLE_MISS && instructions >= 0) {
		column = add(builder, COLUMN_MPKI, event);
		column->divisor = instructions;
		column->importance = lead ? column->importance : IMPORTANCE_MEDIUM;
		if (meaning->source == SOURCE_SOFTWARE)
			strcpy(column->title, "PER-KI");
	}
}

static void add_ipc(struct builder *builder)
{
	const struct columns_request *request = builder->request;

	for (int i = 0; i < (int)request->nr_events; i++) {
		int cycles = find_divisor(request, i, ROLE_CYCLES);

		if (request->events[i].role == ROLE_INSTRUCTIONS && is_shown(request, i) &&
		    cycles >= 0) {
			add(builder, COLUMN_IPC, i)->divisor = cycles;
			return;
		}
	}
}

static int lead_event(const struct columns_request *request)
{
	const struct snapshot events = {
		.events = (struct event *)request->events,
		.nr_events = request->nr_events,
	};

	for (int i = 0; request->series && i < (int)request->nr_events; i++) {
		if (request->events[i].presence != EVENT_UNSUPPORTED)
			return i;
	}
	return (int)snapshot_lead_event(&events);
}

static void add_events(struct builder *builder)
{
	const struct columns_request *request = builder->request;
	int lead = lead_event(request), count = (int)request->nr_events;

	add_count(builder, lead, lead, IMPORTANCE_ESSENTIAL);
	add(builder, COLUMN_SHARE, lead);
	if (request->table && request->by == CACHEBLAME_BY_CGROUP)
		add(builder, COLUMN_OWN, lead);
	add_ratios(builder, lead, true);
	/* Misses first, so that each is followed by its accesses and its ratios. */
	for (int i = 0; i < count; i++) {
		if (i != lead && is_shown(request, i) &&
		    (request->events[i].role == ROLE_MISS || request->events[i].subset_of >= 0)) {
			add_count(builder, i, i, IMPORTANCE_MEDIUM);
			add_ratios(builder, i, false);
		}
	}
	add_ipc(builder);
	for (int i = 0; i < count; i++) {
		enum event_role role = request->events[i].role;
		bool in_ipc = (role == ROLE_INSTRUCTIONS || role == ROLE_CYCLES) &&
			      columns_get(builder->columns, COLUMN_IPC, -1);

		if (is_shown(request, i))
			add_count(builder, i, i, in_ipc ? IMPORTANCE_EXTRA : IMPORTANCE_MEDIUM);
	}
}

static void add_reload(struct builder *builder, int event)
{
	for (enum column_id id = COLUMN_RELOAD; id < COLUMN_IDS; id++) {
		if (id != COLUMN_EVICTOR_PID || builder->request->by == CACHEBLAME_BY_PROCESS)
			add(builder, id, event);
	}
}

static void add_interrupts(struct builder *builder)
{
	for (int i = 0; i < (int)builder->request->nr_events; i++) {
		if (!builder->request->interrupts[i])
			continue;
		add(builder, COLUMN_INTERRUPTS, i);
		add(builder, COLUMN_INTERRUPT_STATE, i);
	}
}

int columns_make(struct columns *columns, const struct columns_request *request)
{
	struct builder builder = { .columns = columns, .request = request };
	enum cacheblame_by by = request->by;

	*columns = (struct columns){};
	add_keys(&builder);
	add_events(&builder);
	add(&builder, COLUMN_ON_CPU, -1);
	if (by != CACHEBLAME_BY_CPU) {
		add(&builder, COLUMN_OFF_CPU, -1);
		add(&builder, COLUMN_RUNQUEUE, -1);
	}
	add(&builder, COLUMN_SWITCHES, -1);
	if (request->table)
		add_interrupts(&builder);
	if (request->table && (by == CACHEBLAME_BY_PROCESS || by == CACHEBLAME_BY_THREAD))
		add(&builder, COLUMN_CGROUP, -1);
	for (int i = 0; i < (int)request->nr_events; i++) {
		if (request->reload[i] && grouping_has_reload(by))
			add_reload(&builder, i);
	}
	if (!request->table && columns_get(columns, COLUMN_CGROUP, -1))
		add_labels(&builder);
	if (!request->table)
		add_interrupts(&builder);
	return builder.failed ? -ENOMEM : 0;
}

struct columns_request columns_request_for(const struct tally *tally, bool table)
{
	const struct snapshot *snapshot = tally->snapshot;
	struct columns_request request = {
		.events = snapshot->events,
		.nr_events = snapshot->nr_events,
		.by = tally->by,
		.table = table,
	};

	for (size_t i = 0; i < snapshot->nr_events; i++) {
		request.reload[i] = snapshot->sampling[i].has_reload;
		request.interrupts[i] =
			tally->interrupts && interrupts_get_column(tally->interrupts, i, table);
	}
	array_for_each(row, &tally->rows) {
		request.hosts |= row->owner.host != NULL;
		request.titles |= row->names && row->names->title;
	}
	return request;
}

const struct column *columns_get(const struct columns *columns, enum column_id id, int event)
{
	array_for_each(column, &columns->list) {
		if (column->id == id && (event < 0 || column->event == event))
			return column;
	}
	return NULL;
}

static const struct column *find_by_name(const struct columns *columns, const char *name)
{
	const struct column *ratio = columns_get(columns, COLUMN_MISS_RATIO, -1);

	array_for_each(column, &columns->list) {
		if (sort_name_is(name, column->key) || sort_name_is(name, column->title) ||
		    sort_name_is(name, column->spec->key) ||
		    sort_name_is(name, column->spec->alias))
			return column;
	}
	if (sort_name_is(name, "misses") || sort_name_is(name, "count"))
		return columns_get(columns, COLUMN_COUNT, ratio ? ratio->event : -1);
	if (sort_name_is(name, "accesses") && ratio)
		return columns_get(columns, COLUMN_COUNT, ratio->divisor);
	return NULL;
}

int columns_find(const struct columns *columns, const char *name, const struct column **column,
		 struct cacheblame_error *err)
{
	char known[sizeof(err->remedy)] = "";
	struct suggestion nearest = { .typed = name };

	*column = *name ? find_by_name(columns, name) : NULL;
	if (*column)
		return 0;
	array_for_each(each, &columns->list) {
		const char *word = *each->spec->key ? each->spec->key : each->key;

		if (!*each->title || find_by_name(columns, word) != each)
			continue;
		suggestion_consider(&nearest, word);
		append(known, sizeof(known), "%s%s", *known ? ", " : "", word);
	}
	error_set(err, -EINVAL, true, "--sort: this table has no column '%s'", name);
	if (*nearest.best)
		return with_remedy(err, -EINVAL, "did you mean '%s'?", nearest.best);
	return with_remedy(err, -EINVAL, "its columns: %s", known);
}
