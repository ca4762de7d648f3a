// SPDX-License-Identifier: BSD-2-Clause
/* Which events of a list are sampled, how precisely, and at which periods they may be. */
#include "events/planner.h"
#include "events/precision.h"

/* AMD's IBS has no lower bits. */
#define COARSE_PERIOD_STEP 16
/* Above the least period of every driver. */
#define SAFE_PERIOD 4096

static bool wants_samples(const struct event_spec *spec, enum sampling_need need)
{
	if (spec->event.role == ROLE_MISS)
		return true;
	return need == SAMPLE_EVERYTHING && (spec->named || spec->event.role == ROLE_ACCESS);
}

/* Of a preset with more misses than can be sampled, its first pair stands for the rest. */
static void mark_wanted(struct planner *planner)
{
	struct event_spec *first = NULL, *first_miss = NULL;
	size_t wanted = 0;

	planner_for_each_present(spec, planner) {
		spec->event.sampled = wants_samples(spec, planner->request->sampling);
		wanted += spec->event.sampled;
		first = first ?: spec;
		if (!first_miss && spec->event.role == ROLE_MISS)
			first_miss = spec;
	}
	if (first && !wanted)
		first->event.sampled = true;
	if (!first_miss || wanted <= SAMPLED_EVENT_LIMIT)
		return;
	planner_for_each_present(spec, planner) {
		if (!spec->named && spec != first_miss && !event_specs_pair(first_miss, spec))
			spec->event.sampled = false;
	}
}

/* Precise samplers are off while a guest runs, so an event that names guests gets none unasked. */
static int wanted_precision(const struct machine *machine, const struct event_spec *spec, int kind)
{
	const struct event_modifiers *asked = &spec->modifiers;

	if (spec->unit == UNIT_SOFTWARE || machine->kinds[kind].model.family == FAMILY_ARM)
		return 0;
	if (asked->most_precise || asked->precise)
		return asked->most_precise ? MOST_PRECISE : asked->precise;
	return !asked->guest && precision_is_exact(machine, spec, kind, EXACT_LEVEL) ? EXACT_LEVEL
										     : 0;
}

/* Steps down from the precision that is wanted until the sampler opens. */
static int open_sampler(struct planner *planner, struct event_spec *spec, int kind,
			struct explanation *why)
{
	struct counter_use use = { .spec = spec, .sampler = true };
	struct perf_event_attr attr;
	int ret;

	spec->precise[kind] = wanted_precision(&planner->list->machine, spec, kind);
	while ((ret = probe_open(&planner->probe, use, kind, &attr)) && spec->precise[kind])
		spec->precise[kind]--;
	if (ret)
		explain_perf_open(&planner->host, &attr, probe_cpu(&planner->probe, kind), ret,
				  why);
	return ret;
}

/* Some levels of precision have a single counter, which an earlier sampler may have taken. */
static int share_precise_counters(struct planner *planner, struct event_spec *spec)
{
	struct counter_use uses[SAMPLED_EVENT_LIMIT];
	struct event_spec lowered = *spec;
	size_t nr_uses = 0;
	int fits = 0;

	planner_for_each_present(earlier, planner) {
		if (earlier < spec && earlier->event.sampled && event_spec_is_precise(earlier))
			uses[nr_uses++] = (struct counter_use){ earlier, true };
	}
	if (!nr_uses || !event_spec_is_precise(spec))
		return 0;
	uses[nr_uses++] = (struct counter_use){ &lowered, true };
	for (int level = MOST_PRECISE; level >= 0 && !fits; level--) {
		for (int kind = 0; kind < CPU_KIND_LIMIT; kind++)
			lowered.precise[kind] = MIN(spec->precise[kind], level);
		fits = planner_fits(planner, uses, nr_uses, false);
	}
	if (fits > 0)
		*spec = lowered;
	return MIN(fits, 0);
}

