/* SPDX-License-Identifier: BSD-2-Clause */
/* One code_file for all the processes that map the same program, within a budget of descriptors. */
#pragma once

#include "symbols/code_file.h"
#include "symbols/process/mapped_file.h"

struct symbol_cache;

struct file_cache {
	DICT(struct file_key, struct code_file) files;	    /* by build id, or else by inode */
	DICT(struct inode_id, struct code_file *) by_inode; /* as mappings name them */
	struct symbol_cache *kept; /* gives and gets the files' tables; may be NULL */
	struct roots roots;
	struct allowance allowance;
	struct allowance withheld; /* from that, while memory is short */
	size_t open_limit;
	size_t opened; /* at least as many as are open */
	struct jit_names jit_names;
	uint64_t nr_jits;
};

/* Call file_cache_free() even after a failure, and after releasing every file and root. */
int file_cache_init(struct file_cache *cache);
void file_cache_free(struct file_cache *cache);

/* As symbolizer_table_bytes() and symbolizer_limit_tables(). */
uint64_t file_cache_bytes(const struct file_cache *cache);
void file_cache_limit(struct file_cache *cache, uint64_t bytes);

/* The file of a mapping, held, if it is known without a search. */
struct code_file *file_cache_recall(struct file_cache *cache, const struct mapping_span *span);
/*
 * Searches for the file of `search->span` and stores it in the backing. With full effort there
 * always is one, if only to carry the path. Fails only for lack of memory.
 */
int file_cache_open(struct file_cache *cache, const struct file_search *search);
/* For the anonymous code of a process; held. */
struct code_file *file_cache_add_jit(struct file_cache *cache);
/* Opens a file again that was closed to save a descriptor, if its path still leads to it. */
void file_cache_reopen(struct file_cache *cache, struct code_file *file);
/* Lets go of what no process has mapped for a while. */
void file_cache_trim(struct file_cache *cache);
