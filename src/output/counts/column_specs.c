// SPDX-License-Identifier: BSD-2-Clause
#include "output/counts/column_specs.h"

#include "output/interrupts.h"

static struct cell kind(const struct cell_source *source)
{
	return cell_text(owner_kind_names[source->row->owner.kind]);
}

static struct cell host(const struct cell_source *source)
{
	return cell_text(source->row->owner.host);
}

static struct cell cpu(const struct cell_source *source)
{
	return cell_id(source->row->owner.cpu);
}

static struct cell pid(const struct cell_source *source)
{
	return cell_id(source->row->owner.pid);
}

static struct cell start(const struct cell_source *source)
{
	return cell_start(source->row->owner.start_ns);
}

static struct cell tid(const struct cell_source *source)
{
	return cell_id(source->row->owner.tid);
}

static struct cell comm(const struct cell_source *source)
{
	return cell_comm(&source->row->owner);
}

static struct cell cgroup(const struct cell_source *source)
{
	return cell_text(source->row->owner.cgroup);
}

static struct cell cgroup_name(const struct cell_source *source)
{
	const struct cgroup_names *names = source->row->names;
	const struct column *column = source->column;
	const char *name = NULL;

	if (names)
		name = column->id == COLUMN_CGROUP_TITLE ? names->title
							 : names->labels[column->label];
	return name ? cell_text(name) : cell_blank();
}

static struct figure figure_of(const struct cell_source *source, int event)
{
	return usage_figure(source->tally->snapshot, source->usage, event);
}

static struct cell count(const struct cell_source *source)
{
	int event = source->column->event;

	return cell_figure(&source->tally->snapshot->events[event], figure_of(source, event));
}

static struct cell coverage(const struct cell_source *source)
{
	struct figure figure = figure_of(source, source->column->event);

	return figure.state == FIGURE_UNSUPPORTED ? cell_absent() : cell_number(figure.coverage);
}

static struct cell share(const struct cell_source *source)
{
	int event = source->column->event;

	return cell_ratio(figure_of(source, event), source->tally->totals[event]);
}

static struct cell ratio(const struct cell_source *source)
{
	const struct column *column = source->column;
	struct cell cell =
		cell_ratio(figure_of(source, column->event), figure_of(source, column->divisor));

	if (column->id == COLUMN_MISS_RATIO || cell.type == CELL_ABSENT)
		return cell;
	return cell_in_state(cell_number(cell.real * (column->id == COLUMN_MPKI ? 1000 : 1)),
			     cell.state);
}

static struct cell on_cpu(const struct cell_source *source)
{
	return cell_time(source->usage->on_cpu_ns);
}

static bool is_idle(const struct cell_source *source)
{
	return source->row->owner.kind == CACHEBLAME_KIND_IDLE;
}

static struct cell off_cpu(const struct cell_source *source)
{
	return is_idle(source) ? cell_blank() : cell_time(source->usage->off_cpu_ns);
}

static struct cell runqueue(const struct cell_source *source)
{
	if (is_idle(source))
		return cell_blank();
	return source->tally->snapshot->has_runqueue ? cell_time(source->usage->runqueue_ns)
						     : cell_absent();
}

static struct cell switches(const struct cell_source *source)
{
	return cell_count(source->usage->switches);
}

static struct cell interrupts(const struct cell_source *source)
{
	return cell_interrupt_share(source->tally->interrupts, &source->row->owner,
				    source->column->event);
}

static struct cell interrupt_state(const struct cell_source *source)
{
	return cell_interrupt_state(source->tally->interrupts, &source->row->owner,
				    source->column->event);
}

static struct cell reload(const struct cell_source *source)
{
	return cell_figure(NULL, source->victim->reload);
}

static struct cell reload_share(const struct cell_source *source)
{
	return cell_in_state(cell_share((double)source->victim->reload.value,
					(double)source->victim->misses.value),
			     source->victim->reload.state);
}

static struct cell after_sleep(const struct cell_source *source)
{
	return cell_figure(NULL, source->victim->after[CAUSE_SLEPT]);
}

