/* SPDX-License-Identifier: BSD-2-Clause */
/* A recording in memory: a snapshot, plus where its samples and waits happened. */
#pragma once

#include "base/moment.h"
#include "collect/sample_key.h"
#include "collect/snapshot.h"
#include "profile/data.h"
#include "symbols/data_field.h"
#include "symbols/frame.h"

/* Kernel code has no file to be an offset in, so its offsets count from here. */
#define KERNEL_START UINT64_C(0xffff000000000000)
#define USER_LIMIT (UINT64_C(1) << 56)

struct mapping {
	const char *path;
	const char *build_id;
	struct code_segment segment; /* which holds all of its locations, if it is known */
};

/*
 * Every string is interned in the snapshot's pool, so equal names are equal pointers. Of a line's
 * strings only `source` and `home` may be NULL, and none is empty.
 */
struct location {
	const struct mapping *mapping;
	uint64_t offset;
	struct code_extent extent; /* no file holds this */
	bool kernel;
	bool named;
	uint32_t nr_lines;
	struct source_line lines[]; /* the innermost inlined function first */
};

/* The locations that were made of addresses, while a profile is built. */
DEFINE_DICT(named_code, struct code_address, const struct location *);

/* A profile's locations by number. A number takes half the room of a pointer, in each frame. */
struct location_list {
	ARRAY(const struct location *) list;
};

/* Read its frames with stack_frame(). */
struct stack {
	const struct location_list *locations;
	enum stack_end end;
	uint32_t nr_kernel;
	uint32_t nr_user;
	uint32_t numbers[]; /* leaf first, so the kernel's come first */
};

/*
 * Weight that no stack stands for belongs to an overflow owner, under a stack of one frame that
 * names the cause, such as "[overflow]" or "[not sampled]".
 */
struct site_key {
	SAMPLE_KEY;
	const struct stack *stack;
	const struct data_access *access; /* NULL for a wait, and for samples without an address */
};

/* A site's key as a profile keeps it, since many sites share all but their stack. */
struct kept_site {
	const struct sample_key *sample; /* interned */
	const struct stack *stack;
	const struct data_access *access;
};

static inline struct site_key site_key_of(const struct kept_site *site)
{
	return (struct site_key){ .sample = *site->sample,
				  .stack = site->stack,
				  .access = site->access };
}

struct sample_sum {
	uint64_t samples;
	uint64_t weight; /* the sum of their periods */
};

/* Short waits are sampled and weighted, so these are estimates unless `samples` equals `waits`. */
struct wait_sum {
	uint64_t samples;
	uint64_t waits;
	uint64_t off_cpu_ns;
	struct curve curves[]; /* one for each event with has_reload, in event order */
};

struct recording {
	enum cacheblame_mode mode;
	enum cacheblame_unwind unwind; /* the one that was used */
	uint64_t frequency;	       /* 0 in period mode */
	char target[256]; /* for people: "the whole machine", "pid 12", a command line */
	char host[72];
	char kernel[72];
	char cpu_model[128];
	char exact_event[32]; /* a miss event that this CPU samples without skid, if it has one */
	bool whole_run;	      /* of a command, from its start until it ended by itself */
};

DEFINE_SET(function_set, const char *);
DEFINE_SET(layout_set, struct data_layout);

struct profile {
	struct snapshot *snapshot; /* owned; its tasks are processes in cgroups */
	struct recording recording;
	SET(struct mapping) mappings;
	DICT(struct location, uint32_t) locations; /* the number of each */
	struct location_list numbered;
	SET(struct sample_key) sample_keys;
	SET(struct stack) stacks;
	DICT(struct kept_site, struct sample_sum) samples; /* one sum for each event */
	DICT(struct kept_site, struct wait_sum) waits;
	struct layout_set layouts;
	SET(struct data_object) objects;
	SET(struct data_access) accesses;
	DICT(const struct location *, struct data_field[FIELD_USES]) fields; /* see fields.h */
	DICT(const struct mapping *, uint64_t) built; /* when its file was written */

	/* Of a profile that was loaded for a report; no file holds these. */
	size_t nr_merged;	 /* the number of profiles in it, if there were several */
	struct time_range range; /* that they were chosen by; zeroes if they were named */
	bool filtered;		 /* some of its processes were left out */
	bool has_focus;		 /* only the sites in `focus` are to be shown */
	SET(const void *) focus; /* entries of `samples` and `waits` */
	struct function_set focus_functions; /* those that were asked for, if any */
};

/* Takes over `snapshot`, also when it fails and returns NULL. */
struct profile *profile_new(struct snapshot *snapshot);
void profile_free(struct profile *profile);
DEFINE_CLEANUP(struct profile *, profile_free)

/* Each finds or adds an entry, copying what it is given. NULL when out of memory. */
const struct location *profile_location(struct profile *profile, const struct code_name *name,
					uint64_t offset);
/* `frames` are this profile's: leaf first, with kernel locations before the user's. */
const struct stack *profile_stack(struct profile *profile, const struct location *const *frames,
				  size_t depth, enum stack_end end);
struct sample_sum *profile_samples(struct profile *profile, struct site_key key);
struct wait_sum *profile_wait(struct profile *profile, struct site_key key);

const struct mapping *profile_mapping(struct profile *profile, struct mapping mapping);
/* As profile_location(), for a mapping and strings that are in this profile already. */
const struct location *profile_add_location(struct profile *profile, const struct location *head,
					    const struct source_line *lines);
/* The stack of one frame, such as "[overflow]", for weight that has no stack of its own. */
const struct stack *profile_placeholder(struct profile *profile, const char *name);

bool profile_has_threads(const struct profile *profile);
/* For people. */
const char *why_no_threads(const struct profile *profile);

/* Makes each inlined call a part of its host, at the line of the call. For a finished profile. */
void profile_fold_inlined(struct profile *profile);

/* The number of curves in each wait_sum. Set `has_reload` before adding the first wait. */
size_t profile_nr_curves(const struct profile *profile);
/* Which of them belongs to `event`, or -1. */
int profile_curve_of(const struct profile *profile, size_t event);

static inline size_t stack_depth(const struct stack *stack)
{
	return (size_t)stack->nr_kernel + stack->nr_user;
}

static inline const struct location *stack_frame(const struct stack *stack, size_t depth)
{
	return stack->locations->list.at[stack->numbers[depth]];
}

struct stack_ending {
	const char *name;   /* in JSON and in files */
	const char *marker; /* stands in for the missing frames at the root; NULL if none is due */
	const char *reason; /* for people */
};

extern const struct stack_ending stack_endings[STACK_ENDS];

/* What stands at the root for frames that are missing, or NULL. Equal ones are equal pointers. */
const char *stack_marker(const struct stack *stack);

/* The spellings of JSON, files and options. */
extern const char *const recording_mode_names[CACHEBLAME_MODE_BOTH + 1];
extern const char *const recording_unwind_names[CACHEBLAME_UNWIND_NONE + 1];
extern const char *const wait_cause_names[2]; /* by site_key.preempted */
