/* SPDX-License-Identifier: BSD-2-Clause */
/* Benches in an SQLite file. docs/bench.md describes the schema. */
#pragma once

#include "base/output_file.h"
#include "bench/results.h"

#define DEFAULT_DATABASE "cacheblame.db"

/* Oldest first. A zeroed one is empty. */
struct benches {
	ARRAY(struct bench) list;
};

/* Whether database_store() can be expected to work. Makes no file, and stores nothing. */
int database_check(const char *path, struct cacheblame_error *err);
/* All of `bench` or none of it. A file that has to be made is made as `opts` say. */
int database_store(const char *path, const struct output_file_opts *opts, const struct bench *bench,
		   struct cacheblame_error *err);
/* Free `benches` whether or not this fails. */
int database_load(const char *path, struct benches *benches, struct cacheblame_error *err);
/* Also serves as CLEANUP(benches_free). */
void benches_free(struct benches *benches);
