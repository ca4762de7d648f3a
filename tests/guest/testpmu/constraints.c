// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Which counters an event may use, at which periods, and whether a set of events fits. */
#include "internal.h"

#define IBS_PERIOD_STEP 16
#define IBS_LEAST_PERIOD 144
#define PDIST_LEAST_PERIOD 128

/* A set of counters has the general ones in its low bits, and the fixed ones above. */
struct matching {
	u64 allowed[2 * MAX_COUNTERS]; /* by claim */
	unsigned int nr_claims;
	u64 taken;
	u8 holder[BITS_PER_TYPE(u64)]; /* by counter: a claim, plus one */
};

bool is_ibs(const struct perf_event *event)
{
	return event_id(event) == IBS_OP_EVENT ||
	       (event->attr.precise_ip && settings.precision == PRECISION_IBS);
}

bool is_pebs(const struct perf_event *event)
{
	return event->attr.precise_ip && settings.precision == PRECISION_PEBS;
}

static bool is_pdist(const struct perf_event *event)
{
	return is_pebs(event) && event->attr.precise_ip == 3 && settings.pdist;
}

/* Intel derives these from the counter of slots, which must lead their group. */
bool is_topdown_metric(const struct perf_event *event)
{
	return (event_id(event) & ~0x700ULL) == TESTPMU_RAW(0x8000);
}

bool period_is_allowed(const struct perf_event *event, u64 period)
{
	if (is_ibs(event))
		return period >= IBS_LEAST_PERIOD && period % IBS_PERIOD_STEP == 0;
	return !is_pdist(event) || period >= PDIST_LEAST_PERIOD;
}

static u64 general_counters(int cpu)
{
	bool is_small = in_mask(settings.efficiency_cpus, cpu) && settings.efficiency_counters;

	return BIT_ULL(is_small ? settings.efficiency_counters : settings.counters) - 1;
}

static u64 counters_for_data(u64 event)
{
	switch (event) {
	case LOAD_LATENCY:
		return 0xfe;
	case STORE_LATENCY:
		return 0x1;
	case ATOM_LOAD_LATENCY:
		return 0x3;
	case LOAD_LATENCY_HELPER:
	case ATOM_STORE_LATENCY:
		return 0xf;
	default:
		return ~0ULL;
	}
}

static u64 counters_for(u64 event, int cpu)
{
	u64 allowed = general_counters(cpu);

	if (event_set_has(&settings.first_four, event) && !in_mask(settings.efficiency_cpus, cpu))
		allowed &= 0xf;
	if (settings.data_sampling == DATA_GOLDEN_COVE)
		allowed &= counters_for_data(event);
	for (unsigned int i = 0; i < settings.fixed.nr; i++) {
		if (settings.fixed.events[i] == event)
			allowed |= BIT_ULL(MAX_GENERAL_COUNTERS + i % 8);
	}
	return allowed;
}

/* Finds the claim a counter, moving earlier claims to others where that helps. */
static bool place(struct matching *matching, unsigned int claim, u64 *tried)
{
	u64 left;

	while ((left = matching->allowed[claim] & ~*tried)) {
		unsigned int counter = __ffs64(left & ~matching->taken ?: left);
		unsigned int holder = matching->holder[counter];

		*tried |= BIT_ULL(counter);
		if (!holder || place(matching, holder - 1, tried)) {
			matching->holder[counter] = claim + 1;
			matching->taken |= BIT_ULL(counter);
			return true;
		}
	}
	return false;
}

static bool claim(struct matching *matching, u64 allowed)
{
	matching->allowed[matching->nr_claims] = allowed;
	return place(matching, matching->nr_claims++, &(u64){ 0 });
}

static bool needs_own_register(struct perf_event *const *events, unsigned int index)
{
	for (unsigned int i = 0; i < index; i++) {
		if (events[i] && event_id(events[i]) == event_id(events[index]))
			return false;
	}
	return event_set_has(&settings.offcore, event_id(events[index]));
}

bool events_fit(struct perf_event *const *events, unsigned int nr, int cpu, bool beside_others)
{
	struct matching matching = {};
	unsigned int registers = 0, ibs_users = 0;

	for (unsigned int i = 0; beside_others && i < settings.held; i++)
		claim(&matching, general_counters(cpu));
	if (beside_others && settings.watchdog)
		claim(&matching, counters_for(TESTPMU_HARDWARE(CPU_CYCLES), cpu));
	for (unsigned int i = 0; i < nr; i++) {
		if (events[i] && is_ibs(events[i]) && ibs_users++)
			return false;
		if (!events[i] || is_ibs(events[i]) || is_topdown_metric(events[i]))
			continue;
		registers += needs_own_register(events, i);
		if (registers > settings.offcore_registers ||
		    !claim(&matching, counters_for(event_id(events[i]), cpu) &
					      (is_pdist(events[i]) ? 1 : ~0ULL)))
			return false;
	}
	return true;
}
