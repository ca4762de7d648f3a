// SPDX-License-Identifier: BSD-2-Clause
/* The selftest's second half: samples of a chase, of which it is known where each belongs. */
#include <link.h>
#include <math.h>

#include "base/clock.h"
#include "cli/doctor/own_thread.h"
#include "cli/doctor/selftest.h"
#include "events/chase.h"
#include "output/cell.h"

#define CHASE_BYTES (16 * MIB)
#define STEPS_PER_TURN 16384
/* Long enough that the ticks in which the period settles are under the loss that is allowed. */
#define LEAST_NS NS_PER_S
#define MOST_NS (8 * NS_PER_S)
#define WANTED_SAMPLES 300
#define FEWEST_SAMPLES 50
#define LEAST_IN_PLACE 0.9
#define MOST_LOST 0.02
#define COSTLY_SAMPLE_NS 20000

/* Where the chase's instructions are in this program's file, as a profile has them. */
struct chase_code {
	uintptr_t address;
	uint64_t load, nops, end;
};

static int find_in_file(struct dl_phdr_info *object, size_t size UNUSED, void *context)
{
	struct chase_code *code = context;

	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uint64_t offset = code->address - object->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && offset < segment->p_filesz) {
			code->load = segment->p_offset + offset;
			return 1;
		}
	}
	return 0;
}

static struct chase_code locate_chase(const struct chase *chase)
{
	struct chase_code code = { .address = (uintptr_t)chase->load };

	dl_iterate_phdr(find_in_file, &code);
	code.nops = code.load + (chase->nops - chase->load);
	code.end = code.load + (chase->end - chase->load);
	return code;
}

/* Takes time and misses nothing, so that samples which follow the clock land here. */
static void idle_for(uint64_t span_ns)
{
	for (uint64_t start = now_ns(); now_ns() - start < span_ns;)
		continue;
}

static int chase_and_idle(struct cacheblame_session *session, struct chase *chase, bool on_faults,
			  struct cacheblame_error *err)
{
	uint64_t start = now_ns(), elapsed_ns = 0;
	int ret = 0;

	for (size_t steps = 0; !ret && elapsed_ns < MOST_NS; steps += STEPS_PER_TURN) {
		uint64_t began;

		if (elapsed_ns >= LEAST_NS && session_progress(session).samples >= WANTED_SAMPLES)
			break;
		if (on_faults)
			chase_unmap(chase);
		else if (steps % (CHASE_BYTES / CHASE_LINE) == 0)
			chase_evict(chase);
		began = now_ns();
		chase_run(chase, STEPS_PER_TURN);
		idle_for((now_ns() - began) / 2);
		ret = cacheblame_session_poll(session, 0, err);
		elapsed_ns = now_ns() - start;
	}
	return ret ?: cacheblame_session_stop(session, err);
}

static unsigned int skid_at_share(const uint64_t *by_skid, uint64_t total, double share)
{
	unsigned int skid = 0;

	for (uint64_t sum = by_skid[0]; (double)sum < share * (double)total;)
		sum += by_skid[++skid];
	return skid;
}

static void place_samples(const struct profile *profile, struct chase_code code,
			  struct selftest_sampling *run)
{
	/* By instructions after the load. The last is for the end of the loop. */
	uint64_t by_skid[CHASE_NOPS + 2] = {}, in_chase = 0;

	dict_for_each(sum, &profile->samples) {
		const struct stack *stack = dict_key(&profile->samples, sum)->stack;
		uint64_t offset =
			stack->nr_user && !stack->nr_kernel ? stack_frame(stack, 0)->offset : 0;

		if (offset < code.load || offset >= code.end)
			continue;
		by_skid[offset < code.nops ? 0
					   : MIN(1 + (offset - code.nops) / CHASE_NOP_BYTES,
						 CHASE_NOPS + 1)] += sum->samples;
		in_chase += sum->samples;
	}
	run->in_function = (double)in_chase / (double)MAX(run->samples, 1);
	run->on_load = (double)by_skid[0] / (double)MAX(in_chase, 1);
	run->median_skid = skid_at_share(by_skid, in_chase, 0.5);
	run->high_skid = skid_at_share(by_skid, in_chase, 0.9);
}

static void read_profile(const struct profile *profile, const struct chase *chase,
			 struct selftest_sampling *run)
{
	const struct snapshot *snapshot = profile->snapshot;
	const struct sampling *sampling = &snapshot->sampling[0];
	struct figure total = snapshot_total(snapshot, 0, NULL);
	double events = (double)MAX(total.value, 1), switches = 0;

	dict_for_each(usage, &snapshot->tasks)
		switches += (double)usage->switches;
	run->had_counters = total.state == FIGURE_EXACT;
	run->precision = snapshot->events[0].precision;
	run->samples = sampling->samples;
	run->lost = (double)sub_or_zero(total.value, sampling->weight) / events;
	/* Up to a period is left over at the end, and may change hands at each switch. */
	run->chance = (double)sampling->period * (2 + sqrt(switches)) / events;
	run->cost_ns = snapshot->cost_sampling_ns / MAX(run->samples, 1);
	place_samples(profile, locate_chase(chase), run);
}