static struct cell after_preemption(const struct cell_source *source)
{
	return cell_figure(NULL, source->victim->after[CAUSE_PREEMPTED]);
}

static struct cell after_migration(const struct cell_source *source)
{
	return cell_figure(NULL, source->victim->after[CAUSE_MIGRATED]);
}

static struct cell reload_state(const struct cell_source *source)
{
	return cell_state_name(source->victim->reload.state);
}

static struct cell reload_samples(const struct cell_source *source)
{
	return cell_count(source->victim->samples);
}

static struct cell evictor(const struct cell_source *source)
{
	const struct owner *owner = &victim_main_evictor(source->victim)->owner;

	return owner->cgroup && !owner->comm ? cell_text(owner->cgroup) : cell_comm(owner);
}

static struct cell evictor_pid(const struct cell_source *source)
{
	return cell_id(victim_main_evictor(source->victim)->owner.pid);
}

static struct cell evictor_share(const struct cell_source *source)
{
	return cell_share(victim_main_evictor(source->victim)->share, 1);
}

/* clang-format off */
const struct column_spec column_specs[] = {
	[COLUMN_KIND] = { "kind", NULL, NULL,
		"a task, idle, or the overflow row", kind, IMPORTANCE_KEY, FIT_WHOLE },
	[COLUMN_HOST] = { "host", "HOST", NULL,
		"the machine", host, IMPORTANCE_KEY, FIT_CUT_END },
	[COLUMN_CPU] = { "cpu", "CPU", NULL,
		"the CPU", cpu, IMPORTANCE_KEY, FIT_WHOLE },
	[COLUMN_PID] = { "pid", "PID", NULL,
		"the process id", pid, IMPORTANCE_KEY, FIT_WHOLE },
	[COLUMN_START] = { "start_ns", NULL, "start",
		"when the process started, since boot", start, IMPORTANCE_KEY, FIT_WHOLE },
	[COLUMN_TID] = { "tid", "TID", NULL,
		"the thread id", tid, IMPORTANCE_KEY, FIT_WHOLE },
	[COLUMN_COMM] = { "comm", "COMM", "name",
		"the last name of the process or thread", comm, IMPORTANCE_KEY, FIT_CUT_END },
	[COLUMN_CGROUP] = { "cgroup", "CGROUP", NULL,
		"the cgroup", cgroup, IMPORTANCE_LOW, FIT_CUT_START },
	[COLUMN_CGROUP_TITLE] = { "name", "NAME", NULL,
		"its container, pod or unit", cgroup_name, IMPORTANCE_HIGH, FIT_CUT_END },
	[COLUMN_CGROUP_LABEL] = { "", NULL, NULL,
		"what the cgroup's path tells", cgroup_name, IMPORTANCE_EXTRA, FIT_WHOLE },
	[COLUMN_COUNT] = { "", "", NULL,
		"the count; ~ marks one that is scaled up", count, IMPORTANCE_ESSENTIAL, FIT_WHOLE },
	[COLUMN_COVERAGE] = { "coverage", NULL, NULL,
		"the share of the time that was counted", coverage, IMPORTANCE_EXTRA, FIT_WHOLE },
	[COLUMN_SHARE] = { "share", "SHARE", NULL,
		"the share of the event's total", share, IMPORTANCE_ESSENTIAL, FIT_WHOLE },
	[COLUMN_OWN] = { "own", "OWN", NULL,
		"the count without the cgroups below", count, IMPORTANCE_ESSENTIAL, FIT_WHOLE },
	[COLUMN_SUBTREE] = { "subtree", NULL, NULL,
		"the count with the cgroups below", count, IMPORTANCE_ESSENTIAL, FIT_WHOLE },
	[COLUMN_MISS_RATIO] = { "miss_ratio", "MISS%", "ratio",
		"misses as a share of accesses", ratio, IMPORTANCE_HIGH, FIT_WHOLE },
	[COLUMN_MPKI] = { "mpki", "MPKI", NULL,
		"misses per thousand instructions", ratio, IMPORTANCE_HIGH, FIT_WHOLE },
	[COLUMN_IPC] = { "ipc", "IPC", NULL,
		"instructions per cycle", ratio, IMPORTANCE_MEDIUM, FIT_WHOLE },
	[COLUMN_ON_CPU] = { "on_cpu_ns", "ON-CPU", NULL,
		"time spent running", on_cpu, IMPORTANCE_HIGH, FIT_WHOLE },
	[COLUMN_OFF_CPU] = { "off_cpu_ns", "OFF-CPU", NULL,
		"time spent waiting, summed over threads", off_cpu, IMPORTANCE_HIGH, FIT_WHOLE },
	[COLUMN_RUNQUEUE] = { "runqueue_ns", "RUNQUEUE", NULL,
		"the waiting that was for a free CPU", runqueue, IMPORTANCE_EXTRA, FIT_WHOLE },
	[COLUMN_SWITCHES] = { "switches", "SWITCHES", NULL,
		"times that it left a CPU", switches, IMPORTANCE_EXTRA, FIT_WHOLE },
	[COLUMN_INTERRUPTS] = { INTERRUPTS_KEY, INTERRUPTS_TITLE, "interrupts",
		"the share that interrupts and softirqs took", interrupts, IMPORTANCE_HIGH, FIT_WHOLE },
	[COLUMN_INTERRUPT_STATE] = { INTERRUPT_STATE_KEY, NULL, NULL,
		"estimate, lower-bound or unknown", interrupt_state, IMPORTANCE_EXTRA, FIT_WHOLE },
	[COLUMN_RELOAD] = { "reload", "RELOAD", NULL,
		"estimated misses to refill after waits", reload, IMPORTANCE_ESSENTIAL, FIT_WHOLE },
	[COLUMN_RELOAD_SHARE] = { "reload_share", "RELOAD%", NULL,
		"reload as a share of its misses", reload_share, IMPORTANCE_ESSENTIAL, FIT_WHOLE },
	[COLUMN_AFTER_SLEEP] = { "after_sleep", "SLEPT", NULL,
		"reload after sleeping", after_sleep, IMPORTANCE_MEDIUM, FIT_WHOLE },
	[COLUMN_AFTER_PREEMPTION] = { "after_preemption", "PREEMPTED", NULL,
		"reload after being preempted", after_preemption, IMPORTANCE_MEDIUM, FIT_WHOLE },
	[COLUMN_AFTER_MIGRATION] = { "after_migration", "MIGRATED", NULL,
		"reload after moving to another CPU", after_migration, IMPORTANCE_MEDIUM, FIT_WHOLE },
	[COLUMN_RELOAD_STATE] = { "reload_state", "STATE", NULL,
		"estimate, lower-bound or unknown", reload_state, IMPORTANCE_LOW, FIT_WHOLE },
	[COLUMN_RELOAD_SAMPLES] = { "samples", "SAMPLES", NULL,
		"the samples behind the estimate", reload_samples, IMPORTANCE_LOW, FIT_WHOLE },
	[COLUMN_EVICTOR] = { "evictor", "MAIN EVICTOR", NULL,
		"who is blamed for most of the reload", evictor, IMPORTANCE_HIGH, FIT_CUT_START },
	[COLUMN_EVICTOR_PID] = { "evictor_pid", "ITS PID", NULL,
		"the main evictor's process id", evictor_pid, IMPORTANCE_LOW, FIT_WHOLE },
	[COLUMN_EVICTOR_SHARE] = { "evictor_share", "BLAME", NULL,
		"the main evictor's share of the reload", evictor_share, IMPORTANCE_HIGH, FIT_WHOLE },
};
/* clang-format on */

struct cell column_cell(const struct column *column, const struct tally *tally,
			const struct tally_row *row)
{
	struct cell_source source = { column, tally, row, row->own, NULL };

	if (column->of_subtree)
		source.usage = row->subtree;
	if (!source.usage)
		return cell_blank();
	if (column_is_reload(column)) {
		source.victim = tally_victim(tally, row, column->event);
		if (column->id >= COLUMN_EVICTOR && !victim_main_evictor(source.victim))
			return cell_absent();
	}
	return column->spec->cell(&source);
}

const char *column_help(const struct column *column)
{
	return column->spec->help;
}
