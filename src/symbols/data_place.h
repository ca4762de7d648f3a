/* SPDX-License-Identifier: BSD-2-Clause */
/* What a data address belonged to when it was sampled. */
#pragma once

#include "base/util.h"

/* Profiles store the numbers, so a new one comes last. */
enum data_class {
	DATA_UNKNOWN,
	DATA_GLOBAL,
	DATA_HEAP,
	DATA_STACK,
	DATA_FILE,
	DATA_ANONYMOUS,
	DATA_KERNEL,
	DATA_CLASSES,
};

/* The strings last until the symbolizer's next call. */
struct data_place {
	enum data_class class;
	bool is_first_stack;	/* that of the process's first thread */
	const char *name;	/* a file's path, or a global's symbol; else NULL */
	const char *section;	/* of a global that has no symbol */
	struct code_file *file; /* of a global */
	const void *maker;	/* of anonymous memory, as its allocation had it */

	uint64_t start; /* of the variable or the mapping, in the process */
	uint64_t size;
	uint64_t linked_start; /* where the linker put a global */

	uint64_t mapping; /* differs for each file, and for each call that mapped other memory */
	/* Equal exactly where two addresses are the same byte. `memory` is 0 if that is unknown. */
	uint64_t memory;
	uint64_t position;
};

/* A call that mapped memory, or moved it. */
struct allocation_call {
	int pid;
	uint64_t time_ns;
	uint64_t start;
	uint64_t size;
	uint64_t moved_from;   /* 0 if it is new */
	enum data_class class; /* unknown where the kernel's own record has to tell */
	bool is_break;	       /* it moved the end of the heap */
	bool is_fixed;	       /* at an address that the caller chose */
	const void *maker;     /* whatever the caller knows it by; may be NULL */
};
