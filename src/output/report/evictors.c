// SPDX-License-Identifier: BSD-2-Clause
/* The evictors view: who causes whose misses, and on what evidence. */
#include "analysis/victims.h"
#include "output/effect_cells.h"
#include "output/report/view.h"

struct pair_key {
	struct owner victim;
	struct owner evictor;
};

struct pair {
	const struct pair_key *key;
	const struct evictor *const *by_event; /* NULL where it is not blamed */
	struct evictor primary;		       /* in the report's event; otherwise zeroed */
};

struct evictors {
	const struct snapshot *snapshot;
	struct victims victims[EVENT_LIMIT];		       /* of the events that have blame */
	DICT(struct pair_key, const struct evictor *) by_pair; /* one for each event */
	ARRAY(struct pair) pairs;
};

static void evictors_free(struct evictors *evictors)
{
	for (size_t i = 0; i < ARRAY_SIZE(evictors->victims); i++)
		victims_free(&evictors->victims[i]);
	dict_free(&evictors->by_pair);
	array_free(&evictors->pairs);
}

static int add_event(struct evictors *evictors, const struct report *report, size_t event)
{
	if (victims_estimate(&evictors->victims[event], report->snapshot, event, report->by,
			     RELOAD_OF_COUNTS))
		return -ENOMEM;
	array_for_each(victim, &evictors->victims[event].list) {
		array_for_each(evictor, &(*victim)->evictors) {
			const struct pair_key key = { (*victim)->owner, evictor->owner };
			const struct evictor **by_event =
				dict_get_sized(&evictors->by_pair, &key,
					       report->snapshot->nr_events * sizeof(void *));

			if (!by_event)
				return -ENOMEM;
			by_event[event] = evictor;
		}
	}
	return 0;
}

static int compare_pairs(const void *first, const void *second)
{
	const struct pair *a = first, *b = second;

	return evictor_compare(&a->primary, &b->primary)
		       ?: owner_compare(&a->key->victim, &b->key->victim)
		       ?: owner_compare(&a->key->evictor, &b->key->evictor);
}

static int collect(struct evictors *evictors, const struct report *report)
{
	for (size_t i = 0; i < report->snapshot->nr_events; i++) {
		if (report->snapshot->sampling[i].has_blame && add_event(evictors, report, i))
			return -ENOMEM;
	}
	dict_for_each(by_event, &evictors->by_pair) {
		const struct evictor *evictor = by_event[report->sample_type.event];
		struct pair *pair = array_push(&evictors->pairs);

		if (!pair)
			return -ENOMEM;
		*pair = (struct pair){ dict_key(&evictors->by_pair, by_event), by_event,
				       evictor ? *evictor : (struct evictor){} };
	}
	array_sort(&evictors->pairs, compare_pairs);
	return 0;
}

static const void *victim_of(const void *row)
{
	return &((const struct pair *)row)->key->victim;
}

static const void *evictor_of(const void *row)
{
	return &((const struct pair *)row)->key->evictor;
}

/* In the event that is the column's `arg`. NULL where the pair has no blame. */
static const struct evictor *blame_of(const struct cell_source *source)
{
	return ((const struct pair *)source->row)->by_event[source->arg];
}

static const struct event_info *event_of(const struct cell_source *source)
{
	return &((const struct evictors *)source->context)->snapshot->events[source->arg];
}

static struct figure whole_reload(const struct cell_source *source)
{
	const struct evictors *evictors = source->context;

	return victims_find(&evictors->victims[source->arg], victim_of(source->row))->reload;
}

static struct cell reload(const struct cell_source *source)
{
	return cell_figure(event_of(source), blame_of(source)
						     ? blame_of(source)->reload
						     : figure_make(whole_reload(source).state, 0));
}

static struct cell share(const struct cell_source *source)
{
	if (!whole_reload(source).value)
		return cell_absent();
	return cell_share(blame_of(source) ? blame_of(source)->share : 0, 1);
}

static struct cell state(const struct cell_source *source)
{
	return cell_state_name(whole_reload(source).state);
}

static struct cell effect(const struct cell_source *source)
{
	struct cell cell = cell_effect(blame_of(source), source->column->arg2);

	if (cell.type == CELL_COUNT && event_of(source)->nanoseconds)
		cell.type = CELL_TIME;
	return cell;
}

static struct cell evidence(const struct cell_source *source)
{
	return cell_effect(&((const struct pair *)source->row)->primary, EFFECT_EVIDENCE);
}

/* clang-format off */
static const struct column effect_columns[] = {
	{ NULL, "evidence", .json = "evidences.*", .arg2 = EFFECT_EVIDENCE },
	{ "CAUSED", "caused", .arg2 = EFFECT_CAUSED, .importance = IMPORTANCE_LOW,
	  .help = "the victim's misses that would vanish without the evictor" },
	{ NULL, "caused_state", .json = "caused_states.*", .arg2 = EFFECT_CAUSED_STATE },
	{ NULL, "caused_low", .arg2 = EFFECT_CAUSED_LOW },
	{ NULL, "caused_high", .arg2 = EFFECT_CAUSED_HIGH },
	{ CAUSED_SHARE_COLUMN, .arg2 = EFFECT_SHARE, .bar = true },
	{ "FROM", NULL, .arg2 = EFFECT_SHARE_LOW, .importance = IMPORTANCE_HIGH,
	  .help = "the low end of that share's 95% interval" },
	{ "TO", NULL, .arg2 = EFFECT_SHARE_HIGH, .importance = IMPORTANCE_HIGH,
	  .help = "the high end of that share's 95% interval" },
	{ SLOWDOWN_COLUMN, .arg2 = EFFECT_SLOWDOWN, .importance = IMPORTANCE_HIGH },
	{ NULL, "slowdown_low", .arg2 = EFFECT_SLOWDOWN_LOW },
	{ NULL, "slowdown_high", .arg2 = EFFECT_SLOWDOWN_HIGH },
	{ NULL, "extra_cpu_ns", .arg2 = EFFECT_EXTRA_CPU },
	{ NULL, "work", .arg2 = EFFECT_WORK },
};
/* clang-format on */

