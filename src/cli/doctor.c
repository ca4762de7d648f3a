// SPDX-License-Identifier: BSD-2-Clause
#include "app/destination.h"
#include "app/messages.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/doctor/selftest.h"
#include "output/heading.h"
#include "output/json.h"
#include "output/table/table.h"

#define LEAD_FORMAT "%-5s %-16s"

struct doctor_settings {
	struct output_settings output;
	bool selftest;
};

static const char *const status_names[] = {
	[CHECK_OK] = "ok",
	[CHECK_WARN] = "warn",
	[CHECK_FAIL] = "fail",
	[CHECK_SKIP] = "skip",
};

static const struct {
	const char *name;
	const char *sentence;
} verdicts[] = {
	[VERDICT_TRUSTED] = { "trusted",
			      "This machine's cache counters and samples can be trusted." },
	[VERDICT_NO_CACHE_EVENT] = { "no-cache-event",
				     "This machine has no cache counters to test. Page faults stood in, "
				     "and their counts and samples can be trusted." },
	[VERDICT_INCONCLUSIVE] = { "inconclusive", "This machine's counters could not be tested." },
	[VERDICT_UNTRUSTED] = { "untrusted",
				"This machine's counters cannot be trusted in what failed above." },
};

static const char *conclusion(const struct checkup *checkup, const struct selftest *selftest)
{
	if (selftest)
		return verdicts[selftest->verdict].sentence;
	if (checks_with(checkup, CHECK_FAIL))
		return "cacheblame does not work properly here until what failed is put right.";
	if (checks_with(checkup, CHECK_WARN))
		return "cacheblame works here, within the warnings above.";
	return "Everything works. To check the counts themselves: cacheblame doctor --selftest";
}