static bool lands_in_function(const struct selftest_sampling *run)
{
	return run->in_function >= LEAST_IN_PLACE;
}

static bool loses_little(const struct selftest_sampling *run)
{
	return run->samples >= FEWEST_SAMPLES && run->lost <= MOST_LOST + run->chance;
}

static bool is_as_precise_as_claimed(const struct selftest_sampling *run)
{
	return run->precision != PRECISION_EXACT || run->on_load >= LEAST_IN_PLACE;
}

static enum verdict report_loss(struct checkup *checkup, const struct selftest_sampling *run)
{
	if (!run->had_counters) {
		check_add(checkup, "sample-loss", CHECK_FAIL, NULL,
			  "CPU %d: %s and its sampler did not both keep a counter that moves",
			  run->cpu, run->event);
		return VERDICT_INCONCLUSIVE;
	}
	check_add(
		checkup, "sample-loss", loses_little(run) ? CHECK_OK : CHECK_FAIL,
		loses_little(run) ? NULL : "count with cacheblame stat, which takes no samples",
		"CPU %d: %s samples stand for all but %.1f%% of %s, at kernel.perf_event_max_sample_rate %ld",
		run->cpu, count_text(run->samples), 100 * run->lost, run->event,
		checkup->host.max_sample_rate);
	return loses_little(run) ? VERDICT_TRUSTED : VERDICT_UNTRUSTED;
}

static enum verdict report_places(struct checkup *checkup, const struct selftest_sampling *run)
{
	check_add(
		checkup, "sample-function", lands_in_function(run) ? CHECK_OK : CHECK_FAIL, NULL,
		"CPU %d: %.1f%% of the samples of %s are in the function that caused it; %.0f%% must be",
		run->cpu, 100 * run->in_function, run->event, 100 * LEAST_IN_PLACE);
	if (!lands_in_function(run))
		return VERDICT_UNTRUSTED;
	check_add(checkup, "sample-skid", is_as_precise_as_claimed(run) ? CHECK_OK : CHECK_FAIL,
		  NULL,
		  "CPU %d: %.0f%% of the samples of %s are on the load itself, half within %u "
		  "instructions after it and nine tenths within %u; profiles call its lines %s",
		  run->cpu, 100 * run->on_load, run->event, run->median_skid, run->high_skid,
		  precision_names[run->precision]);
	return is_as_precise_as_claimed(run) ? VERDICT_TRUSTED : VERDICT_UNTRUSTED;
}

static void report_cost(struct checkup *checkup, const struct selftest_sampling *run)
{
	bool costly = run->cost_ns >= COSTLY_SAMPLE_NS;

	check_add(checkup, "sample-cost", costly ? CHECK_WARN : CHECK_OK,
		  costly ? "bound it with --max-overhead" : NULL,
		  "CPU %d: a sample of %s takes %.1f us, so 1,000 a second take %.1f%% of a CPU",
		  run->cpu, run->event, (double)run->cost_ns / NS_PER_US,
		  100.0 * 1000 * (double)run->cost_ns / NS_PER_S);
}

static enum verdict report_run(struct checkup *checkup, const struct selftest_sampling *run)
{
	enum verdict verdict = report_loss(checkup, run), of_places;

	if (!run->had_counters || run->samples < FEWEST_SAMPLES)
		return verdict;
	of_places = report_places(checkup, run);
	report_cost(checkup, run);
	return MAX(verdict, of_places);
}

int selftest_sample(struct checkup *checkup, struct selftest *selftest, const char *event, int cpu,
		    struct cacheblame_error *err)
{
	CLEANUP(cacheblame_session_closep) struct cacheblame_session *session = NULL;
	CLEANUP(profile_freep) struct profile *profile = NULL;
	CLEANUP(chase_free) struct chase chase = {};
	bool on_faults = streq(event, "page-faults");
	struct selftest_sampling *run;
	enum verdict verdict;
	char cpus[16];
	struct cacheblame_session_opts opts = { .events = event,
						.cpus = cpus,
						.profile = true,
						.mode = CACHEBLAME_MODE_ON_CPU,
						.unwind = CACHEBLAME_UNWIND_FP };
	int ret;

	snprintf(cpus, sizeof(cpus), "%d", cpu);
	ret = chase_make(&chase, CHASE_BYTES, on_faults ? MAP_SHARED : MAP_PRIVATE, err) ?:
	      own_session_start(opts, &session, err) ?: chase_and_idle(session, &chase, on_faults, err) ?:
	      session_profile(session, &profile, err);
	if (ret)
		return ret;
	run = must(array_push(&selftest->sampling));
	snprintf(run->event, sizeof(run->event), "%s", event);
	run->cpu = cpu;
	read_profile(profile, &chase, run);
	/* The kernel may have lowered its cap meanwhile. */
	host_read("", &checkup->host);
	verdict = report_run(checkup, run);
	selftest->verdict = MAX(selftest->verdict, verdict);
	return 0;
}
