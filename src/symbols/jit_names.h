/* SPDX-License-Identifier: BSD-2-Clause */
/* Which line of which JIT map named an address at a given time, across exec and fork. */
#pragma once

#include "base/warnings.h"
#include "symbols/jit_map.h"

/* What the maps leave open about an address. */
enum jit_doubt {
	JIT_NO_DOUBT,
	JIT_AMBIGUOUS, /* it gets no name */
	JIT_RENAMED,   /* it had other names at other times */
	JIT_LATE,      /* its name was written after the sample */
	JIT_DOUBTS,
};

enum jit_round {
	JIT_READ_DUE,
	JIT_READ_ALL,
};

/* A zeroed one needs the first three fields. */
struct jit_names {
	size_t *allowance;
	size_t open_limit;
	bool watch_all; /* or only the maps of programs that were sampled */

	size_t opened;
	DICT(struct jit_source_key, struct jit_source *) sources; /* of running programs */
	struct string_set strings;
	uint64_t polled_ns;
	bool any_urgent;
	int doubted_pids[JIT_DOUBTS]; /* the first of each kind */
};

/* The anonymous code of one process, from a fork or an exec until the next exec or its end. */
struct jit_program;

/* What the map said of an address soon after its sample. Has no padding. */
struct jit_verdict {
	const char *name; /* NULL if it had none yet */
	uint32_t ambiguous;
	uint32_t late;
};

/* After every program is released. */
void jit_names_free(struct jit_names *names);
/* Takes in the lines that were added to the maps. */
void jit_names_read(struct jit_names *names, enum jit_round round);

/* `parent`, which may be NULL, forked it at `since_ns`. NULL for lack of memory. */
struct jit_program *jit_program_new(struct jit_names *names, struct root *root,
				    const struct proc_identity *identity, uint64_t since_ns,
				    struct jit_program *parent);
/* These six accept NULL. */
void jit_program_note_mapping(struct jit_program *program, uint64_t start, uint64_t end,
			      uint64_t time_ns);
void jit_program_note_sample(struct jit_program *program);
void jit_program_read_soon(struct jit_program *program);
void jit_program_end(struct jit_program *program, uint64_t time_ns);
/* No more samples will come: reads the map for the last time, and lets go of the file. */
void jit_program_retire(struct jit_program *program);
void jit_program_release(struct jit_program *program);

/* For samples between two times that have passed. Fails only for lack of memory. */
int jit_program_judge(struct jit_program *program, uint64_t address, uint64_t from_ns,
		      uint64_t until_ns, struct jit_verdict *verdict);
/* The name in the light of all that the map has said since, or NULL. */
const char *jit_program_name(struct jit_program *program, uint64_t address,
			     const struct jit_verdict *verdict);
/* Why its map was not read, as -errno, or 0. */
int jit_program_trouble(const struct jit_program *program);
int jit_names_warnings(const struct jit_names *names, struct warnings *warnings);
