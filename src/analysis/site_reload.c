// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/site_reload.h"

#include <math.h>

#define BISECTIONS 40

struct claim {
	uint64_t *site;
	double misses;
	double error; /* one standard deviation */
};

/* The sites that share one of a process's three figures. */
struct claims_key {
	const struct victim *victim;
	uint64_t cause;
};

struct site_claims {
	ARRAY(struct claim) list;
};

DEFINE_DICT(claims_dict, struct claims_key, struct site_claims);

static double sampling_error(const struct curve *curve, struct warm_rate warm_rate)
{
	double variance = 0;

	for (int age = 0; age < warm_rate.from_bucket && age < AGE_BUCKETS; age++) {
		double misses = (double)curve->misses[age];

		variance += misses * misses / (double)MAX(curve->samples[age], 1);
	}
	return MAX(sqrt(variance), 1.0);
}

static double claim_less(const struct claim *claim, double errors)
{
	return MAX(claim->misses - errors * claim->error, 0.0);
}

static double claims_less(const struct site_claims *claims, double errors)
{
	double sum = 0;

	array_for_each(claim, &claims->list)
		sum += claim_less(claim, errors);
	return sum;
}

static void settle(const struct site_claims *claims, uint64_t available)
{
	double low = 0, high = 0, sum = 0;
	uint64_t given = 0;

	if (claims_less(claims, 0) <= (double)available)
		return;
	array_for_each(claim, &claims->list)
		high = MAX(high, claim->misses / claim->error);
	for (int step = 0; step < BISECTIONS; step++) {
		double middle = (low + high) / 2;

		if (claims_less(claims, middle) > (double)available)
			low = middle;
		else
			high = middle;
	}
	/* Rounding the running sum keeps the total, however small each part is. */
	array_for_each(claim, &claims->list) {
		sum += claim_less(claim, high);
		*claim->site = MIN(whole_number(sum), available) - given;
		given += *claim->site;
	}
}

static const struct victim *victim_of(const struct site_reloads *reloads, const struct owner *owner)
{
	struct owner process = owner_reduce(owner, CACHEBLAME_BY_PROCESS);

	return victims_find(&reloads->victims, &process);
}

static int add_site(struct site_reloads *reloads, struct claims_dict *groups,
		    const struct sample_key *key, const struct wait_sum *wait, int curve)
{
	const struct victim *victim = victim_of(reloads, &key->owner);
	const struct claims_key group = { victim, key->migrated ? CAUSE_MIGRATED
								: wait_cause_of(key->preempted) };
	uint64_t *site;
	struct site_claims *claims;
	struct claim *claim;

	if (!figure_known(victim->reload))
		return 0;
	site = dict_get(&reloads->sites, &wait);
	claims = dict_get(groups, &group);
	claim = claims ? array_push(&claims->list) : NULL;
	if (!site || !claim)
		return -ENOMEM;
	*site = whole_number(victim->scale *
			     (double)reload_above(&wait->curves[curve], victim->warm_rate));
	*claim = (struct claim){ site, (double)*site,
				 sampling_error(&wait->curves[curve], victim->warm_rate) };
	return 0;
}

int site_reloads_estimate(struct site_reloads *reloads, const struct profile *profile, size_t event)
{
	CLEANUP(dict_free) struct claims_dict groups = {};
	int curve = profile_curve_of(profile, event);
	int ret;

	*reloads = (struct site_reloads){};
	if (curve < 0)
		return 0;
	ret = victims_estimate(&reloads->victims, profile->snapshot, event, CACHEBLAME_BY_PROCESS,
			       RELOAD_OF_COUNTS);
	dict_for_each_entry(key, wait, &profile->waits)
		ret = ret ?: add_site(reloads, &groups, key->sample, wait, curve);
	dict_for_each_entry(key, claims, &groups) {
		if (!ret)
			settle(claims, key->victim->after[key->cause].value);
		array_free(&claims->list);
	}
	return ret;
}

void site_reloads_free(struct site_reloads *reloads)
{
	victims_free(&reloads->victims);
	dict_free(&reloads->sites);
}

struct figure site_reload_of(const struct site_reloads *reloads, const struct owner *owner,
			     const struct wait_sum *wait)
{
	const uint64_t *site = dict_find(&reloads->sites, &wait);

	return figure_make(site_reload_state(reloads, owner), site ? *site : 0);
}

enum figure_state site_reload_state(const struct site_reloads *reloads, const struct owner *owner)
{
	return victim_of(reloads, owner)->reload.state;
}
