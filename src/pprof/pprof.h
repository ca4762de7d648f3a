/* SPDX-License-Identifier: BSD-2-Clause */
/* Profiles as gzipped pprof files. docs/profile-format.md describes them. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* How sample types are spelled. Some servers refuse a hyphen, and others split at a colon. */
enum type_names {
	NAMES_OWN,
	NAMES_PORTABLE, /* of letters, digits and '_' alone */
};

/* The bytes of the file. The caller frees them. */
int pprof_encode(const struct profile *profile, void **bytes, size_t *size,
		 struct cacheblame_error *err);
int pprof_encode_as(const struct profile *profile, enum type_names names, void **bytes,
		    size_t *size, struct cacheblame_error *err);
/* Each writes the file whole or not at all, with mode 0600. */
int pprof_write_bytes(const void *bytes, size_t size, const char *path,
		      struct cacheblame_error *err);
int pprof_write(const struct profile *profile, const char *path, struct cacheblame_error *err);

/* `name` is for messages. The bytes are untrusted, and may be gzipped or not. */
int pprof_decode(const void *bytes, size_t size, const char *name, struct profile **profile,
		 struct cacheblame_error *err);
int pprof_read_stream(FILE *file, const char *name, struct profile **profile,
		      struct cacheblame_error *err);
int pprof_read(const char *path, struct profile **profile, struct cacheblame_error *err);
