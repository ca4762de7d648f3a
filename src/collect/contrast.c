// SPDX-License-Identifier: BSD-2-Clause
#include "collect/contrast.h"

#include "base/array.h"

_Static_assert(offsetof(struct contrast, crowded) + sizeof(double) == sizeof(double[CONTRAST_SUMS]),
	       "`sums` covers every field");

const char *const work_unit_names[] = {
	[WORK_INSTRUCTIONS] = "instructions",
	[WORK_ACCESSES] = "accesses",
	[WORK_CPU_TIME] = "cpu-time",
};

void activity_add(struct activity *into, const struct activity *from)
{
	into->misses += from->misses;
	into->work += from->work;
	into->on_cpu_ns += from->on_cpu_ns;
}

void contrast_add(struct contrast *into, const struct contrast *from)
{
	for (int i = 0; i < CONTRAST_SUMS; i++)
		into->sums[i] += from->sums[i];
}

bool contrast_is_sound(const struct contrast *contrast)
{
	struct contrast counted = *contrast;

	counted.misses = counted.on_cpu_ns = (struct excess){};
	for (int i = 0; i < CONTRAST_SUMS; i++) {
		if (counted.sums[i] < 0)
			return false;
	}
	return true;
}

static void add_moments(struct moments *into, double value, double work)
{
	into->squares += value * value;
	into->by_work += value * work;
}

static void add_excess(struct excess *into, double excess, double cost, double work)
{
	add_moments(&into->moments, excess, work);
	add_moments(&into->predicted, cost - excess, work);
}

void contrast_add_window(struct contrast *into, const struct contrast *window)
{
	double work = window->matched.work;

	contrast_add(into, window);
	into->windows += work > 0;
	into->work_squares += work * work;
	add_excess(&into->misses, window->misses.sum, window->matched.misses, work);
	add_excess(&into->on_cpu_ns, window->on_cpu_ns.sum, window->matched.on_cpu_ns, work);
}

static int most_exposed_first(const void *first, const void *second)
{
	const struct contrast *const *a = first, *const *b = second;

	return COMPARE((*b)->exposed.misses, (*a)->exposed.misses);
}

int contrasts_prune(struct contrasts *contrasts)
{
	CLEANUP(array_free) ARRAY(struct contrast *) ranked = {};

	if (dict_len(contrasts) <= CONTRAST_LIMIT)
		return 0;
	dict_for_each(contrast, contrasts) {
		if (array_append(&ranked, contrast))
			return -ENOMEM;
	}
	array_sort(&ranked, most_exposed_first);
	for (size_t i = CONTRAST_LIMIT / 2; i < ranked.len; i++)
		dict_remove(contrasts, ranked.at[i]);
	return 1;
}
