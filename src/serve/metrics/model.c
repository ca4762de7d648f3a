// SPDX-License-Identifier: BSD-2-Clause
#include "serve/metrics/model.h"

#include "collect/rows.h"
#include "serve/metrics/exposition.h"

void model_init(struct model *model, const struct event_info *events, size_t nr_events,
		const struct model_limits *limits)
{
	struct series_table table = { .nr_events = nr_events, .retain_ns = limits->retain_ns };

	*model = (struct model){ .cgroups = table, .comms = table };
	model->cgroups.by = CACHEBLAME_BY_CGROUP;
	model->cgroups.limit = limits->max_cgroups;
	model->cgroups.depth = limits->max_depth;
	model->comms.by = CACHEBLAME_BY_COMM;
	model->comms.limit = limits->max_comms;
	model->pairs.limit = limits->max_pairs;
	/* A removed cgroup is remembered here no longer than its series is. */
	model->pairs.generation_ns = MIN(LONGEST_GENERATION_NS, limits->retain_ns / 2);

	model->events = must(calloc(nr_events, sizeof(*model->events)));
	model->nr_events = nr_events;
	for (size_t i = 0; i < nr_events; i++) {
		struct model_event *event = &model->events[i];

		event->event = events[i];
		event->planned = events[i].presence == EVENT_PRESENT;
		event->label = labels_format((const char *[]){ "event" },
					     (const char *[]){ events[i].name }, 1);
	}
}

void model_free(struct model *model)
{
	for (size_t i = 0; i < model->nr_events; i++)
		free(model->events[i].label);
	free(model->events);
	series_table_free(&model->cgroups);
	series_table_free(&model->comms);
	reload_counters_free(&model->pending);
	cgroup_pairs_free(&model->pairs);
	dict_free(&model->scrapers.by_name);
	aliases_free(&model->aliases);
	dict_free(&model->warnings);
	*model = (struct model){};
}

static void add_samples(struct sampling *sum, const struct sampling *part)
{
	sum->samples += part->samples;
	sum->weight += part->weight;
	sum->lost += part->lost;
}

static void add_event(struct model_event *event, const struct snapshot *snapshot, size_t index)
{
	const struct sampling *sampling = &snapshot->sampling[index];
	struct count sum = snapshot_busy_count(snapshot, index);

	/* An interval can be too short to show that a counter is stuck. Only movement clears it. */
	if (sum.raw || event->event.presence == EVENT_PRESENT)
		event->event = snapshot->events[index];
	if (event->event.presence != EVENT_PRESENT)
		sum = (struct count){ .uncovered_ns = sum.covered_ns + sum.uncovered_ns };

	if (sum.covered_ns)
		event->stopped_ns = 0;
	else if (sum.uncovered_ns && (event->event.presence != EVENT_PRESENT ||
				      !snapshot_lacks_only_gaps(snapshot, index)))
		event->stopped_ns += snapshot->duration_ns;
	event->covered_ns += sum.covered_ns;
	event->uncovered_ns += sum.uncovered_ns;

	add_samples(&event->sampling, sampling);
	event->sampling.period = sampling->period;
	event->sampling.has_reload = sampling->has_reload;
	event->sampling.has_blame = sampling->has_blame;
}

void model_add(struct model *model, const struct snapshot *snapshot)
{
	if (!model->duration_ns)
		model->start_wall_ns = snapshot->wall_ns;
	model->duration_ns += snapshot->duration_ns;
	model->may_have_gaps = snapshot->may_have_gaps;
	model->gap_ns += snapshot->gap_ns;
	model->nr_cpus = snapshot->nr_cpus;
	for (int i = 0; i < NR_QUANTITIES; i++)
		model->has_quantity[i] = snapshot_has_quantity(snapshot, i);
	model->cost_counting_ns += snapshot->cost_counting_ns;
	model->cost_sampling_ns += snapshot->cost_sampling_ns;
	model->cost_loader_ns += snapshot->cost_loader_ns;
	for (int loss = 0; loss < LOSS_KINDS; loss++)
		model->lost[loss] += snapshot->lost[loss];
	for (size_t i = 0; i < model->nr_events; i++)
		add_event(&model->events[i], snapshot, i);

	series_table_add(&model->cgroups, snapshot);
	series_table_name(&model->cgroups, &snapshot->aliases);
	aliases_free(&model->aliases);
	must_succeed(aliases_merge(&model->aliases, &snapshot->aliases));
	if (model->comms.limit)
		series_table_add(&model->comms, snapshot);
	reload_counters_add(&model->pending, snapshot);
	cgroup_pairs_add(&model->pairs, snapshot);
	array_for_each(warning, &snapshot->warnings.list)
		model_warn(model, warning->code);
}

void model_add_borrowed(struct model *model, const struct snapshot *snapshot)
{
	for (size_t i = 0; i < model->nr_events; i++)
		add_samples(&model->events[i].sampling, &snapshot->sampling[i]);
	model->lost[LOSS_RELOAD] += snapshot->lost[LOSS_RELOAD];
	reload_counters_add(&model->pending, snapshot);
}

void model_review(struct model *model)
{
	cgroup_pairs_review(&model->pairs);
	reload_counters_review(&model->pending, &model->cgroups, &model->pairs);
	/* An evictor outside the target has just got its series, and may be gone already. */
	if (model->pairs.reviewed)
		series_table_name(&model->cgroups, &model->pairs.reviewed->aliases);
}

uint64_t model_scrape(struct model *model, const char *scraper, series_exists_fn *cgroup_exists,
		      const void *context)
{
	scrapers_note(&model->scrapers, scraper, model->duration_ns);
	series_table_scrape(&model->cgroups, model->scrapers.last, cgroup_exists, context);
	/* A live process always gains time, on the CPU or off it, so a quiet name is gone. */
	series_table_scrape(&model->comms, model->scrapers.last, NULL, NULL);
	return model->scrapers.last.number;
}

void model_scrape_received(struct model *model, uint64_t scrape)
{
	scrapers_note_receipt(&model->scrapers, scrape, model->duration_ns);
}

void model_warn(struct model *model, const char *code)
{
	*must(dict_get(&model->warnings, code)) = model->duration_ns;
}

bool model_warning_stands(const struct model *model, const char *code)
{
	const uint64_t *raised_ns = dict_find(&model->warnings, code);

	return raised_ns && model->duration_ns - *raised_ns < WARNING_LIFE_NS;
}

const struct model_event *model_stopped_event(const struct model *model)
{
	for (size_t i = 0; i < model->nr_events; i++) {
		if (model->events[i].planned && model->events[i].stopped_ns >= STOPPED_AFTER_NS)
			return &model->events[i];
	}
	return NULL;
}
