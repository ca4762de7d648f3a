/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A file that is written whole or not at all. Open it before the work, so that a bad path is found
 * in time. Until it is committed it has no name, so not even SIGKILL leaves a part of it behind.
 * A symbolic link is followed and stays. Devices, pipes and /dev/stdout are written in place.
 */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"

struct output_file_opts {
	mode_t mode;	   /* before the umask */
	bool keep_access;  /* a file that is replaced passes on its mode and owner instead */
	bool change_owner; /* to `uid` and `gid`, where the file system allows it */
	uid_t uid;
	gid_t gid;
};

/* A zeroed one is closed. */
struct output_file {
	FILE *stream;
	bool in_place;
	char *path; /* as given, for messages */
	int directory;
	char name[NAME_MAX + 1];
	char temporary[32]; /* its name meanwhile, on a file system that needs one */
};

int output_file_open(struct output_file *file, const char *path,
		     const struct output_file_opts *opts, struct cacheblame_error *err);
/* Fails if any write to `stream` did, and then the old file stays. Closes `file` either way. */
int output_file_commit(struct output_file *file, struct cacheblame_error *err);
/* Drops whatever was not committed; also serves as CLEANUP(output_file_close). */
void output_file_close(struct output_file *file);
