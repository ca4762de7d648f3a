/* SPDX-License-Identifier: BSD-2-Clause */
/* Managed runtimes, which name their code for profilers only if they are started with flags. */
#pragma once

#include "base/dict.h"
#include "symbols/user_stack.h"

struct process;

struct runtime {
	const char *name;
	const char *files[3]; /* patterns for the name of a file that holds it */
	const char
		*interpreter; /* the function that stands in for code that has no names, or NULL */
	const char *names_remedy;
	const char
		*names_flags[2]; /* a process that has all of these has been asked for names... */
	const char *remedy_if_asked;	/* ...and gets this advice instead */
	const char *frame_pointer_flag; /* if its code keeps none without one */
	/* What a launched command needs in its environment. */
	const char *variable;
	const char *value;
	bool value_is_options; /* which may stand beside the user's own */
};

#define NR_RUNTIMES 4
extern const struct runtime runtimes[NR_RUNTIMES];

/* What is known of a process whose JIT code was sampled. */
struct runtime_use {
	const struct runtime *runtime; /* NULL if none was recognised */
	bool lacks_frame_pointers;
	bool asked_for_names;
	uint64_t since_ns; /* of the program that was looked at */
	size_t nr_mappings;
};

DEFINE_DICT(runtime_uses, int, struct runtime_use); /* by pid */

/* Fails only for lack of memory. */
int runtimes_recognise(struct runtime_uses *uses, const struct process *process,
		       const struct user_stack *stack);
/* The runtime whose interpreter this function is, or NULL. */
const struct runtime *runtime_of_interpreter(const char *function);
