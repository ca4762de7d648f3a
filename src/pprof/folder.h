/* SPDX-License-Identifier: BSD-2-Clause */
/* A folder of profiles, such as `serve` keeps. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#define STORED_NAME_SIZE 64

struct profile_file {
	char *path;
	uint64_t size;
	uint64_t stored_ns; /* by its name, which `serve` gives it just after its end; or 0 */
	bool in_folder;	    /* it was found, and not asked for by name */
};

/* A zeroed one is empty. */
struct profile_files {
	ARRAY(struct profile_file) list;
};

/* "cacheblame-TIME.pb.gz". Returns `name`. */
const char *stored_profile_name(uint64_t wall_ns, char name[STORED_NAME_SIZE]);

/* Adds the folder's regular files *.pb.gz, in the order of their names. */
int profile_files_add_folder(struct profile_files *files, const char *path,
			     struct cacheblame_error *err);
/* The same for a folder. Anything else is added as it is. */
int profile_files_add(struct profile_files *files, const char *path, struct cacheblame_error *err);
/* Also serves as CLEANUP(profile_files_free). */
void profile_files_free(struct profile_files *files);
