// SPDX-License-Identifier: BSD-2-Clause
/* Sharing each process's reload out among those whom its samples drew as evictors. */
#include "analysis/reload.h"

/* Tasks that have less than this share of the votes do not answer for the rest. */
#define CREDIBLE_SHARE 0.025

struct blame_key {
	struct owner victim;
	struct owner evictor;
};

struct share {
	double reload;
	double after_preemption;
};

DEFINE_DICT(share_dict, struct blame_key, struct share);

/* NULL unless these votes are about the event, and about reload that is known. */
static struct reload_process *victim_of(const struct reload_report *report,
					const struct votes_key *key, size_t event)
{
	struct reload_process *process;

	if (key->victim.event != event || key->victim.wait_class >= WAIT_UNSEEN)
		return NULL;
	process = dict_find(&report->processes, &key->victim.owner);
	return process && process->classes[key->victim.wait_class] ? process : NULL;
}

/* A miss is a vote as far as misses of its age are reload rather than steady running. */
static double weigh(const struct votes *votes, const struct reload_process *victim,
		    uint32_t wait_class)
{
	const struct curve *curve = victim->classes[wait_class];
	double weight = 0;

	for (int age = 0; age < victim->warm_rate.from_bucket; age++) {
		double steady = victim->warm_rate.misses_per_ns * (double)curve->time_ns[age];

		if ((double)curve->misses[age] > steady)
			weight += (double)votes->misses[age] *
				  (1 - steady / (double)curve->misses[age]);
	}
	return weight;
}

static void count_votes(const struct reload_report *report, const struct snapshot *snapshot,
			size_t event)
{
	dict_for_each_entry(key, votes, &snapshot->votes) {
		struct reload_process *victim = victim_of(report, key, event);
		uint32_t wait_class = key->victim.wait_class;
		double weight;

		if (!victim)
			continue;
		weight = weigh(votes, victim, wait_class);
		victim->votes[wait_class] += weight;
		if (key->evictor.kind == CACHEBLAME_KIND_TASK)
			victim->votes_for_tasks[wait_class] += weight;
		if (key->evictor.kind == CACHEBLAME_KIND_OVERFLOW)
			victim->votes_for_unsampled[wait_class] += weight;
	}
}

/*
 * A wait can be too short to hold a sample of whoever ran in it. A task is sampled in proportion
 * to its misses, so those that were sampled in the other waits answer for these too. If hardly
 * any were, nobody who ran missed much, and it is as if the CPU had been idle.
 */
static double reload_for(const struct votes *votes, const struct reload_process *victim,
			 uint32_t wait_class, struct owner *evictor)
{
	double sampled = victim->votes_for_tasks[wait_class];
	double unsampled = victim->votes_for_unsampled[wait_class];
	bool credible = sampled > CREDIBLE_SHARE * (sampled + unsampled);
	double weight = weigh(votes, victim, wait_class);

	if (evictor->kind == CACHEBLAME_KIND_OVERFLOW) {
		*evictor = owner_of_kind(CACHEBLAME_KIND_IDLE);
		weight = credible ? 0 : weight;
	} else if (evictor->kind == CACHEBLAME_KIND_TASK && credible) {
		weight *= (sampled + unsampled) / sampled;
	}
	if (weight <= 0)
		return 0;
	return (double)reload_above(victim->classes[wait_class], victim->warm_rate) * weight /
	       victim->votes[wait_class];
}

static int share_out(struct share_dict *shares, const struct reload_report *report,
		     const struct snapshot *snapshot, size_t event)
{
	dict_for_each_entry(key, votes, &snapshot->votes) {
		const struct reload_process *victim = victim_of(report, key, event);
		struct owner evictor = key->evictor;
		double reload =
			victim ? reload_for(votes, victim, key->victim.wait_class, &evictor) : 0;
		struct blame_key pair;
		struct share *share;

		if (reload <= 0)
			continue;
		pair.victim = key->victim.owner;
		pair.evictor = evictor.kind == CACHEBLAME_KIND_TASK ? evictor
								    : owner_of_kind(evictor.kind);
		share = dict_get(shares, &pair);
		if (!share)
			return -ENOMEM;
		share->reload += reload;
		if (key->victim.wait_class == WAIT_PREEMPTED)
			share->after_preemption += reload;
	}
	return 0;
}

int blame_estimate(struct reload_report *report, const struct snapshot *snapshot, size_t event)
{
	CLEANUP(dict_free) struct share_dict shares = {};

	count_votes(report, snapshot, event);
	if (share_out(&shares, report, snapshot, event))
		return -ENOMEM;

	dict_for_each_entry(pair, share, &shares) {

		if (share->reload < 0.5)
			continue;
		if (array_append(&report->blame,
				 { pair->victim, pair->evictor, whole_number(share->reload),
				   whole_number(share->after_preemption) }))
			return -ENOMEM;
	}
	return 0;
}
