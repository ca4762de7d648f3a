// SPDX-License-Identifier: BSD-2-Clause
/* The warm-up view: each process's miss rate against the time since it came back on the CPU. */
#include "analysis/victims.h"
#include "base/clock.h"
#include "output/report/listing.h"

#define SHOWN_PROCESSES 5
#define BAR "##############################"
/* A rate from fewer samples would set the scale of the bars by chance. */
#define SAMPLES_FOR_BAR 5

enum {
	OWNER,
	MISSES,
	RELOAD,
	STATE,
	WARM_RATE,
	/* Of one age: */
	AGE,
	TIME,
	AGE_MISSES,
	SAMPLES,
	RATE,
	WARM,
};

/* A process; for CSV, one age of it. */
struct warm_up {
	const struct row *row;
	const struct victim *victim;
	int age;
};

struct warm_ups {
	struct victims victims;
	struct rows rows;
	ARRAY(struct warm_up) list;
};

static void warm_ups_free(struct warm_ups *warm_ups)
{
	victims_free(&warm_ups->victims);
	rows_free(&warm_ups->rows);
	array_free(&warm_ups->list);
}

static bool has_age(const struct curve *curve, int age)
{
	return curve->time_ns[age] || curve->samples[age];
}

/* A process that hardly waits is known to have no reload, with no warm rate behind that. */
static bool has_warm_rate(const struct warm_up *process)
{
	const struct warm_rate *warm_rate = &process->victim->warm_rate;

	return state_known(warm_rate->state) &&
	       (warm_rate->from_bucket || warm_rate->misses_per_ns > 0);
}

static bool has_samples(const struct curve *curve)
{
	for (int age = 0; curve && age < AGE_BUCKETS; age++) {
		if (curve->samples[age])
			return true;
	}
	return false;
}

static struct cell age_cell(const struct warm_up *process, int age, int id)
{
	const struct curve *curve = process->victim->curve;

	switch (id) {
	case AGE:
		return cell_time(age_bucket_start_ns(age));
	case TIME:
		return cell_time(curve->time_ns[age]);
	case AGE_MISSES:
		return cell_count(curve->misses[age]);
	case SAMPLES:
		return cell_count(curve->samples[age]);
	case RATE:
		return cell_number((double)curve->misses[age] / (double)curve->time_ns[age] *
				   NS_PER_MS);
	default:
		if (!has_warm_rate(process))
			return cell_absent();
		return cell_flag(age >= process->victim->warm_rate.from_bucket);
	}
}

static struct cell process_cell(const struct report *report, const struct warm_up *process, int id)
{
	size_t event = report->sample_type.event;

	switch (id) {
	case MISSES:
		return cell_figure(&report->snapshot->events[event],
				   usage_figure(report->snapshot, process->row->own, event));
	case RELOAD:
		return cell_figure(NULL, process->victim->reload);
	case STATE:
		return cell_state_name(process->victim->reload.state);
	case WARM_RATE:
		if (!has_warm_rate(process))
			return cell_absent();
		return cell_number(process->victim->warm_rate.misses_per_ns * NS_PER_MS);
	default:
		return age_cell(process, process->age, id);
	}
}

static struct cell warm_up_cell(struct listing *listing, const void *item,
				const struct listing_column *column)
{
	const struct warm_up *process = item;

	if (column->id == OWNER)
		return owner_cell(listing, &process->row->owner, column->arg);
	return process_cell(listing->report, process, column->id);
}

static json_t *age_to_json(const struct warm_up *process, int age)
{
	bool known = has_warm_rate(process);
	json_t *point = json_object();

	json_put(&point, "age_ns", cell_to_json(age_cell(process, age, AGE)));
	json_put(&point, "on_cpu_ns", cell_to_json(age_cell(process, age, TIME)));
	json_put(&point, "misses", cell_to_json(age_cell(process, age, AGE_MISSES)));
	json_put(&point, "miss_samples", cell_to_json(age_cell(process, age, SAMPLES)));
	json_put(&point, "misses_per_ms", cell_to_json(age_cell(process, age, RATE)));
	json_put(&point, "warm",
		 known ? json_boolean(age >= process->victim->warm_rate.from_bucket) : json_null());
	return point;
}

static json_t *warm_up_to_json(const struct listing *listing, const void *item)
{
	const struct report *report = listing->report;
	const struct event *event = &report->snapshot->events[report->sample_type.event];
	const struct warm_up *process = item;
	json_t *row = owner_to_json(&process->row->owner, CACHEBLAME_BY_PROCESS);
	json_t *curve = json_array(), *reload = json_object();

	for (int age = 0; age < AGE_BUCKETS; age++) {
		if (has_age(process->victim->curve, age))
			json_push(&curve, age_to_json(process, age));
	}
	json_put_event(&reload, event, cell_to_json(process_cell(report, process, RELOAD)));
	json_put(&row, "event", name_to_json(event->name));
	json_put(&row, "counts", counts_to_json(report->snapshot, process->row->own));
	json_put(&row, "reload", reload);
	json_put(&row, "reload_state", cell_to_json(process_cell(report, process, STATE)));
	json_put(&row, "warm_misses_per_ms",
		 cell_to_json(process_cell(report, process, WARM_RATE)));
	json_put(&row, "curve", curve);
	return row;
}

