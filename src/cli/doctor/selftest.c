// SPDX-License-Identifier: BSD-2-Clause
#include "cli/doctor/selftest.h"

#include <math.h>

#include "base/clock.h"
#include "base/sysfile.h"
#include "cli/doctor/own_thread.h"
#include "events/chase.h"
#include "events/diagnose.h"
#include "events/plan.h"
#include "output/cell.h"

/* The miss event that is counted at retirement on most CPUs that have one. */
#define EXACT_EVENT "dram-loads"
#define STEPS MIB
#define FITTING_BYTES 16384
#define FRESH_PAGES 16384
/* The share by which the two counts of one run may differ, beyond the noise. */
#define AGREEMENT 0.02
/* A load that misses may bring its neighbour line, and a page walk that misses too. */
#define MOST_MISSES_PER_STEP 8
#define FAULT_NOISE 200
#define COSTLY_READ_NS 1000
#define READ_BATCHES 20
#define READS_PER_BATCH 100

/* One kind of CPU under test. */
struct rig {
	struct checkup *checkup;
	struct selftest *selftest;
	struct selftest_run template; /* the event and the CPU */
	struct cacheblame_session *session;
	int fd;
	bool on_faults;
};

static bool counts_agree(const struct selftest_run *run)
{
	uint64_t larger = MAX(run->bpf, run->plain), smaller = MIN(run->bpf, run->plain);

	return (double)(larger - smaller) <= AGREEMENT * (double)larger + (double)run->noise;
}

enum verdict selftest_judge(const struct selftest_run *run)
{
	if (!run->exact)
		return VERDICT_INCONCLUSIVE;
	if (MIN(run->bpf, run->plain) < run->least || MAX(run->bpf, run->plain) > run->most ||
	    !counts_agree(run))
		return VERDICT_UNTRUSTED;
	return VERDICT_TRUSTED;
}

static void report_run(struct rig *rig, const struct selftest_run *run, const char *work)
{
	enum verdict verdict = selftest_judge(run);
	struct explanation why;

	must_append(&rig->selftest->runs, *run);
	rig->selftest->verdict = MAX(rig->selftest->verdict, verdict);
	if (verdict == VERDICT_INCONCLUSIVE) {
		explain_held_counters(&rig->checkup->host, &why);
		check_add(rig->checkup, run->name, CHECK_FAIL, why.remedy,
			  "CPU %d, %s: the two copies of %s did not both keep a counter", run->cpu,
			  work, run->event);
		return;
	}
	check_add(
		rig->checkup, run->name, verdict == VERDICT_TRUSTED ? CHECK_OK : CHECK_FAIL, NULL,
		"CPU %d, %s: %s %s through BPF and %s on a plain counter%s; it must cause %s to %s",
		run->cpu, work, count_text(run->bpf), run->event, count_text(run->plain),
		counts_agree(run) ? "" : ", which disagree", count_text(run->least),
		count_text(run->most));
}

/* The work is the chase, or touching fresh pages if that is NULL. */
static int measure(struct rig *rig, struct selftest_run *run, struct chase *chase,
		   struct cacheblame_error *err)
{
	struct probe_reading before, after;
	struct own_result result;
	int ret = own_session_read(rig->session, &result, err);

	if (ret)
		return ret;
	before = probe_read(rig->fd);
	if (chase)
		chase_run(chase, run->steps);
	else
		ret = touch_fresh_pages(run->steps, err);
	after = probe_read(rig->fd);
	ret = ret ?: own_session_read(rig->session, &result, err);
	if (ret)
		return ret;
	run->bpf = figure_known(result.figure) ? result.figure.value : 0;
	run->plain = sub_or_zero(after.value, before.value);
	/* A session withholds the figure of a counter that never moves, which is a finding here. */
	run->exact = result.figure.state != FIGURE_SCALED && after.running_ns > before.running_ns &&
		     after.running_ns - before.running_ns == after.enabled_ns - before.enabled_ns &&
		     (figure_known(result.figure) || !run->plain);
	return 0;
}

static int run_chase(struct rig *rig, struct selftest_run *run, struct cacheblame_error *err)
{
	CLEANUP(chase_free) struct chase chase = {};
	int ret =
		chase_make(&chase, run->bytes, MAP_PRIVATE, err) ?: measure(rig, run, &chase, err);
	bool small = run->bytes < MIB;
	char work[96];

	if (ret)
		return ret;
	snprintf(work, sizeof(work), "%s loads in %zu %s", count_text(run->steps),
		 run->bytes >> (small ? 10 : 20), small ? "KiB" : "MiB");
	report_run(rig, run, work);
	return 0;
}

