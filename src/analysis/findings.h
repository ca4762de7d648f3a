/* SPDX-License-Identifier: BSD-2-Clause */
/* The few things about a profile that can be said in a sentence, and that its data supports. */
#pragma once

#include "analysis/hotspots.h"
#include "analysis/wait_groups.h"

#define LEAST_SAMPLES 100
/* Below this share of all samples, a function is not the first thing to know. */
#define LEAST_FUNCTION 0.20

enum finding_kind {
	FINDING_RELOAD,	  /* many of a victim's misses come after waking */
	FINDING_PRESSURE, /* a neighbour may be or is behind its misses, whenever they come */
	FINDING_DELAY,
	FINDING_BLOCKING, /* on a disk, a lock or a reader */
	FINDING_INTERRUPTS,
	FINDING_FALSE_SHARING,
	FINDING_TRUE_SHARING,
	FINDING_SMALL_PAGES, /* TLB misses fall in a large region without huge pages */
	FINDING_REMOTE_MEMORY,
	FINDING_SCATTERED, /* a type's hot members lie on more lines than they need */
	FINDING_DILUTED,   /* they are a small part of it */
	FINDING_FUNCTION,
};

extern const char *const finding_codes[FINDING_FUNCTION + 1];

/* Its owners borrow from the snapshot. One that it does not name is of the idle kind. */
struct finding {
	enum finding_kind kind;
	char message[1024];	       /* holds raw names */
	const struct aliases *aliases; /* of the two */
	struct owner victim;
	struct owner neighbour;
	enum cacheblame_evidence evidence; /* against that neighbour */
	uint64_t lost_ns;		   /* by the victim; 0 if that is not known */
	double share;			   /* of the profile's events that it accounts for */
	struct wait_group_key wait;	   /* the longest of those in which the victim blocks */
	bool is_own_doing; /* the victim waited behind its own threads or namesakes */
};

/* A zeroed one is empty. */
struct findings {
	ARRAY(struct finding) list; /* by the time that they cost, and then by their share */
	const struct aliases *aliases;
};

/* `functions` is of `weighted`, which is of samples; any of the three may be empty. */
int findings_collect(struct findings *findings, const struct snapshot *snapshot, size_t event,
		     const struct weighted_stacks *weighted, const struct hotspots *functions,
		     const struct wait_groups *waits);
bool findings_have(const struct findings *findings, enum finding_kind kind);
/* Also serves as CLEANUP(findings_free). */
void findings_free(struct findings *findings);

static inline bool finding_names_neighbour(const struct finding *finding)
{
	return finding->neighbour.kind == CACHEBLAME_KIND_TASK;
}