/* Negative where there is no bar. */
static double bar_rate(const struct curve *curve, int age)
{
	if (!curve->time_ns[age] || curve->samples[age] < SAMPLES_FOR_BAR)
		return -1;
	return (double)curve->misses[age] / (double)curve->time_ns[age];
}

static void add_age(struct sheet *sheet, const struct warm_up *process, int age, double peak)
{
	double rate = bar_rate(process->victim->curve, age);
	bool warm = has_warm_rate(process) && age >= process->victim->warm_rate.from_bucket;
	uint64_t length = whole_number(rate / peak * (double)strlen(BAR));

	sheet_add(sheet, age_cell(process, age, AGE));
	sheet_add(sheet, age_cell(process, age, TIME));
	sheet_add(sheet, age_cell(process, age, SAMPLES));
	sheet_add(sheet, age_cell(process, age, RATE));
	sheet_addf(sheet, "%.*s%s", rate > 0 ? (int)MAX(length, 1) : 0, BAR,
		   warm ? (rate > 0 ? " warm" : "warm") : "");
}

static void print_curve(struct listing *listing, const void *item)
{
	static const char *const titles[] = { "AGE FROM", "ON-CPU", "SAMPLES", "PER MS" };
	CLEANUP(sheet_free) struct sheet sheet = { .indent = 6 };
	const struct warm_up *process = item;
	double peak = 0;

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		sheet_column(&sheet, titles[i], NULL, FIT_WHOLE);
	sheet_column(&sheet, "", NULL, FIT_WHOLE);
	for (int age = 0; age < AGE_BUCKETS; age++)
		peak = MAX(peak, bar_rate(process->victim->curve, age));
	for (int age = 0; age < AGE_BUCKETS; age++) {
		if (has_age(process->victim->curve, age))
			add_age(&sheet, process, age, peak);
	}
	listing->failed |= sheet_print(&sheet, listing->report->out) != 0;
	fputc('\n', listing->report->out->file);
}

static int add_process(struct warm_ups *warm_ups, const struct report *report,
		       const struct row *row)
{
	const struct warm_up process = {
		.row = row,
		.victim = victims_find(&warm_ups->victims, &row->owner),
	};
	bool by_age = report->out->format == FORMAT_CSV;

	if (!has_samples(process.victim->curve))
		return 0;
	for (int age = 0; age < (by_age ? AGE_BUCKETS : 1); age++) {
		struct warm_up *slot;

		if (by_age && !has_age(process.victim->curve, age))
			continue;
		slot = array_push(&warm_ups->list);
		if (!slot)
			return -ENOMEM;
		*slot = process;
		slot->age = age;
	}
	return 0;
}

static int collect(struct warm_ups *warm_ups, struct report *report)
{
	size_t event = report->sample_type.event;
	int ret;

	if (!report_has_reload(report, event))
		return 0;
	ret = victims_estimate(&warm_ups->victims, report->snapshot, event, CACHEBLAME_BY_PROCESS,
			       RELOAD_OF_COUNTS)
		      ?: rows_group(&warm_ups->rows, report->snapshot, CACHEBLAME_BY_PROCESS);
	array_for_each(row, &warm_ups->rows.list)
		ret = ret ?: add_process(warm_ups, report, row);
	if (!ret && !warm_ups->list.len)
		report_note(report, "no-samples", "there are no samples of %s after a wait",
			    report->snapshot->events[event].name);
	return ret;
}

static void add_columns(struct listing *listing, const char *event)
{
	listing_owner_columns(listing, OWNER, NULL, CACHEBLAME_BY_PROCESS);
	listing_column(listing, MISSES, 0, event, .adds = true);
	listing_column(listing, RELOAD, 0, "RELOAD", .adds = true);
	listing_column(listing, WARM_RATE, 0, "WARM PER MS", "warm_misses_per_ms");
	listing_cgroup_column(listing, OWNER, NULL);
	listing_column(listing, STATE, .key = "reload_state");
	listing_column(listing, AGE, .key = "age_ns");
	listing_column(listing, TIME, .key = "on_cpu_ns");
	listing_column(listing, AGE_MISSES, .key = event);
	listing_column(listing, SAMPLES, .key = "samples", .of = event);
	listing_column(listing, RATE, .key = "misses_per_ms");
	listing_column(listing, WARM, .key = "warm");
}

int warm_up_view(struct report *report)
{
	const char *event = report->snapshot->events[report->sample_type.event].name;
	CLEANUP(warm_ups_free) struct warm_ups warm_ups = {};
	CLEANUP(listing_free) struct listing listing = {};
	int ret = collect(&warm_ups, report);

	if (ret)
		return ret;
	listing = (struct listing){ .report = report,
				    LISTING_OF(&warm_ups.list),
				    .cell = warm_up_cell,
				    .to_json = warm_up_to_json,
				    .detail = print_curve,
				    .top = SHOWN_PROCESSES };
	add_columns(&listing, event);
	ret = listing_check(&listing);
	if (ret)
		return ret;
	report_title(report, "Warm-up: the rate of %s by age, the time since a task came back",
		     event);
	ret = listing_print(&listing);
	if (!ret && warm_ups.list.len)
		report_legend(
			report,
			"The ages marked warm give the warm rate. Reload is what the younger ages have above it; " RELOAD_MARKS);
	return ret;
}
