// SPDX-License-Identifier: BSD-2-Clause
#include "trial/candidates.h"

#include "app/messages.h"
#include "base/append.h"
#include "base/duration.h"
#include "collect/cgroup/title.h"
#include "output/heading.h"
#include "output/table/table.h"
#include "session/session.h"
#include "trial/suspect.h"

#define USUAL_WATCH_NS (2 * NS_PER_S)
#define MOST_LISTED 8
#define MOST_PROPOSED 3
#define LEAST_CPUS 0.01
#define COMMAND_SIZE 8192

/* A process, or a cgroup's processes, under the name that --pause takes. */
struct candidate {
	const char *name;
	const char *comm; /* of its heaviest process */
	uint64_t on_cpu_ns;
	struct figure misses;
	double weight;
};

struct suspect_search {
	const struct measure_settings *settings;
	struct cacheblame_snapshot *victim;
	struct cacheblame_snapshot *machine;
	struct cgroup_mounts mounts;
	const struct event_info *misses; /* NULL without a cache event */
	DICT(char, struct candidate) by_name;
	ARRAY(struct candidate) ranked;
};

static void survey_free(struct suspect_search *survey)
{
	cacheblame_snapshot_free(survey->victim);
	cacheblame_snapshot_free(survey->machine);
	array_free(&survey->mounts);
	dict_free(&survey->by_name);
	array_free(&survey->ranked);
}

static int watch(struct cacheblame_session_opts opts, uint64_t ns,
		 struct cacheblame_snapshot **snapshot, struct cacheblame_error *err)
{
	CLEANUP(cacheblame_session_closep) struct cacheblame_session *session = NULL;
	int ret = cacheblame_session_open(&opts, &session, err) ?: cacheblame_session_start(session, err)
		  ?: cacheblame_session_poll(session, (int)MIN(ns / NS_PER_MS, INT_MAX), err);

	return ret && ret != -EINTR ? ret : cacheblame_session_snapshot(session, snapshot, err);
}

static bool may_pause(const struct suspect_search *survey, const char *name)
{
	struct cacheblame_row row = { .size = sizeof(row) };
	CLEANUP(suspect_close) struct suspect suspect = {};
	bool allowed =
		!suspect_open(&suspect, name, measure_hierarchy(survey->settings),
			      survey->settings->pod_logs, &survey->mounts, CARE_CHECKS, NULL);

	for (size_t i = 0; allowed && !cacheblame_snapshot_row(survey->victim, i, &row); i++)
		allowed = !suspect_member(&suspect, row.pid);
	return allowed;
}

/* NULL for a name that may not be paused. A cgroup's name is never a number. */
static struct candidate *candidate_named(struct suspect_search *survey, const char *name)
{
	struct candidate *candidate = dict_find(&survey->by_name, name);

	if (!candidate && (candidate = dict_get(&survey->by_name, name)) && may_pause(survey, name))
		candidate->name = dict_key(&survey->by_name, candidate);
	return candidate && candidate->name ? candidate : NULL;
}

static int compare_weights(const void *a, const void *b)
{
	return COMPARE(((const struct candidate *)b)->weight,
		       ((const struct candidate *)a)->weight);
}

static int rank(struct suspect_search *survey)
{
	const struct snapshot *snapshot = session_snapshot_model(survey->machine);
	double least_ns = LEAST_CPUS * (double)snapshot->duration_ns;
	size_t lead = snapshot_primary_event(snapshot);
	CLEANUP(rows_free) struct rows rows = {};

	if (snapshot->events[lead].level != LEVEL_NONE)
		survey->misses = &snapshot->events[lead];
	if (rows_group(&rows, snapshot, CACHEBLAME_BY_PROCESS))
		return -ENOMEM;
	array_for_each(row, &rows.list) {
		bool by_cgroup = survey->settings->cgroups.list.len && row->owner.cgroup &&
				 !strchr(row->owner.cgroup, ',');
		struct candidate *candidate = NULL;
		char pid[16], name[CGROUP_TITLE_SIZE];

		if (row->owner.pid <= 0 || !row->own->on_cpu_ns)
			continue;
		snprintf(pid, sizeof(pid), "%d", row->owner.pid);
		if (by_cgroup)
			candidate =
				candidate_named(survey, cgroup_selector(row->owner.cgroup,
									&snapshot->aliases, name));
		if (!candidate && (double)row->own->on_cpu_ns >= least_ns)
			candidate = candidate_named(survey, pid);
		if (!candidate)
			continue;
		candidate->comm = candidate->comm ?: row->owner.comm;
		candidate->on_cpu_ns += row->own->on_cpu_ns;
		figure_add(&candidate->misses, usage_figure(snapshot, row->own, lead));
		candidate->weight = survey->misses ? (double)candidate->misses.value
						   : (double)candidate->on_cpu_ns;
	}
	dict_for_each(candidate, &survey->by_name) {
		if ((double)candidate->on_cpu_ns < least_ns)
			continue;
		if (!array_push(&survey->ranked))
			return -ENOMEM;
		survey->ranked.at[survey->ranked.len - 1] = *candidate;
	}
	array_sort(&survey->ranked, compare_weights);
	survey->ranked.len = MIN(survey->ranked.len, MOST_LISTED);
	return 0;
}

