/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A core PMU for a throwaway x86-64 guest. Never load it on a real machine.
 *
 * The kernel groups, multiplexes, pins and throttles its events as it would a real PMU's, and
 * overflows arrive in a real NMI. But counts move only when a workload says so, so they are known.
 */
#pragma once

#include <linux/device.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/version.h>

#include "events.h"
#include "testpmu.h"

#define MAX_GENERAL_COUNTERS 56
/* With the fixed ones, and events that take none. */
#define MAX_COUNTERS 64

static inline void set_up_timer(struct hrtimer *timer,
				enum hrtimer_restart (*handler)(struct hrtimer *))
{
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	timer->function = handler;
}

/* Not ndelay(), whose pauses would let the emulator run the other CPUs meanwhile. */
static inline void take_time(unsigned int ns)
{
	for (u64 until = ns ? ktime_get_mono_fast_ns() + ns : 0;
	     ns && ktime_get_mono_fast_ns() < until;)
		continue;
}

/* settings.c, which says what each setting does */

struct event_set {
	bool all;
	unsigned int nr;
	u64 events[64];
};

enum precision {
	PRECISION_PEBS,
	PRECISION_IBS,
	PRECISION_IGNORED,
};

enum data_sampling {
	DATA_NONE,
	DATA_SKYLAKE,
	DATA_GOLDEN_COVE,
	DATA_ZEN2,
	DATA_ZEN3,
	DATA_ZEN4,
	DATA_SPE,
};

struct settings {
	unsigned long efficiency_cpus;
	unsigned int counters;
	unsigned int efficiency_counters;
	unsigned int held;
	bool watchdog;
	struct event_set fixed;
	struct event_set first_four;
	struct event_set offcore;
	unsigned int offcore_registers;
	unsigned int backed;
	bool lapsing;

	bool clock;
	bool chases;
	bool host_only;
	struct event_set lacking;
	unsigned long lacking_cpus;
	struct event_set frozen;
	struct event_set silent;
	struct event_set failing;
	struct event_set precise_only;

	unsigned int max_precise;
	unsigned int precision;
	struct event_set retired;
	bool pdist;
	unsigned int skid;
	unsigned int branches;
	bool branches_wiped;
	bool maskable;
	bool timed;
	bool next_period;
	enum data_sampling data_sampling;

	unsigned int read_ns;
	unsigned int overflow_ns;
	unsigned int switch_misses;
	unsigned int read_misses;
	unsigned int handler_misses;

	unsigned int cache_lines;
	unsigned int cache_shared;
	unsigned int miss_ns;
};

extern struct settings settings;
/* How often the first event was opened, at which Intel's driver builds every CPU's buffers. */
extern unsigned int reservations;

bool event_set_has(const struct event_set *set, u64 event);

static inline bool in_mask(unsigned long mask, int cpu)
{
	return mask >> cpu % BITS_PER_LONG & 1;
}

/* device.c */

/* Drivers are built in, so the kernel does not export what they call. */
void *address_of(const char *symbol);

/* pmu.c */

/* Which event this is, as in events.h. */
#define event_id(event) ((event)->hw.config)
/* An event that needs no counter; see pmu_reschedule(). */
#define NUDGE_CONFIG 0xfeedfeedULL

int pmu_register(void);
/* Has the kernel take every event off the counters and place them anew. */
void pmu_reschedule(void);
/* Brings sysfs into line with settings.data_sampling. */
int pmu_update_files(void);
/* Lists a PMU in sysfs or hides it. Unregistering would race with events that are being closed. */
int pmu_set_listed(struct pmu *pmu, bool listed);
int check_period(struct perf_event *event, u64 period);
void take_callchain_early(struct perf_event *event);
ssize_t text_show(struct device *device, struct device_attribute *attr, char *page);

#define TEXT_FILE(file, text)                                                                  \
	(&(&(struct dev_ext_attribute){ { { .name = file, .mode = 0444 }, text_show }, text }) \
		  ->attr.attr)

/* constraints.c */

bool is_ibs(const struct perf_event *event);
bool is_pebs(const struct perf_event *event);
bool is_topdown_metric(const struct perf_event *event);
bool period_is_allowed(const struct perf_event *event, u64 period);
/* Whether each can have a counter of `cpu`. NULL entries are skipped. */
bool events_fit(struct perf_event *const *events, unsigned int nr, int cpu, bool beside_others);

/* coherence.c */

enum source {
	SOURCE_L1,
	SOURCE_L3,
	SOURCE_L3_SHARED, /* another core has a clean copy */
	SOURCE_HITM,
	SOURCE_RAM,
	SOURCE_REMOTE_RAM,
};

/* Where the running thread finds the line. `flags` are a testpmu_access's. Interrupts are off. */
enum source coherence_access(phys_addr_t address, u32 flags);

/* accesses.c */

struct access {
	u32 flags; /* of struct testpmu_access; 0 if the events came from no known access */
	enum source source;
	unsigned int latency;
	unsigned long address;
	phys_addr_t physical;
};

