/* SPDX-License-Identifier: BSD-2-Clause */
/* The BPF programs of one session: loading them, attaching them, and BPF_PROG_TEST_RUN. */
#pragma once

#include "base/cpu_list.h"
#include "bpf/shared.h"
#include "collect/live/stack_rings.h"

struct program_sizes {
	uint32_t tasks;
	uint32_t agg_keys;
	uint32_t wanted;
	uint32_t samplers;
	uint32_t history_rings;
	uint32_t stack_ring_bytes; /* of each; 0 without stacks */
};

struct programs {
	struct config config;
	struct program_sizes sizes;
	volatile struct control *control;
	volatile struct cpu_state *cpus; /* by CPU number */
	size_t entry_size;		 /* of a struct task_entry in this session */
	uint32_t epoch;
	struct {
		int counters;
		int tasks;
		int wanted;
		int cgroup_verdicts;
		int notices;
		int sample_aggs;
		int wait_aggs;
		int data_aggs;
	} maps;
	struct stack_rings stack_rings;
	struct cacheblame_bpf *skeleton;
};

/* Whether a program can read a task's user registers, which dwarf stacks need. */
bool programs_can_copy_stacks(void);
/* Whether the kernel saves each task's branch records at a switch, for a CPU's events too. */
bool programs_keep_branches(void);
/* Whether the kernel turns the registers of AMD's IBS into addresses and levels. */
bool programs_get_ibs_data(void);
/* The index of a v1 controller in the kernel's struct css_set. */
int programs_find_controller(const char *name, uint32_t *index, struct cacheblame_error *err);

/* Loads what programs->config needs. Nothing runs yet. Close it also after a failure. */
int programs_load(struct programs *programs, const struct program_sizes *sizes,
		  struct cacheblame_error *err);
int programs_attach(struct programs *programs, struct cacheblame_error *err);
void programs_detach(struct programs *programs);

/* Which of the programs on the scheduler's busy paths are attached. */
enum hooks {
	HOOKS_FOR_GAP,	  /* none */
	HOOKS_FOR_WINDOW, /* all but the one that only serves the comparison of neighbours */
	HOOKS_ALL,
};

int programs_set_hooks(struct programs *programs, enum hooks hooks);
/* Brings detached programs, whose maps have been cleared, to where programs_load() leaves them. */
int programs_restart(struct programs *programs, struct cacheblame_error *err);
/* Accepts a zeroed one. */
void programs_close(struct programs *programs);

int programs_sampler_fd(const struct programs *programs, size_t sampler);

/* Runs the flush on `cpu`, which moves it to programs->epoch. -ENXIO if it is offline. */
int programs_flush(struct programs *programs, int cpu, enum flush_job job);
/* How often the kernel has preempted a program in mid-slice, or skipped one that it had. */
uint64_t programs_preemptions(const struct programs *programs);
/* The mappings that the target made and the loader was not told of. */
uint64_t programs_unreported_mappings(const struct programs *programs);
int programs_iterate_tasks(struct programs *programs, enum iter_job job,
			   struct cacheblame_error *err);
/* Brings every entry's `queued_ns` and its tail up to date. */
int programs_fetch_queued(const struct programs *programs);

typedef int open_wait_fn(const struct open_wait *wait, void *context);
/* Visits the waits that are open at control->stop_ns. */
int programs_open_waits(struct programs *programs, open_wait_fn *visit, void *context);

/* As ring_buffer__new(), which would print why it failed. */
struct ring_buffer *ring_open(int map, int (*on_record)(void *, void *, size_t), void *context);

typedef int map_entry_fn(const void *key, const void *value, void *context);
/* Visits a hash map's entries, many to a system call. Returns the first result that is not 0. */
int map_for_each(int map, size_t key_size, size_t value_size, map_entry_fn *visit, void *context);
