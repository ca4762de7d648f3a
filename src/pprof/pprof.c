// SPDX-License-Identifier: BSD-2-Clause
/* Profile files: reading and writing them, and telling what a file is when it is not one. */
#include "pprof/pprof.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/output_file.h"
#include "pprof/format.h"
#include "pprof/gzip.h"

#define SMALLER_REMEDY "try: a shorter recording, or a longer period (`period`)"

static const struct lookalike {
	const char *magic;
	const char *what;
	const char *remedy;
} lookalikes[] = {
	{ "PERFILE2", "a perf.data file",
	  "try: perf report, or record again with cacheblame record" },
	{ "2ELIFREP", "a perf.data file",
	  "try: perf report, or record again with cacheblame record" },
	{ "\177ELF", "a program or a core dump", "try: cacheblame record -- PROGRAM" },
	{ "{", "JSON", "a profile is the file that cacheblame record writes" },
	{ "SQLite format 3", "an SQLite database", "try: cacheblame history --db FILE" },
	{ "\x28\xb5\x2f\xfd", "compressed with zstd", "try: unzstd first" },
	{ "\xfd"
	  "7zXZ",
	  "compressed with xz", "try: unxz first" },
	{ "BZh", "compressed with bzip2", "try: bunzip2 first" },
	{ "PK\3\4", "a zip archive", "try: unzip first" },
	{ "version https://git-lfs", "a Git LFS pointer", "try: git lfs pull" },
};

struct encoding {
	const struct profile *profile;
	enum type_names names;
};

static int write_message(const void *context, struct gzip_writer *writer)
{
	const struct encoding *encoding = context;

	return message_pack(encoding->profile, encoding->names, writer);
}

int pprof_encode_as(const struct profile *profile, enum type_names names, void **bytes,
		    size_t *size, struct cacheblame_error *err)
{
	int ret = gzip_compress_from(write_message, &(struct encoding){ profile, names }, bytes,
				     size);

	if (ret == -EFBIG)
		return with_remedy(
			err,
			fail(err, ret,
			     "the profile is too large to be read again: a file holds up to %d MiB and %d frames, and counts that take %d MiB to read",
			     (int)(FILE_LIMIT / MIB), (int)FRAME_LIMIT, (int)(PARSE_LIMIT / MIB)),
			SMALLER_REMEDY);
	return ret ? fail_no_memory(err) : 0;
}

int pprof_encode(const struct profile *profile, void **bytes, size_t *size,
		 struct cacheblame_error *err)
{
	return pprof_encode_as(profile, NAMES_OWN, bytes, size, err);
}

int pprof_write_bytes(const void *bytes, size_t size, const char *path,
		      struct cacheblame_error *err)
{
	const struct output_file_opts opts = { .mode = 0600 };
	CLEANUP(output_file_close) struct output_file file = {};
	int ret = output_file_open(&file, path, &opts, err);

	if (ret)
		return ret;
	fwrite(bytes, 1, size, file.stream);
	return output_file_commit(&file, err);
}

int pprof_write(const struct profile *profile, const char *path, struct cacheblame_error *err)
{
	CLEANUP(freep) void *bytes = NULL;
	size_t size = 0;

	return pprof_encode(profile, &bytes, &size, err)
		       ?: pprof_write_bytes(bytes, size, path, err);
}

/* A message opens with the tag of one of its fields, which is a number or has a length. */
static bool is_field_tag(unsigned char byte)
{
	return byte >= 8 && byte < 128 && (byte % 8 == 0 || byte % 8 == 2);
}

/* Judges a file by its first bytes, so that a huge one of another kind is not read to its end. */
static int check_opening(const unsigned char *bytes, size_t size, struct cacheblame_error *err)
{
	if (!size)
		return fail(err, -EBADMSG, "it is empty");
	for (size_t i = 0; i < ARRAY_SIZE(lookalikes); i++) {
		const struct lookalike *other = &lookalikes[i];
		size_t length = strlen(other->magic);

		if (size >= length && memcmp(bytes, other->magic, length) == 0)
			return with_remedy(err,
					   fail(err, -EMEDIUMTYPE,
						"it is %s, not a cacheblame profile", other->what),
					   "%s", other->remedy);
	}
	if (!gzip_detect(bytes, size) && !is_field_tag(bytes[0]))
		return fail(err, -EBADMSG, "it is not a profile");
	return 0;
}