static void find_period_rule(struct planner *planner, struct event_spec *spec, int kind)
{
	struct period_rule *rule = &spec->period_rule;
	const struct probe *probe = &planner->probe;
	uint32_t refused = 0, taken;

	if (spec->unit != UNIT_CORE || probe_takes_period(probe, spec, kind, 1))
		return;
	rule->step = MAX(rule->step, probe_takes_period(probe, spec, kind, SAFE_PERIOD + 1)
					     ? 1
					     : COARSE_PERIOD_STEP);
	taken = SAFE_PERIOD / rule->step;
	while (refused + 1 < taken) {
		uint32_t middle = (refused + taken) / 2;

		if (probe_takes_period(probe, spec, kind, (uint64_t)middle * rule->step))
			taken = middle;
		else
			refused = middle;
	}
	rule->least = MAX(rule->least, taken * rule->step);
}

static int warn_of_skid(struct planner *planner, const struct event_spec *spec, int kind)
{
	const struct machine *machine = &planner->list->machine;
	int least = spec->modifiers.most_precise ? 1 : spec->modifiers.precise;
	const char *where = machine->nr_kinds > 1 ? machine->kinds[kind].pmu : "this CPU";
	int level = spec->precise[kind];

	if (spec->unit == UNIT_SOFTWARE || !least)
		return 0;
	if (!level)
		return planner_warn(planner, "less-precise",
				    "%s cannot sample %s precisely, so a sample may land some "
				    "instructions after its event",
				    where, spec->event.name);
	if (!precision_is_exact(machine, spec, kind, MOST_PRECISE))
		return planner_warn(
			planner, "less-precise",
			"%s takes precise samples of %s, but that event is not known to be "
			"counted at retirement, so a sample may still land some "
			"instructions after it",
			where, spec->event.name);
	if (level >= least)
		return 0;
	return planner_warn(planner, "less-precise", "%s samples %s only as precisely as :%.*s",
			    where, spec->event.name, level, "ppp");
}

static bool is_tried_on(const struct planner *planner, const struct event_spec *spec, int kind)
{
	return planner->probe.cpus[kind] >= 0 && spec->codes[kind].exists;
}

static int try_sampler(struct planner *planner, struct event_spec *spec)
{
	struct explanation *why = &planner->why[spec - planner->list->specs];
	int ret;

	for (int kind = 0; kind < CPU_KIND_LIMIT; kind++) {
		ret = is_tried_on(planner, spec, kind) ? open_sampler(planner, spec, kind, why) : 0;
		if (ret && !probe_error_is_absence(ret))
			return fail_explained(planner->err, ret, why, "sample %s",
					      spec->event.name);
		if (ret) {
			spec->event.sampled = false;
			return planner_warn(planner, "not-sampled", "cannot sample %s: %s",
					    spec->event.name, why->cause);
		}
	}
	ret = share_precise_counters(planner, spec);
	spec->event.precision = PRECISION_EXACT;
	for (int kind = 0; kind < CPU_KIND_LIMIT && !ret; kind++) {
		if (!is_tried_on(planner, spec, kind))
			continue;
		if (!precision_is_exact(&planner->list->machine, spec, kind, spec->precise[kind]))
			spec->event.precision = PRECISION_SKIDDED;
		find_period_rule(planner, spec, kind);
		ret = warn_of_skid(planner, spec, kind);
	}
	return ret;
}

int planner_choose_samplers(struct planner *planner)
{
	struct name_list beyond = {};
	size_t sampled = 0;

	if (planner->request->sampling == SAMPLE_NOTHING)
		return 0;
	for (size_t i = 0; i < planner->list->nr_specs; i++)
		sampled += event_gives_shares(&planner->list->specs[i].event);
	mark_wanted(planner);
	planner_for_each_present(spec, planner) {
		int ret;

		if (spec->event.sampled && sampled == SAMPLED_EVENT_LIMIT) {
			spec->event.sampled = false;
			name_list_add(&beyond, spec->event.name);
		}
		ret = spec->event.sampled ? try_sampler(planner, spec) : 0;
		if (ret)
			return ret;
		sampled += spec->event.sampled;
	}
	if (!beyond.count)
		return 0;
	return planner_warn(planner, "not-sampled",
			    "at most %d events are sampled at once, so these are only counted: %s",
			    SAMPLED_EVENT_LIMIT, name_list_text(&beyond));
}
