// SPDX-License-Identifier: BSD-2-Clause
#include "serve/metrics/series.h"

#include "base/clock.h"
#include "collect/rows.h"
#include "serve/metrics/exposition.h"
#include "serve/metrics/name_labels.h"

#define REMAINDER "other"

/* Work can fall between a shared counter's turns. More than this is a gap, and is not scaled. */
#define MOST_UNSCALED_NS (100 * NS_PER_MS)
/* A whole interval can fall between two windows. */
#define MOST_UNSCALED_IN_WINDOWS_NS (10 * NS_PER_S)

static char *labels_for(enum cacheblame_by by, const char *kind, const char *name)
{
	char bracketed[32];

	/* A process can give itself any name, but only a slash begins a cgroup's. */
	if (by == CACHEBLAME_BY_COMM)
		return labels_format((const char *[]){ "kind", "comm" },
				     (const char *[]){ kind, name }, 2);
	snprintf(bracketed, sizeof(bracketed), "[%s]", kind);
	return labels_format((const char *[]){ "cgroup" }, (const char *[]){ name ?: bracketed },
			     1);
}

static void drop(struct series_table *table, struct series *series)
{
	table->nr_named -= !series->permanent;
	free(series->labels);
	free(series->info);
	aliases_free(&series->aliases);
	dict_remove(&table->series, series);
}

/* A key that ends in a NUL is no name's, so the series that have no name go by their kind. */
static struct series *get(struct series_table *table, const char *kind, const char *name,
			  size_t length)
{
	size_t size = sizeof(struct series) + table->nr_events * sizeof(struct series_event);
	struct series *series = must(
		dict_get(&table->series, name ?: kind, name ? length : strlen(kind) + 1, size));

	if (series->labels)
		return series;
	series->permanent = !name;
	table->nr_named += !series->permanent;
	name = name ? dict_key(&table->series, series) : NULL;
	series->labels = labels_for(table->by, kind, name);
	series->info = table->by == CACHEBLAME_BY_COMM ? NULL : cgroup_info_labels(name, NULL);
	return series;
}

static size_t length_to_depth(const char *path, size_t depth)
{
	const char *end = path;

	if (path[0] != '/')
		return strlen(path);
	while (depth-- && *end)
		end = strchrnul(end + 1, '/');
	return MAX(end - path, 1);
}

struct series *series_get(struct series_table *table, const struct owner *owner)
{
	const char *name = table->by == CACHEBLAME_BY_COMM ? owner->comm : owner->cgroup;
	const char *kind = owner_kind_names[owner->kind];
	struct series *series;
	size_t length = 0;

	if (name)
		length = table->by == CACHEBLAME_BY_COMM ? strlen(name)
							 : length_to_depth(name, table->depth);
	if (owner->kind != CACHEBLAME_KIND_TASK)
		series = get(table, kind, NULL, 0);
	else if (name &&
		 (table->nr_named < table->limit || dict_find(&table->series, name, length)))
		series = get(table, kind, name, length);
	else
		series = get(table, REMAINDER, NULL, 0);
	series->changed_ns = table->now_ns;
	series->final_scrape = 0;
	return series;
}

static void add_count(struct series_event *sum, const struct count *count,
		      uint64_t most_unscaled_ns)
{
	uint64_t unscaled_ns = sum->unscaled_ns + count->uncovered_ns + count->slowed_ns;

	sum->total += count->covered_ns ? count->scaled : count->raw;
	if (count->covered_ns)
		sum->total += whole_number((double)count->raw * (double)sum->unscaled_ns /
					   (double)count->covered_ns);
	sum->covered_ns += count->covered_ns;
	sum->uncovered_ns += count->uncovered_ns;
	sum->unscaled_ns = count->covered_ns ? 0 : MIN(unscaled_ns, most_unscaled_ns);
}

