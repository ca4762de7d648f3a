// SPDX-License-Identifier: BSD-2-Clause
#include "collect/live/delta_reader.h"

#include "base/clock.h"

/* Totals are nothing but 64-bit sums, and are handled here as so many words. */
#define HEAD_WORDS (offsetof(struct totals, counters) / sizeof(uint64_t))
#define COUNTER_WORDS (sizeof(struct counter_total) / sizeof(uint64_t))

union words {
	struct totals totals;
	uint64_t at[sizeof(struct totals) / sizeof(uint64_t)];
};

struct entry_id {
	uint64_t address;
	uint64_t opened_ns;
};

struct last_seen {
	uint64_t pass;	     /* in which it was last found, */
	uint64_t lost_tasks; /* and how many had been lost before that */
	struct sched_sums sched;
	uint64_t words[];
};

struct live_read {
	struct delta_reader *reader;
	struct snapshot *into;
	uint64_t lost_tasks;
};

static size_t nr_words(const struct delta_reader *reader)
{
	return HEAD_WORDS + reader->counters->nr_counters * COUNTER_WORDS;
}

static size_t last_seen_size(const struct delta_reader *reader)
{
	return sizeof(struct last_seen) + nr_words(reader) * sizeof(uint64_t);
}

static void copy_totals(const struct delta_reader *reader, union words *to,
			const volatile struct totals *from)
{
	const volatile uint64_t *words = (const volatile uint64_t *)from;

	for (size_t i = 0; i < nr_words(reader); i++)
		to->at[i] = words[i];
}

/* Leaves in `words` what is beyond `seen`, which catches up. Returns whether there is any. */
static bool take_delta(const struct delta_reader *reader, union words *words, uint64_t *seen)
{
	bool any = false;

	for (size_t i = 0; i < nr_words(reader); i++) {
		words->at[i] = sub_or_zero(words->at[i], seen[i]);
		seen[i] += words->at[i];
		any |= words->at[i];
	}
	return any;
}

static int add_delta(const struct delta_reader *reader, const struct totals *delta,
		     struct usage *usage)
{
	if (!usage)
		return -ENOMEM;
	for (int i = 0; i < NR_QUANTITIES; i++)
		usage->quantities[i] += delta->quantities[i];
	usage->runqueue_ns -= sub_or_zero(delta->runqueue_ns, delta->off_cpu_ns);
	for (size_t i = 0; i < reader->counters->nr_counters; i++) {
		struct count *count = &usage->counts[reader->counters->event_of[i]];

		count->raw += delta->counters[i].count;
		count->covered_ns += delta->counters[i].covered_ns;
		count->uncovered_ns += delta->counters[i].uncovered_ns;
	}
	return 0;
}

/* Adds to the owner's row, which is that of a CPU if it has one. */
static int add_to_row(const struct delta_reader *reader, const struct totals *delta,
		      struct sched_sums kernel, struct owner owner, struct snapshot *into)
{
	struct stratum_part part = { .kind = owner.kind,
				     .of_cpu = owner.cpu != NO_ID,
				     .kernel = kernel };

	part.row = (part.of_cpu ? snapshot_cpu : snapshot_task)(into, owner);
	if (add_delta(reader, delta, part.row))
		return -ENOMEM;
	if (!reader->stratum)
		return 0;
	part.seen = calloc(1, usage_size(into->nr_events));
	return add_delta(reader, delta, part.seen) ?: stratum_add(reader->stratum, part);
}

/* `cpu` may be NO_ID. */
static int add_to_kind(const struct delta_reader *reader, const struct totals *delta,
		       enum cacheblame_kind kind, int cpu, struct snapshot *into)
{
	struct owner owner = owner_of_kind(kind);

	owner.cpu = cpu;
	return add_to_row(reader, delta, (struct sched_sums){}, owner, into);
}

static uint64_t take_rise(uint64_t now, uint64_t at_open, __u64 *seen)
{
	uint64_t rise = sub_or_zero(now, at_open + *seen);

	*seen += rise;
	return rise;
}

static const struct entry_tail *tail_of(const struct delta_reader *reader,
					const struct task_entry *entry)
{
	static const struct entry_tail none;
	const struct config *config = &reader->programs->config;

	return config->windows ? ENTRY_TAIL(entry, *config) : &none;
}

static struct sched_sums take_sched_delta(const struct entry_tail *tail, struct sched_sums *seen)
{
	const struct sched_sums *now = &tail->fetched, *at_open = &tail->at_open;

