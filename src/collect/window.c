// SPDX-License-Identifier: BSD-2-Clause
#include "collect/window.h"

#include <math.h>

#include "base/array.h"

/* A neighbour is quiet at or below this share of its busiest slot. */
#define QUIET_SHARE (1.0 / 16)
/* Other users' misses may differ by this share between a slot and its control. */
#define MATCH_TOLERANCE 0.25
/* A control has at least this share of the work that it answers for. */
#define LEAST_CONTROL 0.25

/* What is worked out once for each user. */
struct user {
	const struct user_slots *slots;
	double misses;	      /* over the span */
	double target_misses; /* in the window */
	struct activity peak;
	bool pauses; /* it leaves the CPU for whole slots */
	/* Its misses as its CPU time predicts them. These do not rise when it is a victim itself.
	 */
	double usual[SPAN_SLOTS];
};

struct exposures {
	const struct window *window;
	ARRAY(struct user) users;
	double misses[SPAN_SLOTS];
	double usual[SPAN_SLOTS];
	double omitted; /* the misses of the busiest user that is not compared as a neighbour */
	double unowned[SPAN_SLOTS]; /* the misses of outsiders whose switches went unread */
};

/* One slot of a victim, with what one neighbour and the others did since it last ran. */
struct exposure {
	const struct activity *victim;
	int slot;
	bool active;
	bool comparable;
	double dose;
	double others_now;
	double others_before;
};

static void study_user(struct user *user, const bool spoilt[SPAN_SLOTS])
{
	const struct activity *all = user->slots->all;
	double presence = 0, misses = 0;

	for (int slot = 0; slot < SPAN_SLOTS; slot++) {
		user->misses += all[slot].misses;
		if (slot >= WINDOW_SLOTS)
			user->target_misses += user->slots->in_target[slot].misses;
		if (spoilt[slot])
			continue;
		user->peak.misses = fmax(user->peak.misses, all[slot].misses);
		user->peak.on_cpu_ns = fmax(user->peak.on_cpu_ns, all[slot].on_cpu_ns);
	}
	for (int slot = 0; slot < SPAN_SLOTS; slot++) {
		if (spoilt[slot] || !(user->peak.on_cpu_ns > 0))
			continue;
		user->pauses |= slot >= WINDOW_SLOTS &&
				all[slot].on_cpu_ns <= QUIET_SHARE * user->peak.on_cpu_ns;
		/* One that has to share its CPU for a while is still fully present. */
		user->usual[slot] = fmin(1, 2 * all[slot].on_cpu_ns / user->peak.on_cpu_ns);
		presence += user->usual[slot];
		misses += all[slot].misses;
	}
	for (int slot = 0; presence > 0 && slot < SPAN_SLOTS; slot++)
		user->usual[slot] *= misses / presence;
}

static int gather(struct exposures *crowd)
{
	dict_for_each(slots, &crowd->window->users) {
		struct user user = { .slots = slots };
		bool is_task = slots->owner.kind == CACHEBLAME_KIND_TASK;

		study_user(&user, crowd->window->spoilt);
		for (int slot = 0; slot < SPAN_SLOTS; slot++) {
			crowd->misses[slot] += slots->all[slot].misses;
			crowd->usual[slot] += user.usual[slot];
			crowd->unowned[slot] += is_task ? 0 : slots->all[slot].misses;
		}
		if (!is_task || !(user.misses > 0))
			continue;
		if (array_append(&crowd->users, user))
			return -ENOMEM;
	}
	return 0;
}

/* One that runs without missing still holds lines, so a real pause is preferred as the control. */
static bool is_quiet(const struct exposures *crowd, const struct user *neighbour, int slot)
{
	const struct activity *its = &neighbour->slots->all[slot];
	double misses = its->misses + (neighbour->slots->is_outside ? crowd->unowned[slot] : 0);

	return !crowd->window->spoilt[slot] && misses <= QUIET_SHARE * neighbour->peak.misses &&
	       (!neighbour->pauses || its->on_cpu_ns <= QUIET_SHARE * neighbour->peak.on_cpu_ns);
}

/*
 * A neighbour that pauses does so of its own accord, and what it makes others miss is part of its
 * effect. One whose misses merely rise may be answering a third user, whose misses must then
 * match.
 */
static double others_at(const struct exposures *crowd, const struct user *victim,
			const struct user *neighbour, int slot)
{
	if (neighbour->pauses)
		return crowd->usual[slot] - victim->usual[slot] - neighbour->usual[slot];
	return crowd->misses[slot] - victim->slots->all[slot].misses -
	       neighbour->slots->all[slot].misses;
}

static struct exposure expose(const struct exposures *crowd, const struct user *victim,
			      const struct user *neighbour, int slot)
{
	struct exposure exposure = { .victim = &victim->slots->in_target[slot],
				     .slot = slot,
				     .others_now = others_at(crowd, victim, neighbour, slot) };
	int last = slot - 1;

	while (last >= 0 && !(victim->slots->all[last].on_cpu_ns > 0))
		last--;
	/* A first slot here is a cold start. */
	exposure.comparable = last >= 0;
	for (int since = MAX(last, 0); since <= slot; since++) {
		exposure.active |= !is_quiet(crowd, neighbour, since);
		exposure.comparable &= !crowd->window->spoilt[since];
		if (since > last)
			exposure.dose += neighbour->slots->all[since].misses;
		if (since < slot)
			exposure.others_before += others_at(crowd, victim, neighbour, since);
	}
	return exposure;
}