#define MEM(field, value) PERF_MEM_S(field, value)

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 1, 0)
#define mark_filled(data, fields) ((data)->sample_flags |= (fields))
#define sample_weight(data) ((data)->weight.full)
#else
#define mark_filled(data, fields) ((void)0)
#define sample_weight(data) ((data)->weight)
#define PERF_SAMPLE_WEIGHT_TYPE PERF_SAMPLE_WEIGHT
#endif

extern unsigned long decoy_address;

/* Safe in an NMI, unlike the kernel's own. */
u32 random_below(u32 limit);
unsigned int latency_of(enum source source, u32 flags);
long access_report(const struct testpmu_access *request);
/* How far `times` such accesses move the event. */
u64 access_count(struct perf_event *event, const struct access *access, u64 times);
/* Leaves in the fields what an earlier user of the stack might have. */
void poison_sample(struct perf_sample_data *data);

/* pebs.c */

#define LOAD_LATENCY TESTPMU_RAW(0x01cd)
#define LOAD_LATENCY_HELPER TESTPMU_RAW(0x8203)
#define ALL_STORES TESTPMU_RAW(0x82d0)
#define STORE_LATENCY TESTPMU_RAW(0x02cd)
#define ATOM_LOAD_LATENCY TESTPMU_RAW(0x05d0)
#define ATOM_STORE_LATENCY TESTPMU_RAW(0x06d0)

bool pebs_samples_loads(const struct perf_event *event);
bool pebs_samples_stores(const struct perf_event *event);
int pebs_check_helper(struct perf_event *event);
/* Whether this record is not the last of a batch, and so goes past a BPF program. */
bool pebs_is_batched(const struct perf_event *event);
void pebs_fill(const struct perf_event *event, const struct access *access,
	       struct perf_sample_data *data);

/* ibs.c */

#define IBS_OP_EVENT (TESTPMU_NO_EVENT - 2)

int ibs_register(void);
int ibs_update_files(void);
u64 ibs_count(const struct perf_event *event, const struct access *access, u64 times);
/* Returns whether the tagged operation was the access, and not one of those around it. */
bool ibs_fill(const struct perf_event *event, const struct access *access,
	      struct perf_sample_data *data);

/* spe.c */

int spe_register(void);
int spe_update_files(void);

/* counting.c */

DECLARE_PER_CPU(struct perf_event *[MAX_COUNTERS], counters);

#define for_each_counter(event)                                     \
	for (unsigned int slot_ = 0; slot_ < MAX_COUNTERS; slot_++) \
		if (((event) = this_cpu_read(counters[slot_])))

enum mode {
	MODE_USER,
	MODE_KERNEL,
	MODE_GUEST,
};

/* Stands for an access that misses everywhere: it moves each event that the clock does not. */
#define EVERY_MISS (TESTPMU_NO_EVENT - 1)
/* Stands for the injection's `access`, which moves the events that it would on a real core. */
#define THE_ACCESS (TESTPMU_NO_EVENT - 3)

struct injection {
	u64 event;
	u64 count;
	enum mode mode;
	/* Of the interrupt, and the instruction that caused the events. By default, the caller's.
	 */
	struct pt_regs *regs;
	unsigned long exact_ip;
	bool masked; /* the code that caused them ran with interrupts off */
	unsigned int nr_calls;
	const struct testpmu_call *calls;
	struct access access;
};

void counting_init(void);
int counter_add(struct perf_event *event, int flags);
void counter_del(struct perf_event *event, int flags);
void counter_start(struct perf_event *event, int flags);
void counter_stop(struct perf_event *event, int flags);
/* Waits `ns`. No instruction retires from `began` until then. Interrupts are off. */
void stall(u64 began, u64 ns);
void counter_read(struct perf_event *event);
/* Counts events on this CPU. Interrupts must be off. */
void inject(const struct injection *injection);

/* overflow.c */

/* Overflows that have happened and are not yet delivered. */
#define pending_overflows(event) ((event)->hw.config_base)

int overflow_init(void);
void reload_period(struct hw_perf_event *hw);
/* Delivers the event's overflow, now or as late as the settings make it. */
void overflow_raise(struct perf_event *event, const struct injection *cause);
/* Delivers what is still skidding, before the thread does anything else in the kernel. */
void overflow_end_skid(void);
/* Inside the handler: causes its own misses, once. Returns false anywhere else. */
bool overflow_count_handler(void);

/* scheduler.c */

int scheduler_init(void);

/* chases.c */

int chases_init(void);
/* The running thread opens an event, and its next chase may be in a new ring at the same address.
 */
void chases_forget(void);
void chases_read(struct perf_event *event);
/* The running thread leaves the CPU. */
void chases_end_steps(void);
/* `task` runs here, or is about to. */
void chases_watch(struct task_struct *task);

/* cache_model.c */

int cache_model_init(void);
void cache_model_reset(void);
long cache_model_touch(const struct testpmu_touch *touch);
