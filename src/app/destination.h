/* SPDX-License-Identifier: BSD-2-Clause */
/* The options that say where results go and in what form, and the place that they describe. */
#pragma once

#include "app/options.h"
#include "base/output_file.h"
#include "base/warnings.h"
#include "output/output.h"

struct output_settings {
	enum format format;
	const char *path; /* NULL or "-" for standard output */
	const char *sort;
	size_t top;
	char separator;
};

/* Each fills a struct output_settings. Take one of the first three, and what else applies. */
extern const struct option_group format_options;	/* --format table|json|csv, -j */
extern const struct option_group chart_format_options;	/* the same, with html */
extern const struct option_group diff_format_options;	/* the same, with folded and html */
extern const struct option_group report_format_options; /* those, and pprof */
extern const struct option_group output_path_options;	/* -o */
extern const struct option_group table_options;		/* --sort, --top */

/* A zeroed one is closed. */
struct destination {
	struct output out;
	struct output_file file;
	FILE *pipe; /* the stream of `out`, where that leads to a pipe */
};

/* For a command that reads `inputs`: refuses to overwrite one, and a page on a terminal. */
int destination_check(const struct output_settings *settings, const char *const *inputs,
		      size_t nr_inputs, struct cacheblame_error *err);
/* Call it before the work. A new file belongs to the user who called sudo. */
int destination_open(struct destination *destination, const struct output_settings *settings,
		     struct cacheblame_error *err);
/* A table that is kept in a file must not be parted from its warnings. */
void destination_add_warnings(const struct destination *destination,
			      const struct warnings *warnings);
/* Pushes out what was written so far, and fails if any of it could not be. */
int destination_flush(struct destination *destination, struct cacheblame_error *err);
/* The same for the last time: a file appears under its name. */
int destination_commit(struct destination *destination, struct cacheblame_error *err);
/* Drops a file that was not committed; also serves as CLEANUP(destination_close). */
void destination_close(struct destination *destination);

/* NULL, "-" and the usual names of standard output. */
bool is_standard_output(const char *path);
/* A table on `file`, with the width and style of its terminal if it is one. */
struct output output_on(FILE *file);
/* For a file of `mode` that belongs to the user who called sudo, if any. */
struct output_file_opts callers_file(mode_t mode);