static void add_usage(struct series *series, const struct snapshot *snapshot,
		      const struct usage *usage)
{
	series->measured = true;
	for (int i = 0; i < NR_QUANTITIES; i++)
		series->quantities[i] += usage->quantities[i];
	for (size_t event = 0; event < snapshot->nr_events; event++) {
		if (snapshot->events[event].presence == EVENT_PRESENT)
			add_count(&series->events[event], &usage->counts[event],
				  snapshot->gap_ns ? MOST_UNSCALED_IN_WINDOWS_NS
						   : MOST_UNSCALED_NS);
		else
			series->events[event].uncovered_ns += usage->on_cpu_ns;
	}
}

/* As is a cgroup that has a row only as the ancestor of others. */
static bool is_blank(const struct usage *usage, size_t nr_events)
{
	for (size_t event = 0; event < nr_events; event++) {
		if (usage->counts[event].raw)
			return false;
	}
	return !usage->on_cpu_ns && !usage->off_cpu_ns && !usage->switches;
}

void series_table_add(struct series_table *table, const struct snapshot *snapshot)
{
	CLEANUP(rows_free) struct rows rows = {};

	table->now_ns += snapshot->duration_ns;
	/* Heaviest first, so those get the places that are left. */
	must_succeed(rows_group(&rows, snapshot, table->by));
	array_for_each(row, &rows.list) {
		if (!is_blank(row->own, snapshot->nr_events))
			add_usage(series_get(table, &row->owner), snapshot, row->own);
	}
}

/* Only the info series changes, so a late name restarts no counter. */
void series_table_name(struct series_table *table, const struct aliases *aliases)
{
	dict_for_each_entry(path, series, &table->series) {
		int changed = series->info ? aliases_copy(&series->aliases, aliases, path) : 0;

		must_succeed(changed < 0);
		if (!changed)
			continue;
		free(series->info);
		series->info = cgroup_info_labels(path, &series->aliases);
	}
}

bool series_has(const struct series *series, size_t event, enum series_part part)
{
	const struct series_event *sums = &series->events[event];
	bool has_reload = sums->sampled[FIGURE_LOWER_BOUND] || sums->sampled[FIGURE_ESTIMATE];
	const bool has[SERIES_PARTS] = {
		[PART_COUNT] = series->measured &&
			       (sums->total || sums->covered_ns || !sums->uncovered_ns),
		[PART_UNCOVERED] = sums->uncovered_ns,
		[PART_SAMPLED] = has_reload || sums->sampled[FIGURE_UNKNOWN],
		[PART_SUFFERED] = has_reload,
		[PART_CAUSED] =
			sums->caused_to_self.misses > 0 || sums->caused_to_others.misses > 0,
	};

	return has[part];
}

static void note_scrape(struct series *series, size_t nr_events, struct scrape scrape)
{
	uint64_t newest;

	if (series->measured && !series->first_scrape)
		series->first_scrape = scrape.number;
	newest = series->first_scrape;
	for (size_t event = 0; event < nr_events; event++) {
		for (int part = 0; part < SERIES_PARTS; part++) {
			uint64_t *first = &series->events[event].first_scrape[part];

			if (!*first && series_has(series, event, part))
				*first = scrape.number;
			newest = MAX(newest, *first);
		}
	}
	if (newest <= scrape.common)
		series->final_scrape = scrape.number;
}

void series_table_scrape(struct series_table *table, struct scrape scrape, series_exists_fn *exists,
			 const void *context)
{
	bool crowded = table->nr_named >= table->limit - table->limit / 10;

	dict_for_each(series, &table->series) {
		bool due = crowded || table->now_ns - series->changed_ns >= table->retain_ns;

		if (!series->final_scrape) {
			note_scrape(series, table->nr_events, scrape);
			continue;
		}
		if (series->final_scrape > MIN(scrape.common, scrape.received) ||
		    series->permanent || !due ||
		    (exists && exists(dict_key(&table->series, series), context)))
			continue;
		for (size_t event = 0; event < table->nr_events; event++)
			table->expired[event] += series->events[event].total;
		drop(table, series);
	}
}

void series_table_free(struct series_table *table)
{
	dict_for_each(series, &table->series)
		drop(table, series);
}
