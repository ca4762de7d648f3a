/* SPDX-License-Identifier: BSD-2-Clause */
/* Follows what each process has mapped, and turns its addresses and stack bytes into frames. */
#pragma once

#include "base/error.h"
#include "base/warnings.h"
#include "symbols/data_place.h"
#include "symbols/runtimes.h"
#include "symbols/user_stack.h"

struct symbol_cache;
struct symbolizer;

struct symbolizer_opts {
	struct symbol_cache *cache; /* outlives the symbolizer; may be NULL */
	bool follow_all; /* or only those given to symbolizer_follow(), and their offspring */
	bool files_only; /* follow no process, and so need no rights */
	bool debuginfod;
	bool data; /* follow all of their memory, and not only their code */
};

/* Starts reading perf's side-band records on every online CPU. */
int symbolizer_open(const struct symbolizer_opts *opts, struct symbolizer **symbolizer,
		    struct cacheblame_error *err);
void symbolizer_free(struct symbolizer *symbolizer);

/* Readable when side-band records wait. */
int symbolizer_fd(const struct symbolizer *symbolizer);
/* Takes in the side-band records so far. Call it before resolving a sample that is newer. */
int symbolizer_update(struct symbolizer *symbolizer);
/* Opens the side band again on a CPU that came online. */
int symbolizer_watch_cpu(struct symbolizer *symbolizer, int cpu, struct cacheblame_error *err);
/* Reads the mappings of a process that was there before the side band. It may be gone. */
int symbolizer_follow(struct symbolizer *symbolizer, int pid);
/* No sample older than this will come: frees exited processes and replaced mappings. */
void symbolizer_forget_before(struct symbolizer *symbolizer, uint64_t time_ns);

/* Frees the largest tables until they are needed again, unless a cache is to get them. */
void symbolizer_drop_tables(struct symbolizer *symbolizer);
/* Whether they go to a cache, for the next symbolizer. */
bool symbolizer_keeps_tables(const struct symbolizer *symbolizer);
/* The memory that symbols, unwind rules, DWARF and copies of files take. */
uint64_t symbolizer_table_bytes(const struct symbolizer *symbolizer);
/* Until the next call, those may take only this much more. A file past that gets a warning. */
void symbolizer_limit_tables(struct symbolizer *symbolizer, uint64_t bytes);

/* Fails only for lack of memory. Files stay valid until the symbolizer is freed. */
int symbolizer_user_stack(struct symbolizer *symbolizer, const struct user_sample *sample,
			  struct user_stack *stack);
struct code_address symbolizer_kernel_address(struct symbolizer *symbolizer, uint64_t address,
					      bool is_caller);

/* These two fail only for lack of memory. Calls come in the order of their times. */
int symbolizer_allocate(struct symbolizer *symbolizer, const struct allocation_call *call);
int symbolizer_find_data(struct symbolizer *symbolizer, int pid, uint64_t time_ns, uint64_t address,
			 struct data_place *found);
/* As proc_huge_percent(), if the process still runs the program of that time. */
int symbolizer_huge_percent(struct symbolizer *symbolizer, int pid, uint64_t time_ns,
			    const struct data_place *place);

/*
 * The file at `path`, which has names only if it has not changed since `since_ns`. NULL for lack of
 * memory.
 */
struct code_file *symbolizer_open_file(struct symbolizer *symbolizer, const char *path,
				       uint64_t since_ns);
/* The code that the linker put at `address`. */
struct code_address symbolizer_linked_address(struct code_file *file, uint64_t address);

/* Whether the frame can be named only after symbolizer_date(): JIT code changes without notice. */
bool symbolizer_needs_date(struct code_address address);
/* Ties the frame to its samples, which were taken between two times that have passed. */
int symbolizer_date(struct symbolizer *symbolizer, struct code_address *address, uint64_t from_ns,
		    uint64_t until_ns);
/* Call it before a round of naming: a runtime may write its map at the last moment. */
void symbolizer_read_jit_maps(struct symbolizer *symbolizer);

/* The strings in `name` are valid until the next call. */
void symbolizer_name(struct symbolizer *symbolizer, struct code_address address,
		     struct code_name *name);
/* Makes the bytes of a file readable again, if its descriptor was needed for another. */
void symbolizer_reopen(struct symbolizer *symbolizer, struct code_file *file);
/* Reads the debug information of a file, as naming an address in it would. */
void symbolizer_read_lines(struct symbolizer *symbolizer, struct code_file *file);
/* As runtimes_recognise() fills it. */
const struct runtime_uses *symbolizer_runtime_uses(const struct symbolizer *symbolizer);
/* Adds what cost names: hidden kernel addresses, lost side-band records, unreadable files. */
int symbolizer_warnings(const struct symbolizer *symbolizer, struct warnings *warnings);
