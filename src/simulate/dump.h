/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * One file of callgrind's: the counts of a process since its last dump, by instruction and by
 * context. A context is a function together with the chain of functions that called it.
 */
#pragma once

#include "base/array.h"
#include "base/dict.h"
#include "simulate/model.h"

struct dump_counts {
	uint64_t of[NR_SIMULATED_EVENTS]; /* in the order of the chosen events */
};

struct dump_context {
	struct dump_call *calls; /* that lead here */
};

struct dump_place {
	struct dump_context *context;
	const char *object; /* the path of its file; NULL if Valgrind knows none */
	uint64_t address;   /* as the file was linked */
};

struct dump_cost {
	struct dump_place place;
	struct dump_counts counts;
	bool pooled; /* it is one draw, which stands for others too */
};

struct dump_call {
	struct dump_place place;
	struct dump_context *callee;
	struct dump_counts counts;	 /* of everything below the call */
	struct dump_call *next;		 /* into the same context */
	const struct location *location; /* for the caller to keep the place's name in */
};

struct dump_head {
	char program[NAME_MAX + 1]; /* without its directory */
	bool before_fork;
	/* On a clock of basic blocks, which a forked child takes over and exec resets. */
	uint64_t began;
	uint64_t ended;
	struct dump_counts summary; /* within a few of the total */
	uint64_t columns[NR_SIMULATED_EVENTS];
};

/*
 * Bounds the number of costs. Counts below their event's quantum are pooled until they reach it,
 * and the pool goes to one of its places, drawn in proportion. Totals stay exact, and nothing is
 * biased. A zeroed one keeps every count in its place.
 */
struct thinning {
	struct dump_counts quantum;
	bool was_used;
	unsigned short seed[3];
};

/* A zeroed one is empty. */
struct dump {
	struct dump_counts total;
	ARRAY(struct dump_cost) costs;
	DICT(uint64_t, struct dump_context) contexts;
	ARRAY(struct dump_call) calls;
	DICT(uint64_t, const char *) objects;
};

/* The options with which callgrind writes what is read here. */
#define DUMP_FORMAT_OPTIONS \
	"--dump-instr=yes", "--dump-line=no", "--compress-mangled=yes", "--demangle=no"

/* These fail with -EBADMSG for a file that is cut short, or whose lines do not add up. */
int dump_read_head(struct dump_head *head, FILE *file, const struct simulated_events *events);
/* Reads on from the head. Paths are interned in `paths`. Free `dump` in any case. */
int dump_read(struct dump *dump, FILE *file, const struct dump_head *head,
	      struct thinning *thinning, struct string_set *paths);
void dump_free(struct dump *dump);

static inline void dump_counts_add(struct dump_counts *into, const struct dump_counts *from)
{
	for (size_t i = 0; i < NR_SIMULATED_EVENTS; i++)
		into->of[i] += from->of[i];
}
