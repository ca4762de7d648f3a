// SPDX-License-Identifier: BSD-2-Clause
#include "pprof/range.h"

#include "base/append.h"
#include "profile/coverage.h"

/* The longest profile of `serve` is five minutes, and naming its functions may take some more. */
#define STORED_WITHIN_NS (NS_PER_S * 15 * 60)

struct range_reader {
	const struct profile_files *files;
	size_t next;
	struct coverage coverage;
	size_t nr_skipped;
	struct cacheblame_error first_skipped;
	bool mismatch_is_next; /* a failure would be that of adding the profile that was just read
				*/
};

/* By the name alone, so that a month of profiles costs no more than the hour that is asked for. */
static bool is_far_off(const struct profile_file *file, struct time_range range)
{
	return file->stored_ns &&
	       (file->stored_ns + NS_PER_S < range.since_ns ||
		(range.until_ns && file->stored_ns > range.until_ns + STORED_WITHIN_NS));
}

static int read_recording(const char *path, struct profile **part, struct cacheblame_error *err)
{
	int ret = profile_read(path, part, err);

	if (ret || ((*part)->snapshot->wall_ns &&
		    !warnings_have(&(*part)->snapshot->warnings, "exported-sum")))
		return ret;
	profile_free(take(*part));
	return fail(err, -ENODATA, "%s has no time of its own, as with a sum of profiles", path);
}

static int consider(struct range_reader *reader, const struct profile_file *file,
		    struct profile **wanted, struct cacheblame_error *err)
{
	CLEANUP(profile_freep) struct profile *part = NULL;
	struct time_range span = { file->stored_ns, file->stored_ns };
	struct cacheblame_error why;
	int ret = is_far_off(file, reader->coverage.range)
			  ? 0
			  : read_recording(file->path, &part, &why);

	if (ret && (ret == -ENOMEM || !file->in_folder))
		return with_remedy(err, fail(err, ret, "%s", why.message), "%s", why.remedy);
	if (ret) {
		if (!reader->nr_skipped++)
			reader->first_skipped = why;
		return 0;
	}
	if (part)
		span = (struct time_range){ part->snapshot->wall_ns,
					    part->snapshot->wall_ns + part->snapshot->duration_ns };
	ret = coverage_add(&reader->coverage, span);
	if (ret > 0)
		*wanted = take(part);
	return ret < 0 ? fail_no_memory(err) : 0;
}

static int next_in_range(void *context, struct profile **part, const char **path,
			 struct cacheblame_error *err)
{
	struct range_reader *reader = context;
	int ret = 0;

	while (!ret && !*part && reader->next < reader->files->list.len) {
		const struct profile_file *file = &reader->files->list.at[reader->next++];

		*path = file->path;
		ret = consider(reader, file, part, err);
	}
	reader->mismatch_is_next = *part;
	return ret;
}

static int fail_empty(struct range_reader *reader, struct cacheblame_error *err)
{
	const struct cacheblame_error *why = &reader->first_skipped;
	int ret;

	if (reader->nr_skipped == reader->files->list.len)
		return with_remedy(err, fail(err, why->code, "%s", why->message), "%s",
				   why->remedy);
	ret = coverage_fail_empty(&reader->coverage, err);
	if (err && reader->nr_skipped)
		append(err->message, sizeof(err->message),
		       ", unless in a file that is left out: %s", why->message);
	return ret;
}

static int advise_on_mismatch(const struct range_reader *reader, int failure,
			      struct cacheblame_error *err)
{
	const struct time_range *latest =
		&reader->coverage.inside.at[reader->coverage.inside.len - 1];

	return with_remedy(err, failure,
			   "what is measured changed by %s; end the range there, or begin it there",
			   moment_text(latest->since_ns));
}

/* Each profile words a warning with figures of its own, and there may be hundreds. */
static int condense(struct warnings *warnings)
{
	CLEANUP(warnings_free) struct warnings all = *warnings;
	CLEANUP(dict_free) DICT(char, size_t) counts = {};

	*warnings = (struct warnings){};
	array_for_each(warning, &all.list) {
		size_t *count = dict_get(&counts, warning->code);

		if (!count)
			return -ENOMEM;
		++*count;
	}
	array_for_each(warning, &all.list) {
		size_t *count = dict_find(&counts, warning->code);
		char more[64] = "";

		if (*count > 3)
			snprintf(more, sizeof(more), " (and %zu more like this)", *count - 1);
		if (*count &&
		    warnings_add(warnings, warning->code, "%.700s%s", warning->message, more))
			return -ENOMEM;
		*count = *more ? 0 : *count;
	}
	return 0;
}

static int describe(struct range_reader *reader, struct profile *profile)
{
	struct warnings *warnings = &profile->snapshot->warnings;

	if (condense(warnings) || coverage_warn(&reader->coverage, &profile->range, warnings))
		return -ENOMEM;
	profile->snapshot->wall_ns = reader->coverage.inside.at[0].since_ns;
	if (!reader->nr_skipped)
		return 0;
	return warnings_add(warnings, "profiles-skipped",
			    "%zu %s left out, which may be of this range: %s", reader->nr_skipped,
			    reader->nr_skipped == 1 ? "file is" : "files are",
			    reader->first_skipped.message);
}

static void reader_free(struct range_reader *reader)
{
	coverage_free(&reader->coverage);
}

int profiles_load_range(const struct profile_files *files, struct time_range range,
			const struct profile_filter *filter, struct profile **profile,
			struct cacheblame_error *err)
{
	CLEANUP(reader_free)
	struct range_reader reader = { .files = files, .coverage.range = range };
	CLEANUP(profile_freep) struct profile *sum = NULL;
	int ret = profiles_load_from(next_in_range, &reader, filter, &sum, err);

	if (ret == -EINVAL && reader.mismatch_is_next)
		return advise_on_mismatch(&reader, ret, err);
	if (ret)
		return ret;
	if (!sum)
		return fail_empty(&reader, err);
	if (describe(&reader, sum))
		return fail_no_memory(err);
	*profile = take(sum);
	return 0;
}