static void add_effect_columns(struct table *table, const char *name, size_t event, bool hidden)
{
	for (size_t i = 0; i < ARRAY_SIZE(effect_columns); i++) {
		struct column column = effect_columns[i];

		column.cell = effect;
		column.arg = event;
		column.of = name;
		column.since = 1;
		column.hidden = hidden;
		table_add_column(table, column);
	}
}

/* Owners have the same keys in every grouping, with null for those that it lacks. */
static json_t *pair_to_json(const struct table *table, const void *row)
{
	return json_pack("{soso}", "victim",
			 owner_to_json(table->aliases, victim_of(row), CACHEBLAME_BY_PROCESS),
			 "evictor",
			 owner_to_json(table->aliases, evictor_of(row), CACHEBLAME_BY_PROCESS));
}

static void add_columns(struct table *table, const struct report *report)
{
	const struct owner_columns victim = report_owner(report, victim_of, "victim");
	const struct owner_columns evictor = report_owner(report, evictor_of, "evictor");

	table_column(table, EVIDENCE_COLUMN, .cell = evidence);
	for (size_t i = 0; i < report->snapshot->nr_events; i++) {
		const char *name = report->snapshot->events[i].name;
		bool other = i != report->sample_type.event;

		if (other && !report->snapshot->sampling[i].has_blame)
			continue;
		add_effect_columns(table, name, i, other);
		table_column(table, RELOAD_COLUMN, .cell = reload, .arg = i, .of = name,
			     .hidden = other, .importance = IMPORTANCE_MEDIUM);
		table_column(table, "SHARE", "share", share, i, .of = name, .hidden = other,
			     .importance = IMPORTANCE_MEDIUM,
			     .help = "the share of that victim's misses after waking");
		table_column(table, RELOAD_STATE_COLUMN, .cell = state, .arg = i, .of = name,
			     .hidden = true);
	}
	table_column(table, NULL, NULL, state, report->sample_type.event, .json = "reload_state");
	table_owner_columns(table, &victim);
	table_owner_columns(table, &evictor);
	table_cgroup_column(table, &victim);
	table_cgroup_column(table, &evictor);
}

/* A group's contrasts cannot be split by what its members do not share. */
static void note_lost_evidence(struct report *report)
{
	dict_for_each_key(key, &report->snapshot->contrasts) {
		if (key->by == report->by)
			return;
	}
	if (dict_len(&report->snapshot->contrasts))
		report_caveat(
			report, "evidence-filtered",
			"this filter leaves no evidence for this grouping, so every evictor is only possible here; use --by process");
}

static void note_work(struct report *report, const struct evictors *evictors)
{
	array_for_each(pair, &evictors->pairs) {
		if (!figure_known(pair->primary.caused) ||
		    pair->primary.effect.unit == WORK_INSTRUCTIONS)
			continue;
		report_caveat(
			report, "work-unit", "instructions were not counted, so %s",
			pair->primary.effect.unit == WORK_ACCESSES
				? "misses are compared per access; a neighbour that also raises the victim's accesses then seems to cause too little"
				: "misses are compared per CPU time; misses slow the victim, so a neighbour seems to cause too little, or nothing");
		return;
	}
}

static void note_absence(struct report *report, const struct evictors *evictors)
{
	size_t event = report->sample_type.event;
	const struct event_info *meaning = &report->snapshot->events[event];
	const struct victims *victims = &evictors->victims[event];

	if (!report_has_reload(report, event))
		return;
	if (!report->snapshot->sampling[event].has_blame) {
		report_caveat(
			report, "no-blame", "no blame was recorded for %s: %s", meaning->name,
			meaning->level == LEVEL_NONE
				? "it is not a cache or TLB event, so a neighbour does not cause it (record --blame always overrides this)"
				: "the recording used --blame never");
		return;
	}
	note_lost_evidence(report);
	if (evictors->pairs.len)
		note_work(report, evictors);
	else if (!figure_known(victims->total.reload))
		report_caveat(
			report, "reload-unknown",
			"there is no blame: no process has enough samples of %s for its reload to be known",
			meaning->name);
	else
		report_caveat(report, "nothing-to-blame", "no %s were found to blame on anyone",
			      meaning->name);
}

int evictors_view(struct report *report)
{
	CLEANUP(evictors_free) struct evictors evictors = { .snapshot = report->snapshot };
	CLEANUP(table_free) struct table table = report_table(report, &evictors);
	int ret = collect(&evictors, report);

	if (ret)
		return ret;
	note_absence(report, &evictors);
	table.row_json = pair_to_json;
	add_columns(&table, report);
	table_add_rows(&table, &evictors.pairs);
	report_title(report, "Who causes whose %s (an estimate)",
		     report->snapshot->events[report->sample_type.event].name);
	return report_write_table(
		report, &table,
		"observed: the victim missed more while the evictor was active than while it was quiet; traffic that drives both would look the same. not-seen: the evictor caused at most 5% of its misses. possible: there were too few quiet moments to tell, and cacheblame trial can. WAKING is the victim's misses after waking, which are refill or new work, shared among those who used its cache while it waited; [idle] stands for nobody, and [migration] for a move to another cache.");
}