static int run_fitting(struct rig *rig, struct cacheblame_error *err)
{
	struct selftest_run run = rig->template;

	run.name = "chase-fits";
	run.bytes = FITTING_BYTES;
	run.steps = STEPS;
	run.most = run.noise;
	return run_chase(rig, &run, err);
}

/* The largest that sysfs lists. Where it lists no L3, there may be one outside the cores. */
static uint64_t last_level_bytes(int cpu)
{
	uint64_t largest = 0;
	char size[32];
	int index = 0;

	while (!sysfile_read(size, sizeof(size), "/sys/devices/system/cpu/cpu%d/cache/index%d/size",
			     cpu, index)) {
		largest = MAX(largest, strtoull(size, NULL, 10) << 10);
		index++;
	}
	return index > 3 ? largest : MAX(largest, 64 * MIB);
}

static int run_spilling(struct rig *rig, struct cacheblame_error *err)
{
	uint64_t cache = last_level_bytes(rig->template.cpu);
	uint64_t room = MIN((uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize() / 4, 2048 * MIB);
	struct selftest_run run = rig->template;

	run.name = "chase-spills";
	run.steps = STEPS;
	run.bytes = STEPS * CHASE_LINE;
	while (run.bytes < 4 * cache && 2 * run.bytes <= room)
		run.bytes *= 2;
	if (run.bytes < 2 * cache)
		return fail(err, -ENOMEM, "there is too little memory to overflow %s MiB of cache",
			    count_text(cache / MIB));
	/* Half of what must miss: no line is loaded twice, and setting up left one cache full. */
	run.least = (STEPS - STEPS * cache / run.bytes) / 2;
	run.most = STEPS * MOST_MISSES_PER_STEP;
	return run_chase(rig, &run, err);
}

static int run_fresh_pages(struct rig *rig, struct cacheblame_error *err)
{
	struct selftest_run run = rig->template;
	char work[64];
	int ret;

	run.name = "fresh-pages";
	run.steps = run.least = FRESH_PAGES * 4096 / getpagesize();
	run.bytes = run.steps * getpagesize();
	run.most = run.least + run.noise;
	ret = measure(rig, &run, NULL, err);
	snprintf(work, sizeof(work), "%s fresh pages", count_text(run.steps));
	if (!ret)
		report_run(rig, &run, work);
	return ret;
}

/* The fastest batch, since whatever else runs can only add to it. */
static double time_reads(int fd)
{
	uint64_t best = UINT64_MAX;

	for (int batch = 0; batch < READ_BATCHES; batch++) {
		uint64_t start = now_ns(), took;

		for (int i = 0; i < READS_PER_BATCH; i++)
			probe_read(fd);
		took = now_ns() - start;
		best = MIN(best, took);
	}
	return (double)best / READS_PER_BATCH;
}

/* What the event costs beyond a software one is the PMU's part, which a switch pays as well. */
static int time_one_read(struct rig *rig, struct cacheblame_error *err)
{
	CLEANUP(closep) int baseline = plain_counter_open("page-faults:u", rig->template.cpu, err);
	struct selftest *selftest = rig->selftest;

	if (baseline < 0)
		return baseline;
	selftest->read_ns = time_reads(rig->fd);
	selftest->baseline_ns = time_reads(baseline);
	if (rig->on_faults)
		check_add(rig->checkup, "read-cost", CHECK_OK, NULL,
			  "one read() of a software counter takes %.0f ns", selftest->read_ns);
	else
		check_add(
			rig->checkup, "read-cost",
			selftest->read_ns - selftest->baseline_ns < COSTLY_READ_NS ? CHECK_OK
										   : CHECK_WARN,
			NULL,
			"one read() takes %.0f ns, %.0f ns more than of a software counter; a context "
			"switch pays about that difference for each event",
			selftest->read_ns, fmax(selftest->read_ns - selftest->baseline_ns, 0));
	return 0;
}

/* The miss event of the default preset, which may have stepped down, or else page faults. */
static int choose_event(struct checkup *checkup, struct event_info *event,
			struct cacheblame_error *err)
{
	CLEANUP(event_plan_freep) struct event_plan *plan = NULL;
	struct plan_request request = { .root = "", .per_task = true };
	int ret = diagnose_session_needs(err) ?: event_plan_make(&request, &plan, err);

	if (ret)
		return ret;
	*event = plan->events[0];
	if (event->presence == EVENT_UNSUPPORTED)
		*event = (struct event_info){ .name = "page-faults", .source = SOURCE_SOFTWARE };
	array_for_each(warning, &plan->warnings.list) {
		if (streq(warning->code, "preset-fallback") ||
		    streq(warning->code, "guests-excluded"))
			check_add(checkup, "events", CHECK_WARN, NULL, "%s", warning->message);
	}
	return 0;
}

static void rig_close(struct rig *rig)
{
	cacheblame_session_close(rig->session);
	closep(&rig->fd);
}

/* User mode alone, so that the kernel's part in measuring is in neither count. */
static int test_counts(struct checkup *checkup, struct selftest *selftest,
		       const struct event_info *event, int cpu, struct cacheblame_error *err)
{
	CLEANUP(rig_close)
	struct rig rig = { .checkup = checkup,
			   .selftest = selftest,
			   .template.cpu = cpu,
			   .fd = -1,
			   .on_faults = event->source == SOURCE_SOFTWARE };
	char cpus[16];
	struct cacheblame_session_opts opts = { .events = rig.template.event, .cpus = cpus };
	int ret;

	rig.template.noise = rig.on_faults ? FAULT_NOISE : STEPS / 50;
	snprintf(rig.template.event, sizeof(rig.template.event), "%s:u", event->name);
	snprintf(cpus, sizeof(cpus), "%d", cpu);
	ret = own_session_start(opts, &rig.session, err);
	if (ret)
		return ret;
	rig.fd = plain_counter_open(rig.template.event, cpu, err);
	if (rig.fd < 0)
		return rig.fd;
	ret = run_fitting(&rig, err) ?: (rig.on_faults ? run_fresh_pages : run_spilling)(&rig, err);
	return ret ?: time_one_read(&rig, err);
}

/* Whether profiles of EXACT_EVENT would claim exact lines on this CPU. */
static bool has_exact_event(int cpu)
{
	CLEANUP(event_plan_freep) struct event_plan *plan = NULL;
	struct cpu_list only = {};
	struct plan_request request = {
		.root = "", .list = EXACT_EVENT, .cpus = &only, .sampling = SAMPLE_EVERYTHING
	};

	cpu_list_add(&only, cpu);
	return !event_plan_make(&request, &plan, NULL) &&
	       plan->events[0].precision == PRECISION_EXACT;
}

static int test_kind(struct checkup *checkup, struct selftest *selftest,
		     const struct event_info *event, int kind, int cpu,
		     struct cacheblame_error *err)
{
	int ret = test_counts(checkup, selftest, event, cpu, err);
	enum verdict verdict;

	if (ret || event->source == SOURCE_SOFTWARE)
		return ret ?: selftest_sample(checkup, selftest, event->name, cpu, err);
	/* Samples of a count that is wrong would only repeat that. */
	if (selftest->verdict == VERDICT_UNTRUSTED)
		return 0;
	verdict = selftest_compare_counters(checkup, kind, cpu);
	selftest->verdict = MAX(selftest->verdict, verdict);
	ret = selftest_count_waits(checkup, event->name, cpu, err)
		      ?: selftest_sample(checkup, selftest, event->name, cpu, err);
	return ret || !has_exact_event(cpu)
		       ? ret
		       : selftest_sample(checkup, selftest, EXACT_EVENT, cpu, err);
}

void selftest_perform(struct checkup *checkup, struct selftest *selftest)
{
	struct cacheblame_error err;
	struct event_info event;
	int ret;

	selftest_describe_machine(checkup);
	ret = choose_event(checkup, &event, &err);
	if (!ret && event.source == SOURCE_SOFTWARE)
		selftest->verdict = VERDICT_NO_CACHE_EVENT;
	for (int kind = 0; !ret && kind < checkup->machine.nr_kinds; kind++) {
		CLEANUP(unpin) struct pin pin = {};

		if (pin_to_kind(&pin, &checkup->machine.kinds[kind]))
			ret = test_kind(checkup, selftest, &event, kind, pin.cpu, &err);
		else
			check_add(checkup, "selftest", CHECK_SKIP, NULL,
				  "this process may not run on any CPU of %s",
				  checkup->machine.kinds[kind].pmu);
	}
	/* It has samplers of its own, so it tells something whatever became of the others. */
	ret = ret ?: selftest_sharing(checkup, selftest, event.name, &err);
	if (ret)
		check_add_error(checkup, "selftest", CHECK_FAIL, &err);
	if (ret || !selftest->runs.len)
		selftest->verdict = MAX(selftest->verdict, VERDICT_INCONCLUSIVE);
}
