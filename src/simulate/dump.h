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
};

struct dump_call {
	struct dump_place place;
	struct dump_counts counts;	 /* of everything below the call */
	struct dump_call *next;		 /* into the same context */
	const struct location *location; /* for the caller to keep the place's name in */
};

enum dump_trigger {
	DUMP_AT_EXIT,
	DUMP_BEFORE_FORK,
	DUMP_BEFORE_EXEC,
};

struct dump_head {
	char program[NAME_MAX + 1]; /* without its directory */
	enum dump_trigger trigger;
	/* On a clock of basic blocks, which a forked child takes over and exec resets. */
	uint64_t began;
	uint64_t ended;
};

struct dump_call_key {
	struct dump_place from;
	struct dump_context *to;
};

/* A zeroed one is empty. */
struct dump {
	struct dump_head head;
	struct dump_counts total;
	ARRAY(struct dump_cost) costs;
	DICT(uint64_t, struct dump_context) contexts;
	DICT(struct dump_call_key, struct dump_call) calls;
	DICT(uint64_t, const char *) objects;
};

/* The options with which callgrind writes what dump_read() takes. */
#define DUMP_FORMAT_OPTIONS \
	"--dump-instr=yes", "--dump-line=no", "--compress-mangled=yes", "--demangle=no"

/*
 * Paths are interned in `paths`. Fails with -EBADMSG for a file that is cut short, or whose lines
 * do not add up to its total. Free `dump` in any case.
 */
int dump_read(struct dump *dump, FILE *file, const struct simulated_events *events,
	      struct string_set *paths);
void dump_free(struct dump *dump);

static inline void dump_counts_add(struct dump_counts *into, const struct dump_counts *from)
{
	for (size_t i = 0; i < NR_SIMULATED_EVENTS; i++)
		into->of[i] += from->of[i];
}
