// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/site_reload.h"

#include <math.h>

#include "analysis/split.h"

#define BISECTIONS 40

struct claim {
	uint64_t *site;
	double misses;
	double error; /* one standard deviation */
};

/* The sites that share one of a process's three figures. */
struct claims_key {
	struct owner owner;
	uint64_t wait_class; /* slept, preempted or migrated */
};

struct claims {
	ARRAY(struct claim) list;
};

static double sampling_error(const struct curve *curve, struct warm_rate warmth)
{
	double variance = 0;

	for (int age = 0; age < warmth.from_bucket && age < AGE_BUCKETS; age++) {
		double misses = (double)curve->misses[age];

		variance += misses * misses / (double)MAX(curve->samples[age], 1);
	}
	return MAX(sqrt(variance), 1.0);
}

static double claim_less(const struct claim *claim, double errors)
{
	return MAX(claim->misses - errors * claim->error, 0.0);
}

static double claims_less(const struct claims *claims, double errors)
{
	double sum = 0;

	array_for_each(claim, &claims->list)
		sum += claim_less(claim, errors);
	return sum;
}

static void settle(const struct claims *claims, uint64_t available)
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

static uint64_t available_to(const struct reload_report *report, const struct claims_key *key)
{
	const struct reload *reload = dict_find(&report->owners, &key->owner, sizeof(key->owner));

	if (!reload)
		return 0;
	if (key->wait_class == WAIT_MIGRATED)
		return reload->after_migration;
	return key->wait_class == WAIT_PREEMPTED ? reload->after_preemption : reload->after_sleep;
}

static int add_site(struct site_reloads *reloads, struct dict *groups, const struct dict *factors,
		    const struct wait_sum *wait, int curve)
{
	const struct wait_key *key = dict_key(wait);
	const struct claims_key group = { owner_reduce(&key->site.owner, CACHEBLAME_BY_PROCESS),
					  key->migrated ? WAIT_MIGRATED : key->preempted };
	struct warm_rate warmth = reload_warmth(&reloads->report, &group.owner);
	const double *factor = dict_find(factors, &group.owner, sizeof(group.owner));
	double scale = factor ? *factor : 1;
	uint64_t *site;
	struct claims *claims;
	struct claim *claim;

	if (warmth.state == RELOAD_UNKNOWN)
		return 0;
	site = dict_get(&reloads->sites, &wait, sizeof(void *), sizeof(*site));
	claims = dict_get(groups, &group, sizeof(group), sizeof(*claims));
	claim = claims ? array_push(&claims->list) : NULL;
	if (!site || !claim)
		return -ENOMEM;
	*site = whole_number(scale * (double)reload_above(&wait->curves[curve], warmth));
	*claim =
		(struct claim){ site, (double)*site, sampling_error(&wait->curves[curve], warmth) };
	return 0;
}

int site_reloads_estimate(struct site_reloads *reloads, const struct profile *profile, size_t event)
{
	CLEANUP(dict_free) struct dict groups = {};
	CLEANUP(dict_free) struct dict factors = {};
	int curve = profile_curve_of(profile, event);
	int ret;

	*reloads = (struct site_reloads){};
	if (curve < 0)
		return 0;
	ret = reload_estimate(&reloads->report, profile->snapshot, event, CACHEBLAME_BY_PROCESS)
		      ?: split_rescale(&reloads->report, profile->snapshot, event,
				       CACHEBLAME_BY_PROCESS, &factors);
	dict_for_each(struct wait_sum, wait, &profile->waits)
		ret = ret ?: add_site(reloads, &groups, &factors, wait, curve);
	dict_for_each(struct claims, claims, &groups) {
		if (!ret)
			settle(claims, available_to(&reloads->report, dict_key(claims)));
		array_free(&claims->list);
	}
	return ret;
}

void site_reloads_free(struct site_reloads *reloads)
{
	reload_report_free(&reloads->report);
	dict_free(&reloads->sites);
}

uint64_t site_reload_of(const struct site_reloads *reloads, const struct wait_sum *wait)
{
	const uint64_t *site = dict_find(&reloads->sites, &wait, sizeof(void *));

	return site ? *site : 0;
}

enum reload_state site_reload_state(const struct site_reloads *reloads, const struct owner *owner)
{
	struct owner process = owner_reduce(owner, CACHEBLAME_BY_PROCESS);

	return reload_warmth(&reloads->report, &process).state;
}
