/* SPDX-License-Identifier: BSD-2-Clause */
/* Which program each process ran when, and what it had mapped. */
#pragma once

#include "symbols/file_cache.h"
#include "symbols/process/data_space.h"
#include "symbols/process/side_band.h"

struct recent_fork {
	int pid;
	uint64_t time_ns;
};

/* One process from a fork or an exec until the next exec, or its end. */
struct process {
	int pid;
	int tid; /* a thread that was alive lately, for /proc */
	uint64_t since_ns;
	uint64_t until_ns;
	uint64_t loaded_ns;	  /* when its exec mapped the vDSO, as one of the last steps */
	uint64_t search_after_ns; /* until then, unknown code does not have /proc read again */
	uint64_t program_inode;
	bool execed;
	bool sampled;
	bool followed; /* its files are opened as soon as they are mapped */
	bool may_have_exited;
	bool refused;		     /* we may not read its mappings */
	bool incomplete;	     /* only /proc knows what it mapped before... */
	uint64_t unchanged_since_ns; /* ...this time, from which on the side band has seen all */
	struct address_space space;
	struct data_space data; /* these two only if data is followed */
	ARRAY(struct recent_fork) forks;
	struct root *root;	       /* resided in; NULL if it is not known */
	struct code_file *jit;	       /* held; NULL until it has anonymous code */
	struct proc_identity identity; /* as far as its JIT map has needed it */
	struct process *earlier;
};

/* A new mapping that may be a copy of text, and is best checked before its process ends. */
struct new_copy {
	int pid;
	uint64_t address;
	uint64_t time_ns;
};

struct processes {
	DICT(int, struct process *) newest; /* by pid; each leads to the earlier ones */
	struct file_cache *files;
	bool follow_all;
	bool follow_data;
	bool has_proc;
	ARRAY(struct new_copy) new_copies; /* for the reader to clear */
	bool sampled_unknown_copy;
	uint64_t unchanged_since_ns; /* for those of which nothing is known yet */
};

void processes_free(struct processes *processes);
int processes_apply(struct processes *processes, const struct notice *notice);
int processes_note_gap(struct processes *processes, struct gap gap);
void processes_forget_before(struct processes *processes, uint64_t time_ns);

/* The latest process with this pid; a new, incomplete one if there is none. */
struct process *processes_get(struct processes *processes, int pid);
/* Among `latest` and those before it, the one that ran at that time, or NULL. */
struct process *process_at(struct process *latest, uint64_t time_ns);

/* Whether the task is within exec(), and its registers are still those of the old program. */
bool process_is_loading(const struct process *process, uint64_t leaf_address, uint64_t time_ns);

/* Completing takes two steps, between which the side band must be read. */
int process_read_proc(struct processes *processes, struct process *process,
		      struct proc_reading *reading);
int process_complete(struct processes *processes, struct process *process,
		     const struct proc_reading *reading);