/* A remedy is never wrapped, so that it can be pasted. */
static void print_check(const struct output *out, const struct check *check)
{
	char lead[64], remedy[sizeof(check->remedy)], *rest;

	snprintf(lead, sizeof(lead), LEAD_FORMAT, status_names[check->status], check->name);
	print_paragraph(out, lead, "%s", check->detail);
	memcpy(remedy, check->remedy, sizeof(remedy));
	for (char *line = strtok_r(remedy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		fprintf(out->file, LEAD_FORMAT, "", "");
		text_print(out->file, line, SPELL_PROSE);
		fputc('\n', out->file);
	}
}

static void print_table(const struct output *out, const struct checkup *checkup,
			const struct selftest *selftest)
{
	array_for_each(check, &checkup->checks)
		print_check(out, check);
	fputc('\n', out->file);
	print_paragraph(out, "", "%s", conclusion(checkup, selftest));
}

static void fill_table(struct table *table, const struct checkup *checkup)
{
	table_column(table, NULL, "name");
	table_column(table, NULL, "status");
	table_column(table, NULL, "detail");
	table_column(table, NULL, "remedy");
	array_for_each(check, &checkup->checks) {
		table_put(table, cell_text(check->name));
		table_put(table, cell_text(status_names[check->status]));
		table_put(table, cell_text(check->detail));
		table_put(table, cell_text(check->remedy[0] ? check->remedy : NULL));
	}
}

static json_t *run_to_json(const struct selftest_run *run)
{
	json_t *object = json_object();

	json_put(&object, "name", name_to_json(run->name));
	json_put(&object, "event", name_to_json(run->event));
	json_put(&object, "cpu", json_integer(run->cpu));
	json_put(&object, "bytes", count_to_json(run->bytes));
	json_put(&object, "steps", count_to_json(run->steps));
	json_put(&object, "least", count_to_json(run->least));
	json_put(&object, "most", count_to_json(run->most));
	json_put(&object, "bpf", run->exact ? count_to_json(run->bpf) : json_null());
	json_put(&object, "plain", run->exact ? count_to_json(run->plain) : json_null());
	return object;
}

static json_t *sampling_to_json(const struct selftest_sampling *run)
{
	json_t *object = json_object();
	bool placed = run->samples && run->in_function > 0;

	json_put(&object, "event", name_to_json(run->event));
	json_put(&object, "cpu", json_integer(run->cpu));
	json_put(&object, "precision", name_to_json(precision_names[run->precision]));
	json_put(&object, "samples", count_to_json(run->samples));
	json_put(&object, "lost", run->had_counters ? json_real(run->lost) : json_null());
	json_put(&object, "in_function", run->samples ? json_real(run->in_function) : json_null());
	json_put(&object, "on_load", placed ? json_real(run->on_load) : json_null());
	json_put(&object, "median_skid", placed ? json_integer(run->median_skid) : json_null());
	json_put(&object, "high_skid", placed ? json_integer(run->high_skid) : json_null());
	json_put(&object, "cost_ns", run->samples ? count_to_json(run->cost_ns) : json_null());
	return object;
}

static json_t *selftest_to_json(const struct selftest *selftest)
{
	json_t *object = json_object(), *runs = json_array(), *sampling = json_array();
	bool timed = selftest->read_ns > 0;

	array_for_each(run, &selftest->runs)
		json_push(&runs, run_to_json(run));
	array_for_each(run, &selftest->sampling)
		json_push(&sampling, sampling_to_json(run));
	json_put(&object, "verdict", name_to_json(verdicts[selftest->verdict].name));
	json_put(&object, "runs", runs);
	json_put(&object, "sampling", sampling);
	json_put(&object, "read_ns", timed ? count_to_json(selftest->read_ns) : json_null());
	json_put(&object, "software_read_ns",
		 timed ? count_to_json(selftest->baseline_ns) : json_null());
	return object;
}

static json_t *checkup_to_json(struct table *table, const struct checkup *checkup,
			       const struct selftest *selftest)
{
	json_t *object = json_object(), *checks = json_array();

	array_for_each(row, &table->rows)
		json_push(&checks, table_row_to_json(table, *row));
	json_put(&object, "schema", json_integer(JSON_SCHEMA));
	json_put(&object, "ok", json_boolean(!checks_with(checkup, CHECK_FAIL)));
	json_put(&object, "checks", checks);
	if (selftest)
		json_put(&object, "selftest", selftest_to_json(selftest));
	return object;
}

/* `selftest` is NULL for the ordinary checks. */
static int examine(const struct output_settings *settings, struct checkup *checkup,
		   struct selftest *selftest, struct cacheblame_error *err)
{
	CLEANUP(destination_close) struct destination destination = {};
	CLEANUP(table_free) struct table table = {};
	const struct output *out = &destination.out;
	int ret = destination_open(&destination, settings, err)
			  ?: machine_read("", &checkup->machine, err);

	if (ret)
		return ret;
	host_read("", &checkup->host);
	say_progress("trying this machine...");
	if (selftest) {
		selftest_perform(checkup, selftest);
	} else {
		check_system(checkup);
		check_sessions(checkup, check_counters(checkup));
	}
	clear_progress();

	fill_table(&table, checkup);
	if (out->format == FORMAT_JSON)
		must_succeed(json_print(out->file, checkup_to_json(&table, checkup, selftest)));
	else if (out->format == FORMAT_CSV)
		table_write_csv(&table, out);
	else
		print_table(out, checkup, selftest);
	return destination_commit(&destination, err);
}

static int run_doctor(void *context, char **operands UNUSED)
{
	const struct doctor_settings *settings = context;
	struct selftest selftest = {};
	struct checkup checkup = {};
	struct cacheblame_error err;
	int status;

	if (examine(&settings->output, &checkup, settings->selftest ? &selftest : NULL, &err))
		status = say_error(&err);
	else
		status = checks_with(&checkup, CHECK_FAIL) ? STATUS_FAILED : STATUS_DONE;
	array_free(&selftest.runs);
	array_free(&selftest.sampling);
	array_free(&checkup.checks);
	return status;
}

#define SETTINGS struct doctor_settings

static const struct option_spec doctor_specs[] = {
	{ .name = "selftest",
	  .help = "check counts and samples against pointer chases whose misses are known",
	  SETS_FLAG(selftest) },
};
static const struct option_group doctor_options = OPTION_GROUP("Checks", doctor_specs);

const struct command doctor_command = {
	.name = "doctor",
	.summary = "find what is missing on this machine, and the remedy",
	.description =
		"Tries everything that the other commands need, on its own thread, and changes "
		"no setting. The exit status is 1 if a check fails; a warning leaves it at 0.",
	.options =
		(const struct command_options[]){
			{ &doctor_options, 0 },
			OPTIONS_AT(format_options, output),
			OPTIONS_AT(output_path_options, output),
			{},
		},
	.examples =
		(const struct example[]){
			{ "sudo cacheblame doctor", "what works here" },
			{ "sudo cacheblame doctor --selftest",
			  "whether the counters can be trusted" },
			{},
		},
	.settings_size = sizeof(struct doctor_settings),
	.run = run_doctor,
};
