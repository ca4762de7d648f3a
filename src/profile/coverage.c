// SPDX-License-Identifier: BSD-2-Clause
#include "profile/coverage.h"

#include "base/append.h"
#include "base/duration.h"

/* From this share on, the sums can pass for those of the whole range. */
#define NEARLY_ALL 0.99

struct gaps {
	uint64_t usual_ns; /* from one recording to the next; 0 if that is not known */
	size_t count;
	struct time_range longest;
};

static uint64_t length_of(struct time_range range)
{
	return sub_or_zero(range.until_ns, range.since_ns);
}

int coverage_add(struct coverage *coverage, struct time_range span)
{
	const struct time_range *range = &coverage->range;

	if (array_append(&coverage->ends, span.until_ns))
		return -ENOMEM;
	if (span.until_ns <= range->since_ns) {
		coverage->before_ns = MAX(coverage->before_ns, span.until_ns);
		return 0;
	}
	if (range->until_ns && span.since_ns >= range->until_ns) {
		coverage->after_ns = MIN(coverage->after_ns ?: UINT64_MAX, span.since_ns);
		return 0;
	}
	return array_append(&coverage->inside, span) ?: 1;
}

int coverage_fail_empty(const struct coverage *coverage, struct cacheblame_error *err)
{
	uint64_t since = coverage->range.since_ns, until = coverage->range.until_ns;
	char nearest[256] = "";
	int ret;

	if (since && until)
		ret = fail(err, -ENOENT, "there is no profile from %s",
			   time_range_text(since, until));
	else
		ret = fail(err, -ENOENT, "there is no profile %s %s", since ? "since" : "before",
			   moment_text(since ?: until));
	if (coverage->before_ns)
		append(nearest, sizeof(nearest), "the last one before that ended at %s",
		       moment_text(coverage->before_ns));
	if (coverage->after_ns)
		append(nearest, sizeof(nearest), "%sthe first one after that is of %s",
		       *nearest ? ", and " : "", moment_text(coverage->after_ns));
	return with_remedy(err, ret, "%s", nearest);
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct time_range *)a)->since_ns,
		       ((const struct time_range *)b)->since_ns);
}

/* The median step. It uses up `ends`. */
static uint64_t usual_step(struct coverage *coverage)
{
	uint64_t *ends = coverage->ends.at;
	size_t steps = coverage->ends.len - 1;

	array_sort(&coverage->ends, compare_times);
	for (size_t i = 0; i < steps; i++)
		ends[i] = ends[i + 1] - ends[i];
	coverage->ends.len = steps;
	array_sort(&coverage->ends, compare_times);
	return steps ? ends[(steps - 1) / 2] : 0;
}

/* `step_ns` is from the end of one recording to the end of the next. Some lateness is usual. */
static void note_gap(struct gaps *gaps, struct time_range bare, uint64_t step_ns)
{
	if (!gaps->usual_ns || !length_of(bare) || step_ns / 7 <= gaps->usual_ns / 4)
		return;
	gaps->count++;
	if (length_of(bare) > length_of(gaps->longest))
		gaps->longest = bare;
}

/* Returns the time within `range` that some recording covers. */
static uint64_t walk(const struct coverage *coverage, struct time_range range, struct gaps *gaps)
{
	uint64_t reached = range.since_ns, covered_ns = 0;

	array_for_each(span, &coverage->inside) {
		uint64_t end = MIN(span->until_ns, range.until_ns);

		note_gap(gaps, (struct time_range){ reached, span->since_ns },
			 sub_or_zero(span->until_ns, reached));
		covered_ns += sub_or_zero(end, MAX(span->since_ns, reached));
		reached = MAX(reached, end);
	}
	note_gap(gaps, (struct time_range){ reached, range.until_ns },
		 sub_or_zero(range.until_ns, reached));
	return covered_ns;
}

static int warn_of_gaps(const struct gaps *gaps, struct warnings *warnings)
{
	char more[64] = "";

	if (gaps->count > 1)
		snprintf(more, sizeof(more), "; that is the longest of %zu gaps", gaps->count);
	return warnings_add(warnings, "range-gap",
			    "profiles come about every %s, but there is none from %s%s",
			    duration_text(gaps->usual_ns),
			    time_range_text(gaps->longest.since_ns, gaps->longest.until_ns), more);
}

int coverage_warn(struct coverage *coverage, struct time_range *closed, struct warnings *warnings)
{
	struct gaps gaps = { .usual_ns = usual_step(coverage) };
	uint64_t last_ns = 0, outside_ns = 0, covered_ns, first_ns;
	struct time_range range = coverage->range;
	double share;

	array_sort(&coverage->inside, compare_starts);
	first_ns = coverage->inside.at[0].since_ns;
	array_for_each(span, &coverage->inside)
		last_ns = MAX(last_ns, span->until_ns);
	/* An open end is now, so that a server which has stopped shows; but no range goes beyond.
	 */
	if (range.since_ns || range.until_ns)
		range.until_ns =
			MIN(range.until_ns ?: UINT64_MAX, MAX(clock_ns(CLOCK_REALTIME), last_ns));
	*closed = range =
		(struct time_range){ range.since_ns ?: first_ns, range.until_ns ?: last_ns };

	array_for_each(span, &coverage->inside)
		outside_ns += sub_or_zero(range.since_ns, span->since_ns) +
			      sub_or_zero(span->until_ns, range.until_ns);
	covered_ns = walk(coverage, range, &gaps);
	share = (double)covered_ns / (double)MAX(length_of(range), 1);
	if (share < NEARLY_ALL &&
	    warnings_add(
		    warnings, "range-sampled",
		    "the profiles cover %s (%.*f%%) of the time from %s; counts are those of the profiles, and are not scaled up to the range",
		    duration_text(covered_ns), share < 0.1 ? 2 : 0, 100 * share,
		    time_range_text(range.since_ns, range.until_ns)))
		return -ENOMEM;
	if (outside_ns &&
	    warnings_add(
		    warnings, "range-exceeded",
		    "a profile cannot be cut, so %s outside the range is included; the profiles are from %s",
		    duration_text(outside_ns), time_range_text(first_ns, last_ns)))
		return -ENOMEM;
	return gaps.count ? warn_of_gaps(&gaps, warnings) : 0;
}

void coverage_free(struct coverage *coverage)
{
	array_free(&coverage->inside);
	array_free(&coverage->ends);
}
