// SPDX-License-Identifier: BSD-2-Clause
/* The evictors view: whose reload is blamed on whom. */
#include "analysis/victims.h"
#include "output/report/listing.h"

enum {
	VICTIM,
	EVICTOR,
	RELOAD,
	SHARE,
	STATE,
};

struct pair_key {
	struct owner victim;
	struct owner evictor;
};

struct pair {
	const struct pair_key *key;
	const struct evictor *const *by_event; /* NULL where it is not blamed */
	uint64_t weight;		       /* of the report's event */
};

struct evictors {
	struct victims victims[EVENT_LIMIT]; /* of the events that have blame */
	struct dict by_pair; /* struct pair_key -> const struct evictor *[nr_events] */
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
				dict_get(&evictors->by_pair, &key, sizeof(key),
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

	return COMPARE(b->weight, a->weight)
		       ?: owner_compare(&a->key->victim, &b->key->victim)
		       ?: owner_compare(&a->key->evictor, &b->key->evictor);
}

static int collect(struct evictors *evictors, const struct report *report)
{
	for (size_t i = 0; i < report->snapshot->nr_events; i++) {
		if (report->snapshot->sampling[i].has_blame && add_event(evictors, report, i))
			return -ENOMEM;
	}
	dict_for_each(const struct evictor *, by_event, &evictors->by_pair) {
		const struct evictor *evictor = by_event[report->sample_type.event];
		struct pair *pair = array_push(&evictors->pairs);

		if (!pair)
			return -ENOMEM;
		*pair = (struct pair){ dict_key(by_event), by_event,
				       evictor ? evictor->reload.value : 0 };
	}
	array_sort(&evictors->pairs, compare_pairs);
	return 0;
}

static struct cell figure_cell(const struct listing *listing, const struct pair *pair, int id,
			       size_t event)
{
	const struct evictors *evictors = listing->context;
	struct figure whole = victims_find(&evictors->victims[event], &pair->key->victim)->reload;
	const struct evictor *evictor = pair->by_event[event];

	if (id == STATE)
		return cell_state_name(whole.state);
	if (id == SHARE)
		return whole.value ? cell_share(evictor ? evictor->share : 0, 1) : cell_absent();
	return cell_figure(NULL, evictor ? evictor->reload : figure_make(whole.state, 0));
}

static struct cell pair_cell(struct listing *listing, const void *item,
			     const struct listing_column *column)
{
	const struct pair *pair = item;

	if (column->id == VICTIM || column->id == EVICTOR)
		return owner_cell(listing,
				  column->id == VICTIM ? &pair->key->victim : &pair->key->evictor,
				  column->arg);
	return figure_cell(listing, pair, column->id, column->arg);
}

static json_t *figures_to_json(const struct listing *listing, const struct pair *pair, int id)
{
	const struct snapshot *snapshot = listing->report->snapshot;
	json_t *object = json_object();

	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (snapshot->sampling[i].has_blame)
			json_put_event(&object, &snapshot->events[i],
				       cell_to_json(figure_cell(listing, pair, id, i)));
	}
	return object;
}

/* Owners have the same keys in every grouping, with null for those that it lacks. */
static json_t *pair_to_json(const struct listing *listing, const void *item)
{
	size_t event = listing->report->sample_type.event;
	const struct pair *pair = item;
	json_t *row = json_object();

	json_put(&row, "victim", owner_to_json(&pair->key->victim, CACHEBLAME_BY_PROCESS));
	json_put(&row, "evictor", owner_to_json(&pair->key->evictor, CACHEBLAME_BY_PROCESS));
	json_put(&row, "reload", figures_to_json(listing, pair, RELOAD));
	json_put(&row, "share", figures_to_json(listing, pair, SHARE));
	json_put(&row, "reload_state", cell_to_json(figure_cell(listing, pair, STATE, event)));
	return row;
}

static void add_columns(struct listing *listing)
{
	const struct report *report = listing->report;

	for (size_t i = 0; i < report->snapshot->nr_events; i++) {
		const char *name = report->snapshot->events[i].name;
		bool shown = i == report->sample_type.event;

		if (!report->snapshot->sampling[i].has_blame && !shown)
			continue;
		listing_column(listing, RELOAD, i, shown ? "RELOAD" : NULL, "reload", name,
			       .adds = true);
		listing_column(listing, SHARE, i, shown ? "SHARE" : NULL, "share", name);
		listing_column(listing, STATE, i, .key = "reload_state", .of = name);
	}
	listing_owner_columns(listing, VICTIM, "victim", report->by);
	listing_owner_columns(listing, EVICTOR, "evictor", report->by);
	if (report->by == CACHEBLAME_BY_PROCESS) {
		listing_cgroup_column(listing, VICTIM, "victim");
		listing_cgroup_column(listing, EVICTOR, "evictor");
	}
}

static void note_absence(struct report *report, const struct evictors *evictors)
{
	size_t event = report->sample_type.event;
	const struct event *meaning = &report->snapshot->events[event];
	const struct victims *victims = &evictors->victims[event];

	if (!report_has_reload(report, event))
		return;
	if (!report->snapshot->sampling[event].has_blame) {
		report_note(
			report, "no-blame", "no blame was recorded for %s: %s", meaning->name,
			meaning->level == LEVEL_NONE
				? "it is not a cache or TLB event, so a neighbour does not cause it (record --blame always overrides this)"
				: "the recording used --blame never");
		return;
	}
	if (!figure_known(victims->total.reload))
		report_note(
			report, "reload-unknown",
			"there is no blame: no process has enough samples of %s for its reload to be known",
			meaning->name);
	else if (!evictors->pairs.len || !evictors->pairs.at[0].weight)
		report_note(report, "nothing-to-blame",
			    "no reload of %s was found to blame on anyone", meaning->name);
}

int evictors_view(struct report *report)
{
	CLEANUP(evictors_free) struct evictors evictors = {};
	CLEANUP(listing_free) struct listing listing = {};
	int ret = collect(&evictors, report);

	if (ret)
		return ret;
	note_absence(report, &evictors);
	listing = (struct listing){ .report = report,
				    .context = &evictors,
				    LISTING_OF(&evictors.pairs),
				    .cell = pair_cell,
				    .to_json = pair_to_json };
	add_columns(&listing);
	ret = listing_check(&listing);
	if (ret)
		return ret;
	report_title(report, "Reload of %s by victim and evictor (an estimate)",
		     report->snapshot->events[report->sample_type.event].name);
	ret = listing_print(&listing);
	if (!ret && evictors.pairs.len)
		report_legend(
			report,
			"A victim's reload is shared among those who used its cache while it waited, in proportion to their own misses; share is of that victim's reload. [idle] means that nobody did, and [migration] that it came back to another cache. For neighbours that run at the same time, see --view pressure.");
	return ret;
}