	return (struct sched_sums){
		take_rise(now->runtime_ns, at_open->runtime_ns, &seen->runtime_ns),
		take_rise(now->queued_ns, at_open->queued_ns, &seen->queued_ns),
		take_rise(now->switches, at_open->switches, &seen->switches),
	};
}

static void add_uncharged(const struct delta_reader *reader, const struct task_entry *entry,
			  struct totals *totals)
{
	uint64_t start_ns = reader->programs->control->start_ns;
	bool shared = reader->programs->control->shares_slices;
	uint64_t end_ns = MIN(reader->closed_ns, tail_of(reader, entry)->exited_ns ?: UINT64_MAX);
	uint64_t open_ns = sub_or_zero(end_ns, MAX(entry->left_ns, start_ns));
	bool is_queued = entry->left_how & AFTER_PREEMPTION &&
			 entry->left_ns >= reader->programs->control->unseen_until_ns;
	uint64_t age_ns = sub_or_zero(now_ns(), MAX(entry->opened_ns, start_ns));
	uint64_t queued_ns = sub_or_zero(entry->queued_ns, entry->run_delay_ns);
	uint64_t charged_ns = totals->off_cpu_ns + (shared ? 0 : totals->on_cpu_ns);

	if (shared)
		totals->runqueue_ns = queued_ns;
	if (!entry->left_ns)
		return;
	/* An entry that was read while its wait was being charged shows that wait twice. */
	open_ns = MIN(open_ns, sub_or_zero(age_ns, charged_ns));
	totals->off_cpu_ns += open_ns;
	if (!shared)
		totals->runqueue_ns += is_queued ? open_ns : MIN(queued_ns, open_ns);
}

static int identify(const struct delta_reader *reader, const struct task_entry *entry,
		    struct owner *owner)
{
	int ret = names_owner(reader->names, &entry->process, owner);

	/* Reload names its victims even when the rows do not. */
	if (!ret &&
	    (reader->grain != CACHEBLAME_BY_CGROUP || reader->programs->config.follow_waits))
		ret = names_learn(reader->names, owner, entry->comm, entry->named_ns);
	if (!ret &&
	    (reader->grain == CACHEBLAME_BY_THREAD || reader->programs->config.stack_samplers)) {
		owner->tid = entry->tid;
		owner->thread_start_ns = entry->thread_start_ns;
		ret = names_learn(reader->names, owner, entry->thread_comm, entry->opened_ns);
	}
	if (reader->grain != CACHEBLAME_BY_THREAD)
		*owner = owner_reduce(owner, reader->grain);
	return ret;
}

static int read_entry(const struct delta_reader *reader, const struct task_entry *entry,
		      uint64_t *seen, struct sched_sums *sched_seen, struct snapshot *into)
{
	struct sched_sums kernel = take_sched_delta(tail_of(reader, entry), sched_seen);
	struct totals waits = {};
	struct owner owner;
	union words delta;
	int ret = identify(reader, entry, &owner);

	if (ret)
		return ret;
	copy_totals(reader, &delta, &entry->totals);
	add_uncharged(reader, entry, &delta.totals);
	if (!take_delta(reader, &delta, seen) && !(reader->stratum && kernel.runtime_ns))
		return 0;
	ret = add_to_row(reader, &delta.totals, kernel, owner, into);
	if (ret || !reader->programs->config.per_cpu)
		return ret;

	/* A wait happens on no CPU. It is shown under the one that the task last ran on. */
	for (int i = 0; i < NR_QUANTITIES; i++) {
		if (quantity_specs[i].source == QUANTITY_OF_WAITS)
			waits.quantities[i] = delta.totals.quantities[i];
	}
	return add_to_kind(reader, &waits, CACHEBLAME_KIND_TASK, (int)entry->left_cpu, into);
}

int delta_reader_add_retired(struct delta_reader *reader, const struct task_entry *entry,
			     struct snapshot *into)
{
	struct entry_id key = { entry->address, entry->opened_ns };
	struct last_seen *last = dict_find(&reader->seen_entries, &key);
	union words nothing = {};
	int ret = read_entry(reader, entry, last ? last->words : nothing.at,
			     last ? &last->sched : &(struct sched_sums){}, into);

	if (last)
		dict_remove(&reader->seen_entries, last);
	return ret;
}

