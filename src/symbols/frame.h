/* SPDX-License-Identifier: BSD-2-Clause */
/* A place in the code, before and after it has a name. */
#pragma once

#include "base/util.h"

/* Means the same in every process, and has no padding, so it serves as a dict key. */
struct code_address {
	struct code_file *file; /* a program, a library, the kernel, JIT code; NULL if unmapped */
	uint64_t offset; /* within the file; already moved back into the call, for a caller */
};

/* Why a user stack stops where it does. */
enum stack_end {
	STACK_COMPLETE,	     /* it reaches the start of its thread, or the task has no user side */
	STACK_NOT_WANTED,    /* --unwind none */
	STACK_BROKEN_CHAIN,  /* the frame pointers gave out */
	STACK_TOO_LARGE,     /* it goes on past the bytes that were copied */
	STACK_TOO_DEEP,	     /* it has more frames than the kernel or the CPU records */
	STACK_NO_RULES,	     /* code with neither usable CFI nor a frame pointer */
	STACK_UNREADABLE,    /* its memory or registers could not be read */
	STACK_DROPPED,	     /* the loader fell behind, and only the leaf is left */
	STACK_STILL_WAITING, /* the wait was open at the end */
	STACK_CALLS_WIPED,   /* the branch recorder had room, but had lost the older calls */
	STACK_OF_GUEST,	     /* a virtual machine was running, whose code the host cannot see */
	STACK_SHED,	     /* memory ran short, and at most the leaf is left */
	STACK_ENDS,
};

struct source_line {
	const char *function;	 /* demangled */
	const char *system_name; /* as the linker knows it */
	const char *source;	 /* NULL if unknown */
	uint32_t line;		 /* 0 if unknown */
	uint32_t column;	 /* likewise */

	/* What tells the function from others of its name. */
	const char *home;   /* the file that defines it; NULL if unknown */
	uint32_t home_line; /* 0 if unknown */
	uint32_t ordinal;   /* how many functions before it in the program have the same symbol */
};

#define INLINE_DEPTH_LIMIT 64
#define JIT_PATH "[jit]"

/* Where the linker put a part of a file. All 0 if that is not known. */
struct code_segment {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* of `start`, in the file */
};

/* How many bytes of an address's function lie on each side of it. 0 if that is not known. */
struct code_extent {
	uint32_t before;
	uint32_t after;
};

struct code_name {
	const char *path;     /* of the file, or "[kernel]", "[vdso]", "[unknown]" and the like */
	const char *build_id; /* lower-case hex, or "" */
	uint64_t offset;      /* within that file */
	bool kernel;
	bool named;	 /* false if lines[0] is only "file+0xoffset" */
	size_t nr_lines; /* at least 1 */
	struct source_line lines[INLINE_DEPTH_LIMIT]; /* the innermost inlined function first */
	struct code_segment segment;
	struct code_extent extent;
};
