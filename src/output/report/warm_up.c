// SPDX-License-Identifier: BSD-2-Clause
/* The warm-up view: each process's miss rate against the time since it came back on the CPU. */
#include "analysis/victims.h"
#include "base/clock.h"
#include "output/report/view.h"
#include "output/victim_cell.h"

#define SHOWN_PROCESSES 5
#define BAR "##############################"
/* A rate from fewer samples would set the scale of the bars by chance. */
#define SAMPLES_FOR_BAR 5

/* A process, or one age of it. */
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

static const struct warm_up *process_of(const struct cell_source *source)
{
	return source->row;
}

static const struct curve *curve_of(const struct cell_source *source)
{
	return process_of(source)->victim->curve;
}

static const void *owner_of(const void *row)
{
	return &((const struct warm_up *)row)->row->owner;
}

static struct cell age_from(const struct cell_source *source)
{
	return cell_time(age_bucket_start_ns(process_of(source)->age));
}

static struct cell age_time(const struct cell_source *source)
{
	return cell_time(curve_of(source)->time_ns[process_of(source)->age]);
}

static struct cell age_misses(const struct cell_source *source)
{
	return cell_count(curve_of(source)->misses[process_of(source)->age]);
}

static struct cell age_samples(const struct cell_source *source)
{
	return cell_count(curve_of(source)->samples[process_of(source)->age]);
}

/* A clock's rate is a time for people, and stays a real number for scripts. */
static struct cell per_millisecond(const struct report *report, double per_ns)
{
	struct cell rate = cell_number(per_ns * NS_PER_MS);

	if (rate.type == CELL_NUMBER && report_is_table(report) &&
	    report->snapshot->events[report->sample_type.event].nanoseconds)
		return cell_time(whole_number(rate.real));
	return rate;
}

static struct cell age_rate(const struct cell_source *source)
{
	return per_millisecond(source->context, (double)age_misses(source).integer /
							(double)age_time(source).integer);
}

static bool is_warm(const struct warm_up *process)
{
	return has_warm_rate(process) && process->age >= process->victim->warm_rate.from_bucket;
}

static struct cell age_warm(const struct cell_source *source)
{
	return has_warm_rate(source->row) ? cell_flag(is_warm(source->row)) : cell_absent();
}

/* Negative where there is no bar. */
static double bar_rate(const struct curve *curve, int age)
{
	if (!curve->time_ns[age] || curve->samples[age] < SAMPLES_FOR_BAR)
		return -1;
	return (double)curve->misses[age] / (double)curve->time_ns[age];
}

static struct cell age_bar(const struct cell_source *source)
{
	double rate = bar_rate(curve_of(source), process_of(source)->age), peak = 0;
	uint64_t length;

	for (int age = 0; age < AGE_BUCKETS; age++)
		peak = MAX(peak, bar_rate(curve_of(source), age));
	length = whole_number(rate / peak * (double)strlen(BAR));
	return table_text(source->table, "%.*s%s", rate > 0 ? (int)MAX(length, 1) : 0, BAR,
			  is_warm(source->row) ? (rate > 0 ? " warm" : "warm") : "");
}

static void add_age_columns(struct table *table, const char *event)
{
	table_column(table, "AGE FROM", "age_ns", age_from);
	table_column(table, ON_CPU_COLUMN, .cell = age_time);
	table_column(table, NULL, "", age_misses, .of = event, .json = "misses");
	table_column(table, SAMPLES_COLUMN, .cell = age_samples, .of = event,
		     .json = "miss_samples");
	table_column(table, "PER MS", "misses_per_ms", age_rate);
	table_column(table, NULL, "warm", age_warm);
	table_column(table, "", NULL, age_bar);
}

/* A process's table of ages, which borrows `ages`. */
static struct table curve_table(const struct report *report, const struct warm_up *process,
				struct warm_up ages[AGE_BUCKETS])
{
	struct table table = { .context = report, .indent = 6 };

	add_age_columns(&table, report->snapshot->events[report->sample_type.event].name);
	for (int age = 0; age < AGE_BUCKETS; age++) {
		ages[age] = (struct warm_up){ process->row, process->victim, age };
		if (has_age(process->victim->curve, age))
			table_add_row(&table, &ages[age]);
	}
	return table;
}

static void print_curve(struct table *table, const struct output *out, const void *row)
{
	struct warm_up ages[AGE_BUCKETS];
	CLEANUP(table_free) struct table curve = curve_table(table->context, row, ages);

	must_succeed(table_write(&curve, out));
	fputc('\n', out->file);
}