static void add_option(char *command, const char *option, const char *value)
{
	char quoted[COMMAND_SIZE];

	if (value)
		append(command, COMMAND_SIZE, " %s %s", option,
		       command_line_format((char *[]){ (char *)value, NULL }, quoted,
					   sizeof(quoted)));
}

/* The suspects of one trial must not overlap. */
static void add_suspects(char *command, const struct suspect_search *survey)
{
	CLEANUP(dict_free) SET(pid_t) taken = {};
	size_t count = 0;

	array_for_each(candidate, &survey->ranked) {
		CLEANUP(suspect_close) struct suspect suspect = {};
		bool fits = count < MOST_PROPOSED &&
			    !suspect_open(
				    &suspect, candidate->name, measure_hierarchy(survey->settings),
				    survey->settings->pod_logs, &survey->mounts, CARE_NONE, NULL);

		array_for_each(member, &suspect.members)
			fits = fits && !dict_find(&taken, &member->pid);
		array_for_each(member, &suspect.members)
			fits = fits && dict_get(&taken, &member->pid);
		if (fits)
			add_option(command, "--pause", candidate->name);
		count += fits;
	}
}

static void make_command(char *command, const struct suspect_search *survey, const char *per)
{
	const struct measure_settings *settings = survey->settings;

	snprintf(command, COMMAND_SIZE, "cacheblame trial");
	array_for_each(pid, &settings->pids.list)
		append(command, COMMAND_SIZE, " -p %d", *pid);
	array_for_each(tid, &settings->tids.list)
		append(command, COMMAND_SIZE, " -t %d", *tid);
	array_for_each(cgroup, &settings->cgroups.list)
		add_option(command, "-G", *cgroup);
	add_option(command, "--hierarchy", measure_hierarchy(settings));
	add_option(command, "--pod-logs", settings->pod_logs);
	add_option(command, "--comm", settings->comm);
	add_option(command, "-C", settings->cpus);
	add_option(command, "-e", settings->events);
	add_option(command, "--per", per);
	add_suspects(command, survey);
}

static int write_survey(const struct output *out, const struct suspect_search *survey,
			const char *victim, const char *per)
{
	const struct snapshot *snapshot = session_snapshot_model(survey->machine);
	CLEANUP(table_free) struct table table = {};
	char command[COMMAND_SIZE];
	int ret;

	make_command(command, survey, per);
	table_column(&table, "SUSPECT", "suspect", .fit = FIT_CUT_START);
	table_column(&table, "COMMAND", "comm", .fit = FIT_CUT_END);
	table_column(&table, "CPUS", "cpus");
	table_column(&table, "MISSES", "misses", .hidden = !survey->misses);
	array_for_each(candidate, &survey->ranked) {
		table_put(&table, cell_text(candidate->name));
		table_put(&table, cell_text(candidate->comm));
		table_put(&table, cell_number((double)candidate->on_cpu_ns /
					      (double)snapshot->duration_ns));
		table_put(&table, survey->misses ? cell_figure(survey->misses, candidate->misses)
						 : cell_absent());
	}
	if (out->format == FORMAT_JSON)
		table.head = json_pack("{si so sn si s[] so so}", "schema", JSON_SCHEMA, "victim",
				       name_to_json(victim), "per", "rounds", 0, "effects",
				       "warnings", warnings_to_json(&snapshot->warnings), "next",
				       name_to_json(survey->ranked.len ? command : NULL));
	if (out->format != FORMAT_TABLE)
		return table_write(&table, out);
	if (!survey->ranked.len) {
		print_paragraph(out, "", "Nothing that may be paused was busy beside %s in %s.",
				victim, duration_text(snapshot->duration_ns));
		return 0;
	}
	print_paragraph(
		out, "",
		"Nothing was paused. These neighbours of %s had the most %s in %s, which proves nothing yet.",
		victim, survey->misses ? survey->misses->name : "CPU time",
		duration_text(snapshot->duration_ns));
	fputc('\n', out->file);
	ret = table_write(&table, out);
	fputc('\n', out->file);
	print_paragraph(&(struct output){ .file = out->file }, "next: ", "%s", command);
	return ret;
}

int candidates_write(const struct output *out, const struct measure_settings *settings,
		     const char *victim, const char *events, const char *per,
		     struct cacheblame_error *err)
{
	CLEANUP(survey_free) struct suspect_search survey = { .settings = settings };
	struct cacheblame_session_opts opts = measure_session_opts(settings);
	int ret;

	if (out->format == FORMAT_HTML)
		return with_remedy(err, fail_usage(err, "there are no rounds to draw"),
				   "name a suspect with --pause");
	/* The first session only tells which processes the victim has. */
	ret = cgroup_mounts_list("", &survey.mounts, err)
		      ?: watch(opts, NS_PER_MS, &survey.victim, err);
	opts = (struct cacheblame_session_opts){ .size = sizeof(opts),
						 .events = events,
						 .cgroup_hierarchy = measure_hierarchy(settings),
						 .pod_logs = settings->pod_logs };
	ret = ret ?: watch(opts, settings->duration_ns ?: USUAL_WATCH_NS, &survey.machine, err);
	if (ret)
		return ret;
	say_warnings(&session_snapshot_model(survey.machine)->warnings, NULL);
	return rank(&survey) || write_survey(out, &survey, victim, per) ? fail_no_memory(err) : 0;
}
