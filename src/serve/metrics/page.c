// SPDX-License-Identifier: BSD-2-Clause
#include "serve/metrics/page.h"

#include "serve/metrics/exposition.h"

#define FAMILY(name, help) (&(struct family){ file, (name), (help), false })
#define NO_LABELS LABELS(NULL)

static void write_event_info(FILE *file, const struct model *model)
{
	static const char *const names[] = { "level",	 "role",      "source",
					     "presence", "subset_of", "unit" };
	struct family *info = FAMILY("event_info", "What each event counts on this machine.");

	for (size_t i = 0; i < model->nr_events; i++) {
		const struct event_info *event = &model->events[i].event;
		const char *values[] = {
			cache_level_names[event->level],
			event_role_names[event->role],
			event_source_names[event->source],
			event_presence_names[event->presence],
			event->subset_of < 0 ? NULL : model->events[event->subset_of].event.name,
			event->nanoseconds ? "ns" : NULL,
		};
		CLEANUP(freep) char *labels = labels_format(names, values, ARRAY_SIZE(names));

		sample_count(info, LABELS(model->events[i].label, labels), 1);
	}
}

static void write_coverage(FILE *file, const struct model *model)
{
	struct family *up = FAMILY("event_up", "Whether the event is being counted.");
	struct family *covered = FAMILY("event_covered_seconds_total",
					"Time that tasks ran while the event had a counter.");
	struct family *uncovered =
		FAMILY("event_uncovered_seconds_total", "Time that they ran while it had none.");
	struct family *expired =
		FAMILY("expired_events_total",
		       "The final counts of removed cgroups whose series have been dropped.");
	const struct model_event *events = model->events;

	for (size_t i = 0; i < model->nr_events; i++)
		sample_count(up, LABELS(events[i].label),
			     events[i].planned && events[i].stopped_ns < STOPPED_AFTER_NS);
	for (size_t i = 0; i < model->nr_events; i++) {
		if (events[i].planned)
			sample_seconds(covered, LABELS(events[i].label), events[i].covered_ns);
	}
	for (size_t i = 0; i < model->nr_events; i++) {
		if (events[i].planned)
			sample_seconds(uncovered, LABELS(events[i].label), events[i].uncovered_ns);
	}
	for (size_t i = 0; i < model->nr_events; i++) {
		if (events[i].planned)
			sample_count(expired, LABELS(events[i].label), model->cgroups.expired[i]);
	}
}

static void write_sampling(struct family *family, const struct model *model, size_t offset)
{
	for (size_t i = 0; i < model->nr_events; i++) {
		const struct model_event *event = &model->events[i];

		if (event->event.sampled)
			sample_count(family, LABELS(event->label),
				     *(const uint64_t *)((const char *)&event->sampling + offset));
	}
}

static void write_losses(FILE *file, const struct model *model)
{
	struct family *lost =
		FAMILY("lost_total",
		       "Times that detail was lost. The counts themselves stay in the totals.");
	struct family *warning =
		FAMILY("warning",
		       "Whether this warning was raised in the last minute. The log has its text.");
	char label[64];

	for (int loss = 0; loss < LOSS_KINDS; loss++) {
		snprintf(label, sizeof(label), "kind=\"%s\"", loss_names[loss]);
		sample_count(lost, LABELS(label), model->lost[loss]);
	}
	dict_for_each_key(code, &model->warnings) {
		snprintf(label, sizeof(label), "code=\"%s\"", code);
		sample_count(warning, LABELS(label), model_warning_stands(model, code));
	}
}

static void write_cost(FILE *file, const struct model *model)
{
	struct family *cost = FAMILY("cost_seconds_total",
				     "The tool's own CPU time. That in BPF is an estimate.");

	sample_seconds(cost, LABELS("part=\"counting\""), model->cost_counting_ns);
	sample_seconds(cost, LABELS("part=\"sampling\""), model->cost_sampling_ns);
	sample_seconds(cost, LABELS("part=\"server\""), model->cost_loader_ns);
	if (model->server.max_overhead > 0)
		sample_real(FAMILY("cost_limit_ratio",
				   "The share of the machine that --max-overhead allows."),
			    NO_LABELS, model->server.max_overhead / 100);
	if (model->may_have_gaps)
		sample_seconds(
			FAMILY("gap_seconds_total",
			       "Time between the windows of --strict-overhead. While it rises, no figure is exact."),
			NO_LABELS, model->gap_ns);
	if (model->server.resident_bytes)
		sample_count(FAMILY("resident_memory_bytes", "The server's resident memory."),
			     NO_LABELS, model->server.resident_bytes);
}

static void write_server(FILE *file, const struct model *model)
{
	static const char *const uses[PROFILE_USES] = {
		[PROFILE_FOR_CLIENT] = "destination=\"client\"",
		[PROFILE_FOR_DIRECTORY] = "destination=\"directory\"",
	};
	struct family *profiles =
		FAMILY("profiles_total", "Profiles that were begun, by how they ended.");
	const struct server_figures *server = &model->server;

	sample_count(FAMILY("build_info", "The version of the tool."),
		     LABELS("version=\"" CACHEBLAME_VERSION "\""), 1);
	sample_seconds(FAMILY("start_time_seconds", "When counting began, since the epoch."),
		       NO_LABELS, model->start_wall_ns);
	sample_count(FAMILY("cpus", "CPUs that are measured."), NO_LABELS, model->nr_cpus);
	sample_count(FAMILY("cgroups", "Cgroups that have series of their own."), NO_LABELS,
		     model->cgroups.nr_named);
	sample_count(FAMILY("cgroups_limit", "How many may, before the rest share one."), NO_LABELS,
		     model->cgroups.limit);
	sample_count(FAMILY("clients_dropped_total",
			    "Connections that were ended for being slow or too many."),
		     NO_LABELS, server->clients_dropped);
	for (int use = 0; use < PROFILE_USES; use++) {
		if (!server->profiles_offered[use])
			continue;
		sample_count(profiles, LABELS(uses[use], "result=\"made\""),
			     server->profiles_made[use]);
		sample_count(profiles, LABELS(uses[use], "result=\"failed\""),
			     server->profiles_failed[use]);
	}
}

void page_write(FILE *file, const struct model *model)
{
	page_write_series(file, model);
	page_write_pairs(file, model);
	write_coverage(file, model);
	write_sampling(FAMILY("samples_total", "Samples taken."), model,
		       offsetof(struct sampling, samples));
	write_sampling(FAMILY("sampled_events_total", "Events that the samples stand for."), model,
		       offsetof(struct sampling, weight));
	write_sampling(
		FAMILY("unsampled_events_total", "Counted events whose samples did not arrive."),
		model, offsetof(struct sampling, lost));
	write_sampling(FAMILY("sampling_period", "Events for each sample, at present."), model,
		       offsetof(struct sampling, period));
	write_losses(file, model);
	write_cost(file, model);
	write_server(file, model);
	write_event_info(file, model);
}
