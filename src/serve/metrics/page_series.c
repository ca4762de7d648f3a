// SPDX-License-Identifier: BSD-2-Clause
#include "serve/metrics/exposition.h"
#include "serve/metrics/page.h"

/* See scrapers.h. */
static bool waits_at_zero(const struct model *model, uint64_t first_scrape)
{
	return model->scrapers.last.by_scraper && first_scrape > model->scrapers.last.common;
}

static void write_quantity(FILE *file, const struct model *model, const struct series_table *table,
			   enum quantity quantity)
{
	const struct quantity_spec *spec = &quantity_specs[quantity];
	bool is_time = spec->unit == QUANTITY_IN_NS, by_comm = table->by == CACHEBLAME_BY_COMM;
	char name[96], help[256];
	struct family family = { .file = file, .name = name, .help = help };

	snprintf(name, sizeof(name), "%s%.*s%s_total", by_comm ? "comm_" : "",
		 (int)(strlen(spec->name) - (is_time ? strlen("_ns") : 0)), spec->name,
		 is_time ? "_seconds" : "");
	snprintf(help, sizeof(help), "Of %s: %s.",
		 by_comm ? "the processes of this name" : "the cgroup's own threads", spec->help);
	dict_for_each(series, &table->series) {
		uint64_t sum = waits_at_zero(model, series->first_scrape)
				       ? 0
				       : series->quantities[quantity];

		if (series->measured && is_time)
			sample_seconds(&family, LABELS(series->labels), sum);
		else if (series->measured)
			sample_count(&family, LABELS(series->labels), sum);
	}
}

/* Writes the samples of one series and event. `labels` has room for one more piece. */
typedef void write_fn(struct family *family, struct labels labels, const struct series_event *sums);

static struct labels with(struct labels labels, const char *last)
{
	labels.pieces[2] = last;
	return labels;
}

static void write_count(struct family *family, struct labels labels,
			const struct series_event *sums)
{
	sample_count(family, labels, sums->total);
}

static void write_uncovered(struct family *family, struct labels labels,
			    const struct series_event *sums)
{
	sample_seconds(family, labels, sums->uncovered_ns);
}

static void write_sampled(struct family *family, struct labels labels,
			  const struct series_event *sums)
{
	static const enum figure_state states[] = { FIGURE_UNKNOWN, FIGURE_LOWER_BOUND,
						    FIGURE_ESTIMATE };

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		char label[32];

		snprintf(label, sizeof(label), "state=\"%s\"", figure_state_names[states[i]]);
		sample_count(family, with(labels, label), sums->sampled[states[i]]);
	}
}

static void write_reload_counter(struct family *family, struct labels labels,
				 struct reload_counters counters)
{
	sample_count(family, labels,
		     whole_number(strstr(family->name, "baseline") ? counters.baseline
								   : counters.misses));
}

static void write_suffered(struct family *family, struct labels labels,
			   const struct series_event *sums)
{
	static const char *const causes[WAIT_CAUSES] = {
		[CAUSE_SLEPT] = "cause=\"slept\"",
		[CAUSE_PREEMPTED] = "cause=\"preempted\"",
		[CAUSE_MIGRATED] = "cause=\"migrated\"",
	};

	for (int cause = 0; cause < WAIT_CAUSES; cause++)
		write_reload_counter(family, with(labels, causes[cause]), sums->suffered[cause]);
}

static void write_caused(struct family *family, struct labels labels,
			 const struct series_event *sums)
{
	write_reload_counter(family, with(labels, "victim=\"self\""), sums->caused_to_self);
	write_reload_counter(family, with(labels, "victim=\"others\""), sums->caused_to_others);
}

struct event_family {
	const char *name;
	const char *help;
	write_fn *write;
	enum series_part part;
};

static const struct event_family cgroup_families[] = {
	{ "events_total", "Events in the cgroup's own threads, scaled where time went uncovered.",
	  write_count, PART_COUNT },
	{ "uncovered_seconds_total",
	  "On-CPU time in which the event had no counter; absent while the count is exact.",
	  write_uncovered, PART_UNCOVERED },
	{ "reload_sampled_total", "Sampled misses, by what is known of their process's reload.",
	  write_sampled, PART_SAMPLED },
	{ "reload_suffered_misses_total",
	  "Sampled misses soon after waits. Reload is this less the baseline.", write_suffered,
	  PART_SUFFERED },
	{ "reload_suffered_baseline_total",
	  "Misses that warm caches would have had in the same time.", write_suffered,
	  PART_SUFFERED },
	{ "reload_caused_misses_total",
	  "The share of others' misses after waking that goes by the cgroup's own misses meanwhile; no evidence of a cause.",
	  write_caused, PART_CAUSED },
	{ "reload_caused_baseline_total", "The same share of their baseline.", write_caused,
	  PART_CAUSED },
};

static const struct event_family comm_family = {
	"comm_events_total", "Events in processes of this name, scaled where time went uncovered.",
	write_count, PART_COUNT
};

static void write_family(FILE *file, const struct model *model, const struct series_table *table,
			 const struct event_family *spec)
{
	static const struct series_event zero;
	struct family family = { .file = file, .name = spec->name, .help = spec->help };

	dict_for_each(series, &table->series) {
		for (size_t i = 0; i < model->nr_events; i++) {
			const struct series_event *sums = &series->events[i];

			if (waits_at_zero(model, sums->first_scrape[spec->part]))
				sums = &zero;
			if (model->events[i].planned && series_has(series, i, spec->part))
				spec->write(&family, LABELS(series->labels, model->events[i].label),
					    sums);
		}
	}
}

void page_write_series(FILE *file, const struct model *model)
{
	struct family info = { .file = file,
			       .name = "cgroup_info",
			       .help = "The unit, container and pod that the cgroup belongs to." };

	for (size_t i = 0; i < ARRAY_SIZE(cgroup_families); i++)
		write_family(file, model, &model->cgroups, &cgroup_families[i]);
	for (int i = 0; i < NR_QUANTITIES; i++) {
		if (model->has_quantity[i])
			write_quantity(file, model, &model->cgroups, i);
	}
	dict_for_each(series, &model->cgroups.series) {
		if (series->info)
			sample_count(&info, LABELS(series->labels, series->info), 1);
	}

	write_family(file, model, &model->comms, &comm_family);
	for (int i = 0; i < NR_QUANTITIES; i++) {
		if (model->has_quantity[i] && i != QUANTITY_RUNQUEUE)
			write_quantity(file, model, &model->comms, i);
	}
}