static int read_live_entry(const void *address UNUSED, const void *value, void *context)
{
	const struct live_read *live = context;
	const struct task_entry *entry = value;
	struct entry_id key = { entry->address, entry->opened_ns };
	struct delta_reader *reader = live->reader;
	struct last_seen *last;

	/* One that is being retired may have come through the ring already. */
	if (!entry->opened_ns || entry->notice_kind == NOTICE_RETIRED)
		return 0;
	last = dict_get_sized(&reader->seen_entries, &key, last_seen_size(reader));
	if (!last)
		return -ENOMEM;
	last->pass = reader->pass;
	last->lost_tasks = live->lost_tasks;
	return read_entry(reader, entry, last->words, &last->sched, live->into);
}

static int read_cpu(struct delta_reader *reader, int cpu, enum cacheblame_kind kind,
		    const volatile struct totals *totals, struct snapshot *into)
{
	const int key[] = { cpu, (int)kind };
	struct last_seen *last = dict_get_sized(&reader->seen_cpus, &key, last_seen_size(reader));
	union words delta;
	int ret = 0;

	if (!last)
		return -ENOMEM;
	copy_totals(reader, &delta, totals);
	if (!take_delta(reader, &delta, last->words))
		return 0;
	if (kind == CACHEBLAME_KIND_IDLE)
		ret = add_to_kind(reader, &delta.totals, kind, NO_ID, into);
	if (!ret && reader->programs->config.per_cpu)
		ret = add_to_kind(reader, &delta.totals, kind, cpu, into);
	return ret;
}

static int read_overflow(struct delta_reader *reader, struct snapshot *into)
{
	union words delta = {}, of_cpu;

	for (int cpu = 0; cpu < reader->counters->nr_cpus; cpu++) {
		copy_totals(reader, &of_cpu, &reader->programs->cpus[cpu].overflow);
		for (size_t i = 0; i < nr_words(reader); i++)
			delta.at[i] += of_cpu.at[i];
	}
	if (!take_delta(reader, &delta, (uint64_t *)&reader->overflow_seen))
		return 0;
	return add_to_kind(reader, &delta.totals, CACHEBLAME_KIND_OVERFLOW, NO_ID, into);
}

static uint64_t count_lost_tasks(const struct delta_reader *reader)
{
	uint64_t lost = 0;

	for (int cpu = 0; cpu < reader->counters->nr_cpus; cpu++)
		lost += reader->programs->cpus[cpu].lost_tasks;
	return lost;
}

/* The CPUs' own totals go first, as they are read closest to the flush that way. */
int delta_reader_add_live(struct delta_reader *reader, struct snapshot *into)
{
	const struct programs *programs = reader->programs;
	struct live_read live = { reader, into, count_lost_tasks(reader) };

	cpu_list_for_each(cpu, &reader->counters->cpus) {
		const volatile struct cpu_state *state = &programs->cpus[cpu];

		if (read_cpu(reader, cpu, CACHEBLAME_KIND_IDLE, &state->idle, into) ||
		    read_cpu(reader, cpu, CACHEBLAME_KIND_TASK, &state->busy, into))
			return -ENOMEM;
	}
	reader->pass++;
	return map_for_each(programs->maps.tasks, sizeof(uint64_t), programs->entry_size,
			    read_live_entry, &live);
}

int delta_reader_add_rest(struct delta_reader *reader, struct snapshot *into)
{
	uint64_t *overflow_seen = (uint64_t *)&reader->overflow_seen;
	uint64_t lost_tasks = count_lost_tasks(reader);

	/*
	 * An entry that is neither live nor retired found the ring full, and went to the overflow
	 * totals whole, with the part that earlier snapshots already hold. If nothing was lost, it
	 * is only held up in the ring, behind a notice that another CPU is still writing.
	 */
	dict_for_each(last, &reader->seen_entries) {
		if (last->pass == reader->pass || last->lost_tasks == lost_tasks)
			continue;
		for (size_t i = 0; i < nr_words(reader); i++)
			overflow_seen[i] += last->words[i];
		dict_remove(&reader->seen_entries, last);
	}
	return read_overflow(reader, into);
}

void delta_reader_close(const struct delta_reader *reader, struct snapshot *snapshot)
{
	if (!reader->programs->control->shares_slices)
		return;
	dict_for_each(usage, &snapshot->tasks) {
		usage->off_cpu_ns = sub_or_zero(usage->off_cpu_ns, usage->on_cpu_ns);
		usage->runqueue_ns = MIN(usage->runqueue_ns, usage->off_cpu_ns);
	}
}

void delta_reader_free(struct delta_reader *reader)
{
	dict_free(&reader->seen_entries);
	dict_free(&reader->seen_cpus);
}