/* After 2 to 3, 4 to 7, 8 to 15, or more quiet slots in a row. -1 if it is not known how many. */
static int quiet_age(const struct exposures *crowd, const struct user *neighbour, int slot)
{
	int since = slot, age = 0;

	while (since >= 0 && is_quiet(crowd, neighbour, since))
		since--;
	if (slot - since < WINDOW_SLOTS && crowd->window->spoilt[since])
		return -1;
	while (age < QUIET_AGES - 1 && slot - since >= 4 << age)
		age++;
	return age;
}

static bool are_alike(double a, double b, double neighbour_peak)
{
	return fabs(a - b) <= MATCH_TOLERANCE * fmax(neighbour_peak, fmax(a, b));
}

static struct activity find_control(const struct exposure *exposures, int count,
				    const struct exposure *active, double neighbour_peak)
{
	struct activity control = {};

	for (const struct exposure *quiet = exposures; quiet < exposures + count; quiet++) {
		if (!quiet->active && quiet->comparable &&
		    are_alike(quiet->others_now, active->others_now, neighbour_peak) &&
		    are_alike(quiet->others_before, active->others_before, neighbour_peak))
			activity_add(&control, quiet->victim);
	}
	return control;
}

static struct contrast compare_pair(const struct exposures *crowd, const struct user *victim,
				    const struct user *neighbour)
{
	struct exposure exposures[WINDOW_SLOTS];
	struct contrast contrast = {};
	int count = 0;

	for (int slot = WINDOW_SLOTS; slot < SPAN_SLOTS; slot++) {
		if (victim->slots->in_target[slot].on_cpu_ns > 0)
			exposures[count++] = expose(crowd, victim, neighbour, slot);
	}
	for (const struct exposure *exposure = exposures; exposure < exposures + count;
	     exposure++) {
		const struct activity *own = exposure->victim;
		struct activity control;

		if (!exposure->active) {
			int age = quiet_age(crowd, neighbour, exposure->slot);

			if (exposure->comparable && age >= 0)
				activity_add(&contrast.quiet[age], own);
			contrast.residual += fmin(own->misses, MISSES_PER_LINE * exposure->dose);
			continue;
		}
		activity_add(&contrast.exposed, own);
		contrast.exposed_dose += exposure->dose;
		control = find_control(exposures, count, exposure, neighbour->peak.misses);
		if (!exposure->comparable || !(own->work > 0) ||
		    control.work < LEAST_CONTROL * own->work)
			continue;
		activity_add(&contrast.matched, own);
		contrast.matched_dose += exposure->dose;
		contrast.misses.sum += own->misses - own->work * control.misses / control.work;
		contrast.on_cpu_ns.sum +=
			own->on_cpu_ns - own->work * control.on_cpu_ns / control.work;
	}
	return contrast;
}

static int add_pair(struct contrasts *into, struct contrast_key key, const struct user *victim,
		    const struct user *neighbour, const struct contrast *contrast)
{
	struct contrast *sum;

	key.victim = victim->slots->owner;
	key.neighbour = neighbour->slots->owner;
	sum = dict_get(into, &key);
	if (!sum)
		return -ENOMEM;
	contrast_add(sum, contrast);
	return 0;
}

static int compare_victim(const struct exposures *crowd, const struct user *victim,
			  const struct user *neighbours, size_t nr_neighbours,
			  struct contrast_key key, struct contrasts *into)
{
	struct contrast contrast = {};
	double crowded;
	int ret;

	for (int slot = WINDOW_SLOTS; slot < SPAN_SLOTS; slot++)
		activity_add(&contrast.exposed, &victim->slots->in_target[slot]);
	if (!(contrast.exposed.on_cpu_ns > 0))
		return 0;
	contrast.crowded = crowded =
		fmin(contrast.exposed.misses, MISSES_PER_LINE * crowd->omitted);
	ret = add_pair(into, key, victim, victim, &contrast);
	for (size_t i = 0; !ret && i < nr_neighbours; i++) {
		if (neighbours[i].slots == victim->slots)
			continue;
		contrast = compare_pair(crowd, victim, &neighbours[i]);
		contrast.crowded = crowded;
		ret = add_pair(into, key, victim, &neighbours[i], &contrast);
	}
	return ret;
}

static int by_misses(const void *a, const void *b)
{
	return COMPARE(((const struct user *)b)->misses, ((const struct user *)a)->misses);
}

static int by_target_misses(const void *a, const void *b)
{
	return COMPARE(((const struct user *)b)->target_misses,
		       ((const struct user *)a)->target_misses);
}

int window_compare(const struct window *window, struct contrast_key key, struct contrasts *into)
{
	struct exposures crowd = { .window = window };
	struct user neighbours[WINDOW_NEIGHBOURS];
	int ret = gather(&crowd);
	size_t nr_neighbours = MIN(crowd.users.len, WINDOW_NEIGHBOURS);

	array_sort(&crowd.users, by_misses);
	for (size_t i = 0; i < nr_neighbours; i++)
		neighbours[i] = crowd.users.at[i];
	for (size_t i = nr_neighbours; i < crowd.users.len; i++) {
		double misses = 0;

		for (int slot = WINDOW_SLOTS; slot < SPAN_SLOTS; slot++)
			misses += crowd.users.at[i].slots->all[slot].misses;
		crowd.omitted = fmax(crowd.omitted, misses);
	}
	array_sort(&crowd.users, by_target_misses);
	for (size_t i = 0; !ret && i < MIN(crowd.users.len, WINDOW_VICTIMS); i++)
		ret = compare_victim(&crowd, &crowd.users.at[i], neighbours, nr_neighbours, key,
				     into);
	array_free(&crowd.users);
	return ret;
}
