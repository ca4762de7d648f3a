// SPDX-License-Identifier: BSD-2-Clause
#include "collect/live/ledger.h"

#include "base/clock.h"

/* Totals are nothing but 64-bit sums, and are handled here as so many words. */
#define HEAD_WORDS (offsetof(struct totals, counters) / sizeof(uint64_t))
#define COUNTER_WORDS (sizeof(struct counter_total) / sizeof(uint64_t))

union words {
	struct totals totals;
	uint64_t at[sizeof(struct totals) / sizeof(uint64_t)];
};

struct account_key {
	uint64_t address;
	uint64_t opened_ns;
};

struct account {
	uint64_t pass;	     /* in which it was last found, */
	uint64_t lost_tasks; /* and how many had been lost before that */
	uint64_t seen[];
};

struct posting {
	struct ledger *ledger;
	struct snapshot *into;
	uint64_t lost_tasks;
};

static size_t nr_words(const struct ledger *ledger)
{
	return HEAD_WORDS + ledger->bank->nr_counters * COUNTER_WORDS;
}

static struct account *get_account(const struct ledger *ledger, struct dict *accounts,
				   const void *key, size_t key_size)
{
	return dict_get(accounts, key, key_size,
			sizeof(struct account) + nr_words(ledger) * sizeof(uint64_t));
}

static void copy_totals(const struct ledger *ledger, union words *to,
			const volatile struct totals *from)
{
	const volatile uint64_t *words = (const volatile uint64_t *)from;

	for (size_t i = 0; i < nr_words(ledger); i++)
		to->at[i] = words[i];
}

/* Leaves in `words` what is beyond `seen`, which catches up. Returns whether there is any. */
static bool take_news(const struct ledger *ledger, union words *words, uint64_t *seen)
{
	bool any = false;

	for (size_t i = 0; i < nr_words(ledger); i++) {
		words->at[i] = sub_or_zero(words->at[i], seen[i]);
		seen[i] += words->at[i];
		any |= words->at[i];
	}
	return any;
}

static int post(const struct ledger *ledger, const struct totals *news, struct usage *usage)
{
	if (!usage)
		return -ENOMEM;
	usage->on_cpu_ns += news->on_cpu_ns;
	usage->off_cpu_ns += news->off_cpu_ns;
	usage->runqueue_ns += MIN(news->runqueue_ns, news->off_cpu_ns);
	usage->switches += news->switches;
	for (size_t i = 0; i < ledger->bank->nr_counters; i++) {
		struct count *count = &usage->counts[ledger->bank->event_of[i]];

		count->raw += news->counters[i].count;
		count->covered_ns += news->counters[i].covered_ns;
		count->uncovered_ns += news->counters[i].uncovered_ns;
	}
	return 0;
}

static struct usage *cpu_usage(struct snapshot *snapshot, enum cacheblame_kind kind, int cpu)
{
	struct owner owner = owner_of_kind(kind);

	owner.cpu = cpu;
	return snapshot_cpu(snapshot, owner);
}

static void add_uncharged(const struct ledger *ledger, const struct task_entry *entry,
			  struct totals *totals)
{
	uint64_t start_ns = ledger->programs->control->start_ns;
	bool shared = ledger->programs->control->shares_slices;
	uint64_t open_ns = sub_or_zero(ledger->closed_ns, MAX(entry->left_ns, start_ns));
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
		totals->runqueue_ns +=
			entry->left_how & AFTER_PREEMPTION ? open_ns : MIN(queued_ns, open_ns);
}

static int identify(const struct ledger *ledger, const struct task_entry *entry,
		    struct owner *owner)
{
	int ret = names_owner(ledger->names, &entry->party, owner);

	/* Reload names its victims even when the rows do not. */
	if (!ret &&
	    (ledger->grain != CACHEBLAME_BY_CGROUP || ledger->programs->config.follow_waits))
		ret = names_learn(ledger->names, owner, entry->comm, entry->named_ns);
	if (ret || ledger->grain != CACHEBLAME_BY_THREAD) {
		*owner = owner_reduce(owner, ledger->grain);
		return ret;
	}
	owner->tid = entry->tid;
	owner->thread_start_ns = entry->thread_start_ns;
	return names_learn(ledger->names, owner, entry->thread_comm, entry->opened_ns);
}

static int post_entry(const struct ledger *ledger, const struct task_entry *entry, uint64_t *seen,
		      struct snapshot *into)
{
	struct totals waits;
	struct owner owner;
	union words news;
	int ret = identify(ledger, entry, &owner);

	if (ret)
		return ret;
	copy_totals(ledger, &news, &entry->totals);
	add_uncharged(ledger, entry, &news.totals);
	if (!take_news(ledger, &news, seen))
		return 0;
	ret = post(ledger, &news.totals, snapshot_task(into, owner));
	if (ret || !ledger->programs->config.per_cpu)
		return ret;

	/* A wait happens on no CPU. It is shown under the one that the task last ran on. */
	waits = (struct totals){ .off_cpu_ns = news.totals.off_cpu_ns,
				 .runqueue_ns = news.totals.runqueue_ns };
	return post(ledger, &waits, cpu_usage(into, CACHEBLAME_KIND_TASK, (int)entry->left_cpu));
}

