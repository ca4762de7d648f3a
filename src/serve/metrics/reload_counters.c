// SPDX-License-Identifier: BSD-2-Clause
#include "serve/metrics/reload_counters.h"

/* One event's part of a review. */
DEFINE_SET(owner_set, struct owner);

struct review {
	const struct snapshot *window;
	const struct owner_set *ran; /* the processes that did so since the last review */
	struct snapshot *carried;
	struct series_table *cgroups;
	const struct cgroup_pairs *pairs;
	size_t event;
	struct victims victims;
	DICT(struct owner, struct credited) credited;
};

/* What a process added to its cgroup's counters. */
struct credited {
	struct reload_counters counters;
	double votes;
};

void reload_counters_add(struct pending_reload *pending, const struct snapshot *snapshot)
{
	struct snapshot curves = *snapshot;

	curves.tasks = (struct usage_dict){};
	curves.pressure = (struct pressure_dict){};
	curves.contrasts = (struct contrasts){};
	memset(&curves.delays, 0, sizeof(curves.delays));
	curves.warnings = (struct warnings){};
	if (!pending->fresh)
		pending->fresh = must(snapshot_new(snapshot->events, snapshot->nr_events));
	must_succeed(snapshot_merge(pending->fresh, &curves, NULL, NULL));
}

static bool can_wait(const struct review *review, const struct owner *process)
{
	return victims_find(&review->victims, process)->warm_rate.state == FIGURE_UNKNOWN &&
	       dict_find(review->ran, process);
}

static double sum_below(const uint64_t by_age[AGE_BUCKETS], int end)
{
	double sum = 0;

	for (int age = 0; age < end; age++)
		sum += (double)by_age[age];
	return sum;
}

static void add_share(struct reload_counters *sum, struct reload_counters counters, double share)
{
	sum->misses += counters.misses * share;
	sum->baseline += counters.baseline * share;
}

static void credit_curve(struct review *review, const struct curve_key *key,
			 const struct curve *curve)
{
	struct warm_rate warm_rate = victims_find(&review->victims, &key->owner)->warm_rate;
	struct reload_counters counters = { sum_below(curve->misses, warm_rate.from_bucket),
					    sum_below(curve->time_ns, warm_rate.from_bucket) *
						    warm_rate.misses_per_ns };
	double sampled = sum_below(curve->misses, AGE_BUCKETS);
	struct series *series;
	struct credited *victim;

	if (sampled <= 0 && counters.baseline <= 0)
		return;
	series = series_get(review->cgroups, &key->owner);
	victim = must(dict_get(&review->credited, &key->owner));
	series->events[review->event].sampled[warm_rate.state] += whole_number(sampled);
	if (key->wait_class != WAIT_UNSEEN) {
		add_share(&series->events[review->event].suffered[wait_cause_of(key->wait_class)],
			  counters, 1);
		add_share(&victim->counters, counters, 1);
	}
}

static void credit_curves(struct review *review)
{
	dict_for_each_entry(key, curve, &review->window->curves) {
		if (key->event != review->event)
			continue;
		if (can_wait(review, &key->owner))
			*must(snapshot_curve(review->carried, *key)) = *curve;
		else
			credit_curve(review, key, curve);
	}
}

static struct credited *find_credited(const struct review *review, const struct owner *process)
{
	return dict_find(&review->credited, process);
}

static void charge(struct review *review, const struct owner *process, const struct owner *evictor,
		   double share)
{
	const struct owner nobody = owner_of_kind(CACHEBLAME_KIND_IDLE);
	bool not_seen = cgroup_pairs_not_seen(review->pairs, review->event, process->cgroup,
					      evictor->cgroup);
	struct series *series = series_get(review->cgroups, not_seen ? &nobody : evictor);
	struct series *victims = series_get(review->cgroups, process);
	struct series_event *sums = &series->events[review->event];
	bool own = series->permanent ? evictor->cgroup == process->cgroup : series == victims;

	add_share(own ? &sums->caused_to_self : &sums->caused_to_others,
		  find_credited(review, process)->counters, share);
}

/* The evictors share all of a victim's counters, also any part for which there were no votes. */
static void credit_blame(struct review *review)
{
	dict_for_each_key(process, &review->credited) {
		const struct victim *victim = victims_find(&review->victims, process);
		double blamed = 0;

		array_for_each(evictor, &victim->evictors)
			blamed += evictor->share;
		array_for_each(evictor, &victim->evictors)
			charge(review, &victim->owner, &evictor->owner, evictor->share / blamed);
	}
}

/* The young votes of a victim that nobody was blamed for; otherwise 0. */
static double spare_votes(const struct review *review, const struct votes *votes)
{
	const struct votes_key *key = dict_key(&review->window->votes, votes);
	const struct victim *victim = victims_find(&review->victims, &key->victim.owner);

	if (key->victim.event != review->event || key->victim.wait_class == WAIT_UNSEEN ||
	    !find_credited(review, &key->victim.owner) || victim->evictors.len)
		return 0;
	return sum_below(votes->misses, victim->warm_rate.from_bucket);
}

/*
 * By chance, a process with no reload is above its baseline in some reviews and below it in others.
 * Its neighbours are blamed for the first, so they are credited with the second.
 */
static void credit_shortfalls(struct review *review)
{
	dict_for_each_entry(key, votes, &review->window->votes) {
		double weight = spare_votes(review, votes);

		if (weight > 0)
			find_credited(review, &key->victim.owner)->votes += weight;
	}
	dict_for_each_entry(key, votes, &review->window->votes) {
		double weight = spare_votes(review, votes);
		struct owner evictor = key->evictor.kind == CACHEBLAME_KIND_OVERFLOW
					       ? owner_of_kind(CACHEBLAME_KIND_IDLE)
					       : key->evictor;

		if (weight > 0)
			charge(review, &key->victim.owner, &evictor,
			       weight / find_credited(review, &key->victim.owner)->votes);
	}
}

static void carry_votes(const struct review *review)
{
	dict_for_each_entry(key, votes, &review->window->votes) {
		if (key->victim.event == review->event && can_wait(review, &key->victim.owner))
			*must(snapshot_votes(review->carried, *key)) = *votes;
	}
}

static void review_event(struct review review)
{
	must_succeed(victims_estimate(&review.victims, review.window, review.event,
				      CACHEBLAME_BY_PROCESS, RELOAD_OF_SAMPLES));
	credit_curves(&review);
	credit_blame(&review);
	credit_shortfalls(&review);
	carry_votes(&review);
	victims_free(&review.victims);
	dict_free(&review.credited);
}

void reload_counters_review(struct pending_reload *pending, struct series_table *cgroups,
			    const struct cgroup_pairs *pairs)
{
	CLEANUP(snapshot_freep) struct snapshot *window = take(pending->fresh);
	CLEANUP(dict_free) struct owner_set ran = {};

	if (!window)
		return;
	dict_for_each_key(key, &window->curves)
		must(dict_get(&ran, &key->owner));
	if (pending->carried)
		must_succeed(snapshot_merge(window, pending->carried, NULL, NULL));
	snapshot_free(pending->carried);
	pending->carried = must(snapshot_new(window->events, window->nr_events));

	for (size_t event = 0; event < window->nr_events; event++) {
		if (window->sampling[event].has_reload)
			review_event((struct review){ .window = window,
						      .ran = &ran,
						      .carried = pending->carried,
						      .cgroups = cgroups,
						      .pairs = pairs,
						      .event = event });
	}
}

void reload_counters_free(struct pending_reload *pending)
{
	snapshot_free(take(pending->fresh));
	snapshot_free(take(pending->carried));
}