static int fail_too_large(struct cacheblame_error *err)
{
	return fail(err, -EFBIG, "it is larger than the limit of %d MiB", (int)(FILE_LIMIT / MIB));
}

static int decode(const void *bytes, size_t size, struct profile **profile,
		  struct cacheblame_error *err)
{
	CLEANUP(freep) void *expanded = NULL;
	int ret = size > FILE_LIMIT ? fail_too_large(err) : check_opening(bytes, size, err);

	if (ret)
		return ret;
	if (!gzip_detect(bytes, size))
		return message_unpack(bytes, size, profile, err);
	ret = gzip_expand(bytes, size, &expanded, &size, err) ?: check_opening(expanded, size, err);
	if (ret)
		return ret;
	if (gzip_detect(expanded, size))
		return with_remedy(err, fail(err, -EMEDIUMTYPE, "it was gzipped twice"),
				   "try: gunzip it once");
	return message_unpack(expanded, size, profile, err);
}

static const char *usual_remedy(int code)
{
	switch (code) {
	case -ENOMEM:
	case -EFBIG:
		return SMALLER_REMEDY;
	case -EACCES:
		return "try: sudo   (a new profile can be read by its owner alone)";
	default:
		return "try: a file as cacheblame record wrote it, or record again";
	}
}

static int name_the_file(int ret, const char *name, struct cacheblame_error *err)
{
	struct cacheblame_error cause;

	if (!ret || !err)
		return ret;
	cause = *err;
	error_set(err, ret, false, "cannot read %.256s: %s", name, cause.message);
	error_set_remedy(err, "%s", *cause.remedy ? cause.remedy : usual_remedy(ret));
	return ret;
}

int pprof_decode(const void *bytes, size_t size, const char *name, struct profile **profile,
		 struct cacheblame_error *err)
{
	return name_the_file(decode(bytes, size, profile, err), name, err);
}

static int fail_system(struct cacheblame_error *err)
{
	int code = errno;
	char cause[128];

	return fail(err, -code, "%s", strerror_r(code, cause, sizeof(cause)));
}

/* The file may be a pipe, whose size is not known beforehand. */
static int read_all(FILE *file, unsigned char **bytes, size_t *size, struct cacheblame_error *err)
{
	struct stat status;

	if (fstat(fileno(file), &status))
		return fail_system(err);
	for (size_t capacity = 65536; !feof(file); capacity = MIN(2 * capacity, FILE_LIMIT + 1)) {
		unsigned char *larger = realloc(*bytes, capacity);
		int ret;

		if (!larger)
			return fail_no_memory(err);
		*bytes = larger;
		*size += fread(larger + *size, 1, capacity - *size, file);
		ret = ferror(file) ? fail_system(err) : check_opening(larger, *size, err);
		if (ret)
			return ret;
		if (MAX(*size, (uint64_t)status.st_size) > FILE_LIMIT)
			return fail_too_large(err);
	}
	return 0;
}

int pprof_read_stream(FILE *file, const char *name, struct profile **profile,
		      struct cacheblame_error *err)
{
	CLEANUP(freep) unsigned char *bytes = NULL;
	size_t size = 0;

	return name_the_file(read_all(file, &bytes, &size, err), name, err)
		       ?: pprof_decode(bytes, size, name, profile, err);
}

int pprof_read(const char *path, struct profile **profile, struct cacheblame_error *err)
{
	CLEANUP(fclosep) FILE *file = fopen(path, "re");

	if (!file)
		return name_the_file(fail_system(err), path, err);
	return pprof_read_stream(file, path, profile, err);
}