int ledger_post_retired(struct ledger *ledger, const struct task_entry *entry,
			struct snapshot *into)
{
	struct account_key key = { entry->address, entry->opened_ns };
	struct account *account = dict_find(&ledger->accounts, &key, sizeof(key));
	union words nothing = {};
	int ret = post_entry(ledger, entry, account ? account->seen : nothing.at, into);

	if (account)
		dict_remove(&ledger->accounts, account);
	return ret;
}

static int post_live_entry(const void *address UNUSED, const void *value, void *context)
{
	const struct posting *posting = context;
	const struct task_entry *entry = value;
	struct account_key key = { entry->address, entry->opened_ns };
	struct ledger *ledger = posting->ledger;
	struct account *account;

	/* One that is being retired may have come through the ring already. */
	if (!entry->opened_ns || entry->notice_kind == NOTICE_RETIRED)
		return 0;
	account = get_account(ledger, &ledger->accounts, &key, sizeof(key));
	if (!account)
		return -ENOMEM;
	account->pass = ledger->pass;
	account->lost_tasks = posting->lost_tasks;
	return post_entry(ledger, entry, account->seen, posting->into);
}

static int post_cpu(struct ledger *ledger, int cpu, enum cacheblame_kind kind,
		    const volatile struct totals *totals, struct snapshot *into)
{
	const int key[] = { cpu, (int)kind };
	struct account *account = get_account(ledger, &ledger->cpu_accounts, key, sizeof(key));
	union words news;
	int ret = 0;

	if (!account)
		return -ENOMEM;
	copy_totals(ledger, &news, totals);
	if (!take_news(ledger, &news, account->seen))
		return 0;
	if (kind == CACHEBLAME_KIND_IDLE)
		ret = post(ledger, &news.totals, snapshot_task(into, owner_of_kind(kind)));
	if (!ret && ledger->programs->config.per_cpu)
		ret = post(ledger, &news.totals, cpu_usage(into, kind, cpu));
	return ret;
}

static int post_overflow(struct ledger *ledger, struct snapshot *into)
{
	union words news = {}, of_cpu;

	for (int cpu = 0; cpu < ledger->bank->nr_cpus; cpu++) {
		copy_totals(ledger, &of_cpu, &ledger->programs->cpus[cpu].overflow);
		for (size_t i = 0; i < nr_words(ledger); i++)
			news.at[i] += of_cpu.at[i];
	}
	if (!take_news(ledger, &news, (uint64_t *)&ledger->overflow_seen))
		return 0;
	return post(ledger, &news.totals,
		    snapshot_task(into, owner_of_kind(CACHEBLAME_KIND_OVERFLOW)));
}

static uint64_t count_lost_tasks(const struct ledger *ledger)
{
	uint64_t lost = 0;

	for (int cpu = 0; cpu < ledger->bank->nr_cpus; cpu++)
		lost += ledger->programs->cpus[cpu].lost_tasks;
	return lost;
}

/* The CPUs' own totals go first, as they are read closest to the flush that way. */
int ledger_post_live(struct ledger *ledger, struct snapshot *into)
{
	const struct programs *programs = ledger->programs;
	struct posting posting = { ledger, into, count_lost_tasks(ledger) };

	cpu_list_for_each(cpu, &ledger->bank->cpus) {
		const volatile struct cpu_state *state = &programs->cpus[cpu];

		if (post_cpu(ledger, cpu, CACHEBLAME_KIND_IDLE, &state->idle, into) ||
		    post_cpu(ledger, cpu, CACHEBLAME_KIND_TASK, &state->busy, into))
			return -ENOMEM;
	}
	ledger->pass++;
	return map_for_each(programs->maps.tasks, sizeof(uint64_t), programs->entry_size,
			    post_live_entry, &posting);
}

int ledger_post_rest(struct ledger *ledger, struct snapshot *into)
{
	uint64_t *overflow_seen = (uint64_t *)&ledger->overflow_seen;
	uint64_t lost_tasks = count_lost_tasks(ledger);

	/*
	 * An entry that is neither live nor retired found the ring full, and went to the overflow
	 * totals whole, with the part that earlier snapshots already hold. If nothing was lost, it
	 * is only held up in the ring, behind a notice that another CPU is still writing.
	 */
	dict_for_each(struct account, account, &ledger->accounts) {
		if (account->pass == ledger->pass || account->lost_tasks == lost_tasks)
			continue;
		for (size_t i = 0; i < nr_words(ledger); i++)
			overflow_seen[i] += account->seen[i];
		dict_remove(&ledger->accounts, account);
	}
	return post_overflow(ledger, into);
}

void ledger_close(const struct ledger *ledger, struct snapshot *snapshot)
{
	if (!ledger->programs->control->shares_slices)
		return;
	dict_for_each(struct usage, usage, &snapshot->tasks) {
		usage->off_cpu_ns = sub_or_zero(usage->off_cpu_ns, usage->on_cpu_ns);
		usage->runqueue_ns = MIN(usage->runqueue_ns, usage->off_cpu_ns);
	}
}

void ledger_free(struct ledger *ledger)
{
	dict_free(&ledger->accounts);
	dict_free(&ledger->cpu_accounts);
}
