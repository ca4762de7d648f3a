// SPDX-License-Identifier: BSD-2-Clause
#include "serve/metrics/exposition.h"
#include "serve/metrics/page.h"

#define FIELD(name) offsetof(struct series, name)

struct total {
	const char *name;
	const char *help;
	size_t offset;
};

static const struct total cgroup_totals[] = {
	{ "on_cpu_seconds_total", "Time that the cgroup's own threads ran.", FIELD(on_cpu_ns) },
	{ "off_cpu_seconds_total", "Time that they waited, summed over the threads.",
	  FIELD(off_cpu_ns) },
	{ "runqueue_seconds_total", "The part of their waits spent runnable.", FIELD(runqueue_ns) },
	{ "switches_total", "Times that they left a CPU.", FIELD(switches) },
};

static const struct total comm_totals[] = {
	{ "comm_on_cpu_seconds_total", "Time that processes of this name ran.", FIELD(on_cpu_ns) },
	{ "comm_off_cpu_seconds_total", "Time that their threads waited.", FIELD(off_cpu_ns) },
	{ "comm_switches_total", "Times that their threads left a CPU.", FIELD(switches) },
};

static void write_total(FILE *file, const struct model *model, const struct series_table *table,
			const struct total *total)
{
	struct family family = { .file = file, .name = total->name, .help = total->help };

	if (total->offset == FIELD(runqueue_ns) && !model->has_runqueue)
		return;
	dict_for_each(struct series, series, &table->series) {
		uint64_t value = *(const uint64_t *)((const char *)series + total->offset);

		if (series->measured && total->offset == FIELD(switches))
			sample_count(&family, LABELS(series->labels), value);
		else if (series->measured)
			sample_seconds(&family, LABELS(series->labels), value);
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
	if (sums->total || sums->covered_ns || !sums->uncovered_ns)
		sample_count(family, labels, sums->total);
}

static void write_uncovered(struct family *family, struct labels labels,
			    const struct series_event *sums)
{
	if (sums->uncovered_ns)
		sample_seconds(family, labels, sums->uncovered_ns);
}

static void write_sampled(struct family *family, struct labels labels,
			  const struct series_event *sums)
{
	static const enum figure_state states[] = { FIGURE_UNKNOWN, FIGURE_LOWER_BOUND,
						    FIGURE_ESTIMATE };

	if (!sums->sampled[FIGURE_UNKNOWN] && !sums->sampled[FIGURE_LOWER_BOUND] &&
	    !sums->sampled[FIGURE_ESTIMATE])
		return;
	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		char label[32];

		snprintf(label, sizeof(label), "state=\"%s\"", figure_state_names[states[i]]);
		sample_count(family, with(labels, label), sums->sampled[states[i]]);
	}
}

static void write_term(struct family *family, struct labels labels, struct terms terms)
{
	sample_count(
		family, labels,
		whole_number(strstr(family->name, "baseline") ? terms.baseline : terms.misses));
}

static void write_suffered(struct family *family, struct labels labels,
			   const struct series_event *sums)
{
	static const char *const causes[WAIT_CAUSES] = {
		[CAUSE_SLEPT] = "cause=\"slept\"",
		[CAUSE_PREEMPTED] = "cause=\"preempted\"",
		[CAUSE_MIGRATED] = "cause=\"migrated\"",
	};

	if (!sums->sampled[FIGURE_LOWER_BOUND] && !sums->sampled[FIGURE_ESTIMATE])
		return;
	for (int cause = 0; cause < WAIT_CAUSES; cause++)
		write_term(family, with(labels, causes[cause]), sums->suffered[cause]);
}

static void write_caused(struct family *family, struct labels labels,
			 const struct series_event *sums)
{
	if (sums->caused_to_self.misses <= 0 && sums->caused_to_others.misses <= 0)
		return;
	write_term(family, with(labels, "victim=\"self\""), sums->caused_to_self);
	write_term(family, with(labels, "victim=\"others\""), sums->caused_to_others);
}

struct event_family {
	const char *name;
	const char *help;
	write_fn *write;
};

static const struct event_family cgroup_families[] = {
	{ "events_total", "Events in the cgroup's own threads, scaled where a counter was shared.",
	  write_count },
	{ "uncovered_seconds_total",
	  "On-CPU time in which the event had no counter; absent while the count is exact.",
	  write_uncovered },
	{ "reload_sampled_total", "Sampled misses, by what is known of their process's reload.",
	  write_sampled },
	{ "reload_suffered_misses_total",
	  "Sampled misses soon after waits. Reload is this less the baseline.", write_suffered },
	{ "reload_suffered_baseline_total",
	  "Misses that warm caches would have had in the same time.", write_suffered },
	{ "reload_caused_misses_total",
	  "The cgroup's estimated share of its victims' misses soon after waits.", write_caused },
	{ "reload_caused_baseline_total", "The same share of their baseline.", write_caused },
};

static const struct event_family comm_family = {
	"comm_events_total", "Events in processes of this name, scaled where a counter was shared.",
	write_count
};

static void write_family(FILE *file, const struct model *model, const struct series_table *table,
			 const struct event_family *spec)
{
	struct family family = { .file = file, .name = spec->name, .help = spec->help };

	dict_for_each(struct series, series, &table->series) {
		if (!series->measured && spec->write == write_count)
			continue;
		for (size_t i = 0; i < model->nr_events; i++) {
			if (model->events[i].planned)
				spec->write(&family, LABELS(series->labels, model->events[i].label),
					    &series->events[i]);
		}
	}
}

void page_write_series(FILE *file, const struct model *model)
{
	struct family info = {
		.file = file,
		.name = "cgroup_info",
		.help = "The unit, container and pod that the cgroup's path names."
	};

	for (size_t i = 0; i < ARRAY_SIZE(cgroup_families); i++)
		write_family(file, model, &model->cgroups, &cgroup_families[i]);
	for (size_t i = 0; i < ARRAY_SIZE(cgroup_totals); i++)
		write_total(file, model, &model->cgroups, &cgroup_totals[i]);
	dict_for_each(struct series, series, &model->cgroups.series) {
		if (series->info)
			sample_count(&info, LABELS(series->labels, series->info), 1);
	}

	write_family(file, model, &model->comms, &comm_family);
	for (size_t i = 0; i < ARRAY_SIZE(comm_totals); i++)
		write_total(file, model, &model->comms, &comm_totals[i]);
}
