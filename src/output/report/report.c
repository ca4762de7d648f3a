// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/interrupts.h"
#include "base/append.h"
#include "output/counts/counts.h"
#include "output/report/view.h"
#include "profile/fields.h"

#define VIEW_NAME(id, name, ...) name,
#define VIEW_SPEC(id, name, function, ...) { .write = (function), .help = __VA_ARGS__ },

const char *const view_names[] = { FOR_EACH_VIEW(VIEW_NAME) };
const struct view_spec view_specs[] = { FOR_EACH_VIEW(VIEW_SPEC) };

static int check_sort(const struct report *report, enum cacheblame_by by)
{
	const struct snapshot *snapshot = report->snapshot;
	struct columns_request request = { .events = snapshot->events,
					   .nr_events = snapshot->nr_events,
					   .by = by,
					   .hosts = report->profile->nr_merged,
					   .titles = true,
					   .for_people = true };

	for (size_t i = 0; i < snapshot->nr_events; i++) {
		request.reload[i] = snapshot->sampling[i].has_reload;
		request.interrupts[i] = by == CACHEBLAME_BY_PROCESS && snapshot->events[i].sampled;
	}
	return columns_check_sort(&request, report->out->sort, report->err);
}

/* The processes and cgroups views are the tables of `stat`. */
int counts_view(struct report *report)
{
	const struct profile *profile = report->profile;
	char target[TARGET_TEXT_SIZE];
	CLEANUP(interrupts_free) struct interrupts interrupts = {};
	const struct counts_request request = {
		.by = report->view == VIEW_CGROUPS ? CACHEBLAME_BY_CGROUP : CACHEBLAME_BY_PROCESS,
		.target = report_target(report, target),
		.interrupts = report->view == VIEW_PROCESSES ? &interrupts : NULL,
	};
	int ret = report->out->sort ? check_sort(report, request.by) : 0;

	if (!ret && request.interrupts)
		ret = interrupts_build(&interrupts, profile);
	return ret ?: counts_write(report->out, report->snapshot, &request, report->err);
}

#define VIEW_LIST_SIZE 256

/* "a, b or c", of the views but the summary; with `grouping`, of those that take --by. */
static const char *list_views(bool grouping, char text[VIEW_LIST_SIZE])
{
	const char *last = "";

	*text = '\0';
	for (enum view view = 0; view < VIEWS; view++) {
		if (view == VIEW_SUMMARY || (grouping && !view_specs[view].groups))
			continue;
		append(text, VIEW_LIST_SIZE, "%s%s", *text ? ", " : "", last);
		last = view_names[view];
	}
	append(text, VIEW_LIST_SIZE, "%s%s", *text ? " or " : "", last);
	return text;
}

int report_check(const struct report_request *request, enum format format,
		 struct cacheblame_error *err)
{
	const char *view = view_names[request->view];
	char list[VIEW_LIST_SIZE];

	if (format == FORMAT_HTML && (request->view || request->by != CACHEBLAME_BY_PROCESS))
		return with_remedy(err, fail_usage(err, "the HTML page holds every view"),
				   "try: --format html without --view and --by");
	if (format == FORMAT_PPROF &&
	    (request->view || request->value || request->by != CACHEBLAME_BY_PROCESS))
		return with_remedy(err, fail_usage(err, "a pprof file holds every view and value"),
				   "try: --format pprof without --view, --value and --by");
	if (format == FORMAT_FOLDED && !view_specs[request->view].folds)
		return with_remedy(err, fail_usage(err, "the %s view has no folded form", view),
				   "try: --format folded with --view stacks or --view off-cpu");
	if (request->by != CACHEBLAME_BY_PROCESS && !view_specs[request->view].groups)
		return with_remedy(err, fail_usage(err, "--by does not apply to the %s view", view),
				   "try: --view cgroups, or --by with --view %s",
				   list_views(true, list));
	return 0;
}

const char *report_default_value(const struct profile *profile, enum view view)
{
	const struct event_info *events = profile->snapshot->events;
	int data = profile_data_event(profile);

	if (data < 0)
		return NULL;
	if (view == VIEW_DATA || view == VIEW_SHARING)
		return events[data].name;
	if ((view == VIEW_SOURCE || view == VIEW_FIELDS) && event_gives_shares(&events[data]) &&
	    !event_has_fields(&events[profile_main_event(profile)]))
		return events[data].name;
	return NULL;
}

static int choose_sample_type(struct report *report, const char *value)
{
	int ret = sample_type_find(report->profile,
				   value ?: report_default_value(report->profile, report->view),
				   &report->sample_type, report->err);

	/* An event then says only whose reload to show. */
	if (!ret && report->view == VIEW_OFF_CPU && !sample_type_is_wait(report->sample_type))
		report->sample_type.kind = SAMPLE_TYPE_OFF_CPU;
	return ret;
}

static int write_view(struct report *report, struct warnings *aside)
{
	const struct output *out = report->out;
	int (*write)(struct report *) = view_specs[report->view].write;
	int ret = out->format == FORMAT_FOLDED ? folded_view(report) : write(report);
	char list[VIEW_LIST_SIZE];

	if (ret)
		return ret;
	if (out->format == FORMAT_CSV || out->format == FORMAT_FOLDED)
		return aside ? warnings_merge(aside, &report->caveats) : 0;
	if (out->format != FORMAT_TABLE || write == counts_view)
		return 0;
	print_losses(out, report->snapshot);
	array_for_each(caveat, &report->caveats.list)
		print_paragraph(out, "note: ", "%s", caveat->message);
	if (report->view == VIEW_SUMMARY && !report->verbose) {
		print_paragraph(
			out, "",
			"For more, use report -v, or a view: report --view lines, calls, off-cpu, ...");
	} else if (report->view == VIEW_SUMMARY) {
		fputc('\n', out->file);
		print_paragraph(out, "", "For more, use report --view %s.",
				list_views(false, list));
	}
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
		.sources = request->sources,
		.path = out->format == FORMAT_TABLE ? request->path : NULL,
		.verbose = request->verbose,
		.err = err,
	};
	int ret = report_check(request, out->format == FORMAT_HTML ? FORMAT_JSON : out->format, err)
			  ?: choose_sample_type(&report, request->value) ?: write_view(&report, aside);

	warnings_free(&report.caveats);
	return ret == -ENOMEM ? fail_no_memory(err) : ret;
}
