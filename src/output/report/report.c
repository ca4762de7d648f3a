// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/interrupts.h"
#include "output/counts/counts.h"
#include "output/report/view.h"

const char *const view_names[] = {
	[VIEW_SUMMARY] = "summary", [VIEW_FUNCTIONS] = "functions", [VIEW_LINES] = "lines",
	[VIEW_STACKS] = "stacks",   [VIEW_PROCESSES] = "processes", [VIEW_CGROUPS] = "cgroups",
	[VIEW_OFF_CPU] = "off-cpu", [VIEW_EVICTORS] = "evictors",   [VIEW_PRESSURE] = "pressure",
	[VIEW_WARM_UP] = "warm-up",
};

static int check_sort(const struct report *report, enum cacheblame_by by)
{
	const struct snapshot *snapshot = report->snapshot;
	struct columns_request request = { .events = snapshot->events,
					   .nr_events = snapshot->nr_events,
					   .by = by,
					   .hosts = report->profile->nr_merged,
					   .titles = true,
					   .table = true };
	CLEANUP(array_free) struct columns columns = {};
	const struct column *column;

	for (size_t i = 0; i < snapshot->nr_events; i++) {
		request.reload[i] = snapshot->sampling[i].has_reload;
		request.interrupts[i] = by == CACHEBLAME_BY_PROCESS && snapshot->events[i].sampled;
	}
	return columns_make(&columns, &request)
		       ?: columns_find(&columns, report->out->sort, &column, report->err);
}

/* The processes and cgroups views are the tables of `stat`. */
static int counts_view(struct report *report)
{
	const struct profile *profile = report->profile;
	char target[sizeof(profile->recording.target) + 32];
	CLEANUP(interrupts_free) struct interrupts interrupts = {};
	const struct counts_request request = {
		.by = report->view == VIEW_CGROUPS ? CACHEBLAME_BY_CGROUP : CACHEBLAME_BY_PROCESS,
		.target = target,
		.interrupts = report->view == VIEW_PROCESSES ? &interrupts : NULL,
	};
	const char *filtered = profile->filtered ? " (filtered)" : "";
	int ret = report->out->sort ? check_sort(report, request.by) : 0;

	if (!ret && request.interrupts)
		ret = interrupts_build(&interrupts, profile);
	if (profile->nr_merged)
		snprintf(target, sizeof(target), "%zu profiles%s", profile->nr_merged, filtered);
	else
		snprintf(target, sizeof(target), "%s%s", profile->recording.target, filtered);
	return ret ?: counts_write(report->out, report->snapshot, &request, report->err);
}

static const struct {
	int (*write)(struct report *report);
	bool folds;  /* it is made of stacks */
	bool groups; /* it takes --by */
} views[] = {
	[VIEW_SUMMARY] = { .write = summary_view, .folds = true },
	[VIEW_FUNCTIONS] = { .write = functions_view, .folds = true },
	[VIEW_LINES] = { .write = lines_view },
	[VIEW_STACKS] = { .write = stacks_view, .folds = true },
	[VIEW_PROCESSES] = { .write = counts_view },
	[VIEW_CGROUPS] = { .write = counts_view },
	[VIEW_OFF_CPU] = { .write = stacks_view, .folds = true },
	[VIEW_EVICTORS] = { .write = evictors_view, .groups = true },
	[VIEW_PRESSURE] = { .write = pressure_view, .groups = true },
	[VIEW_WARM_UP] = { .write = warm_up_view },
};

int report_check(const struct report_request *request, enum format format,
		 struct cacheblame_error *err)
{
	const char *view = view_names[request->view];

	if (format == FORMAT_HTML && (request->view || request->by != CACHEBLAME_BY_PROCESS))
		return with_remedy(err, fail_usage(err, "the HTML page holds every view"),
				   "try: --format html without --view and --by");
	if (format == FORMAT_PPROF &&
	    (request->view || request->value || request->by != CACHEBLAME_BY_PROCESS))
		return with_remedy(err, fail_usage(err, "a pprof file holds every view and value"),
				   "try: --format pprof without --view, --value and --by");
	if (format == FORMAT_FOLDED && !views[request->view].folds)
		return with_remedy(err, fail_usage(err, "the %s view has no folded form", view),
				   "try: --format folded with --view stacks or --view off-cpu");
	if (request->by != CACHEBLAME_BY_PROCESS && !views[request->view].groups)
		return with_remedy(err, fail_usage(err, "--by does not apply to the %s view", view),
				   "try: --view cgroups, or --by with --view evictors or pressure");
	return 0;
}

static int choose_sample_type(struct report *report, const char *value)
{
	int ret = sample_type_find(report->profile, value, &report->sample_type, report->err);

	/* An event then says only whose reload to show. */
	if (!ret && report->view == VIEW_OFF_CPU && !sample_type_is_wait(report->sample_type))
		report->sample_type.kind = SAMPLE_TYPE_OFF_CPU;
	return ret;
}

static int write_view(struct report *report, struct warnings *aside)
{
	const struct output *out = report->out;
	int (*write)(struct report *) = views[report->view].write;
	int ret = out->format == FORMAT_FOLDED ? folded_view(report) : write(report);

	if (ret || report->failed)
		return ret ?: -ENOMEM;
	if (out->format == FORMAT_CSV || out->format == FORMAT_FOLDED)
		return aside ? warnings_merge(aside, &report->notes) : 0;
	if (out->format != FORMAT_TABLE || write == counts_view)
		return 0;
	print_losses(out, report->snapshot);
	array_for_each(note, &report->notes.list)
		print_paragraph(out, "note: ", "%s", note->message);
	if (report->view == VIEW_SUMMARY)
		report_legend(
			report,
			"For more, use report --view functions, lines, stacks, processes, cgroups, off-cpu, evictors, pressure or warm-up.");
	return 0;
}

int report_write(const struct profile *profile, const struct report_request *request,
		 const struct output *out, struct warnings *aside, struct cacheblame_error *err)
{
	struct report report = {
		.profile = profile,
		.snapshot = profile->snapshot,
		.out = out,
		.view = request->view,
		.by = request->by,
		.err = err,
	};
	int ret = report_check(request, out->format, err)
			  ?: choose_sample_type(&report, request->value) ?: write_view(&report, aside);

	warnings_free(&report.notes);
	return ret == -ENOMEM ? fail_no_memory(err) : ret;
}
