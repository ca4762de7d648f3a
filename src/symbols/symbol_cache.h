/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The tables that one symbolizer has read, kept for the next: those of the kernel, and of files up
 * to a limit. It holds no file open. Only one thread may use it at a time.
 */
#pragma once

#include "base/error.h"
#include "symbols/code_file.h"
#include "symbols/kernel.h"

struct symbol_cache;

int symbol_cache_open(struct symbol_cache **opened, struct cacheblame_error *err);
/* Accepts NULL. */
void symbol_cache_free(struct symbol_cache *cache);

/* Reads the kernel's symbols now, rather than at the first need. */
void symbol_cache_read_kernel(struct symbol_cache *cache);
/* For a `kernel` that is new, and gets every notice of generated code from now on. */
void symbol_cache_take_kernel(struct symbol_cache *cache, struct kernel *kernel);
void symbol_cache_put_kernel(struct symbol_cache *cache, struct kernel *kernel);

/* `key` stands for the file's contents. `file` has just been opened, and has no tables yet. */
void symbol_cache_take_file(struct symbol_cache *cache, const void *key, size_t key_size,
			    struct code_file *file);
/* May take the tables, and leaves the rest of `file` to be cleared. */
void symbol_cache_put_file(struct symbol_cache *cache, const void *key, size_t key_size,
			   struct code_file *file);
/* Drops the tables of files that are too old, and then the least recent, to fit in `bytes`. */
void symbol_cache_trim(struct symbol_cache *cache, size_t bytes);