static json_t *process_to_json(const struct table *table, const void *row)
{
	const struct report *report = table->context;
	const struct warm_up *process = row;
	struct warm_up ages[AGE_BUCKETS];
	CLEANUP(table_free) struct table curve = curve_table(report, row, ages);
	json_t *object = owner_to_json(table->aliases, owner_of(row), CACHEBLAME_BY_PROCESS);
	json_t *points = json_array();

	array_for_each(age, &curve.rows)
		json_push(&points, table_row_to_json(&curve, *age));
	json_put(&object, "event",
		 name_to_json(report->snapshot->events[report->sample_type.event].name));
	json_put(&object, "counts", counts_to_json(report->snapshot, process->row->own));
	json_put(&object, "curve", points);
	return object;
}

static struct cell misses(const struct cell_source *source)
{
	const struct snapshot *snapshot = ((const struct report *)source->context)->snapshot;

	return cell_figure(&snapshot->events[source->arg],
			   usage_figure(snapshot, process_of(source)->row->own, source->arg));
}

static struct cell of_victim(const struct cell_source *source)
{
	const struct report *report = source->context;

	return cell_victim(&report->snapshot->events[report->sample_type.event],
			   process_of(source)->victim, source->column->arg2);
}

static struct cell warm_misses(const struct cell_source *source)
{
	if (!has_warm_rate(source->row))
		return cell_absent();
	return per_millisecond(source->context,
			       process_of(source)->victim->warm_rate.misses_per_ns);
}

static void add_process(struct warm_ups *warm_ups, const struct report *report,
			const struct row *row)
{
	const struct victim *victim = victims_find(&warm_ups->victims, &row->owner);
	bool by_age = report->out->format == FORMAT_CSV;

	if (!has_samples(victim->curve))
		return;
	for (int age = 0; age < (by_age ? AGE_BUCKETS : 1); age++) {
		if (!by_age || has_age(victim->curve, age))
			must_append(&warm_ups->list, { row, victim, age });
	}
}

static void collect(struct warm_ups *warm_ups, struct report *report)
{
	size_t event = report->sample_type.event;

	if (!report_has_reload(report, event))
		return;
	must_succeed(victims_estimate(&warm_ups->victims, report->snapshot, event,
				      CACHEBLAME_BY_PROCESS, RELOAD_OF_COUNTS));
	must_succeed(rows_group(&warm_ups->rows, report->snapshot, CACHEBLAME_BY_PROCESS));
	array_for_each(row, &warm_ups->rows.list)
		add_process(warm_ups, report, row);
	if (!warm_ups->list.len)
		report_caveat(report, "no-samples", "there are no samples of %s after a wait",
			      report->snapshot->events[event].name);
}

static void add_columns(struct table *table, const struct report *report, const char *event)
{
	const struct owner_columns owner = report_owner(report, owner_of, NULL);
	size_t first_of_age;

	table_owner_columns(table, &owner);
	table_column(table, event, NULL, misses, report->sample_type.event, .alias = "misses count",
		     .adds = true);
	/* CSV has a row for each age, and reload is of them all. */
	table_column(table, RELOAD_COLUMN, .cell = of_victim, .arg2 = VICTIM_RELOAD, .of = event)
		->name = NULL;
	table_column(table, "WARM PER MS", "warm_misses_per_ms", warm_misses,
		     .help = "the misses in a millisecond once the cache is warm");
	table_cgroup_column(table, &owner);
	table_column(table, NULL, "reload_state", of_victim, .arg2 = VICTIM_STATE);
	table_column(table, NULL, NULL, of_victim, .arg2 = VICTIM_STATE, .of = event,
		     .json = "reload_states.*");
	first_of_age = table->columns.len;
	add_age_columns(table, event);
	for (size_t i = first_of_age; i < table->columns.len; i++) {
		table->columns.at[i].title = NULL;
		table->columns.at[i].json = NO_JSON;
	}
}

int warm_up_view(struct report *report)
{
	const char *event = report->snapshot->events[report->sample_type.event].name;
	CLEANUP(warm_ups_free) struct warm_ups warm_ups = {};
	CLEANUP(table_free) struct table table = report_table(report, report);

	collect(&warm_ups, report);
	table.row_json = process_to_json;
	table.detail = print_curve;
	table.limit = report->out->top ?: SHOWN_PROCESSES;
	add_columns(&table, report, event);
	table_add_rows(&table, &warm_ups.list);
	report_title(report, "Warm-up: the rate of %s by age, the time since a task came back",
		     event);
	return report_write_table(
		report, &table,
		"The ages marked warm give the warm rate, which in short slices is raised to allow for their quiet ends. What the younger ages have above it is refill or new work. " RELOAD_MARKS);
}
