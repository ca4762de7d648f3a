/* SPDX-License-Identifier: BSD-2-Clause */
/* From a mapping of a process to the file or the JIT map that names its code. */
#pragma once

#include "symbols/process/processes.h"

/* The thread to ask /proc about, or 0. */
int process_thread_in_proc(const struct processes *processes, const struct process *process);
void process_refresh_root(struct processes *processes, struct process *process);
/* These two fail only for lack of memory. `parent` is that of a fork, or NULL. */
int process_open_jit(struct processes *processes, struct process *process,
		     struct jit_program *parent);
int process_open_backing(struct processes *processes, struct process *process,
			 const struct mapping_span *span, enum effort effort);

/*
 * Whether code is a copy of a file's text takes two steps to check, between which the side band
 * must be read. The first returns LIKENESS_UNCHECKED if there is nothing to check.
 */
enum likeness process_compare_text(struct processes *processes, struct process *process,
				   uint64_t address, uint64_t time_ns);
void process_note_likeness(struct process *process, uint64_t address, uint64_t time_ns,
			   enum likeness likeness);

/* Fails only for lack of memory. `found->file` is NULL if nothing is known to be mapped there. */
int process_find_code(struct processes *processes, struct process *process, uint64_t address,
		      uint64_t time_ns, struct code_address *found);
