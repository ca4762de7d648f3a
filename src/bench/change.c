// SPDX-License-Identifier: BSD-2-Clause
#include "bench/change.h"

#include <math.h>

/* The kernel adds up resident pages in batches, for each CPU or thread. */
#define MEMORY_RESOLUTION (512 * 1024)
/* Two results are the same only if a change of more than this is ruled out. */
#define SAME_WITHIN 0.05

const char *const verdict_names[] = { "unknown", "same", "unclear", "higher", "lower" };

const char *verdict_key(enum change_verdict verdict)
{
	return verdict_names[verdict == VERDICT_UNCLEAR ? VERDICT_SAME : verdict];
}

enum change_verdict verdict_within_noise(double share)
{
	return share > SAME_WITHIN ? VERDICT_UNCLEAR : VERDICT_SAME;
}

double metric_resolution(const struct metric *metric)
{
	return metric->unit == METRIC_BYTES ? MEMORY_RESOLUTION : 1;
}

void metric_summarise(const struct metric *metric, struct run_summary *summary)
{
	summarise(metric->runs.at, metric->runs.len, metric_resolution(metric), summary);
}

/* Two runs agree by chance too often to show their noise, unless they have none at all. */
static bool too_few(const struct metric *metric, const struct run_summary *summary)
{
	return summary->count < 3 && summary->max - summary->min > metric_resolution(metric);
}

void metric_change(const struct metric *before, const struct metric *after, size_t family,
		   struct change *change)
{
	double base, difference, margin, reach;

	*change = (struct change){ .relative = NAN, .low = NAN, .high = NAN };
	metric_summarise(before, &change->before);
	metric_summarise(after, &change->after);
	if (before->at_most && after->at_most)
		return;
	base = change->before.trimmed_mean;
	difference = change->after.trimmed_mean - base;
	change->relative = relative_change(base, change->after.trimmed_mean);
	margin = metric_resolution(before) +
		 difference_margin(&change->before, &change->after,
				   FALSE_ALARM_RISK / (double)MAX(family, 1));
	if (isnan(margin) || too_few(before, &change->before) || too_few(after, &change->after))
		return;
	if (base > 0) {
		/* Below an upper bound, the true value may be as low as 0. */
		change->low = after->at_most ? -1 : fmax((difference - margin) / base, -1);
		change->high = before->at_most ? NAN : (difference + margin) / base;
	}
	/* Without the resolution, or a steady count of 10 could never be the same. */
	reach = fabs(difference) + margin - metric_resolution(before);
	if (fabs(difference) > margin)
		change->verdict = difference > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
	else if (before->at_most || after->at_most)
		change->verdict = VERDICT_UNCLEAR;
	else
		change->verdict = verdict_within_noise(relative_change(base, base + reach));
}

const char *percent_format(double share, char text[PERCENT_TEXT_SIZE])
{
	double percent = 100 * share;

	if (isfinite(share))
		snprintf(text, PERCENT_TEXT_SIZE, fabs(percent) < 1000 ? "%+.3g%%" : "%+.0f%%",
			 percent);
	else
		snprintf(text, PERCENT_TEXT_SIZE, "%s", isnan(share) ? "-" : "from 0");
	return text;
}

json_t *change_to_json(const struct change *change)
{
	return json_pack("{so so so ss sb sb}", "relative", real_to_json(change->relative), "low",
			 real_to_json(change->low), "high", real_to_json(change->high), "verdict",
			 verdict_key(change->verdict), "unclear",
			 change->verdict == VERDICT_UNCLEAR, "changed",
			 verdict_changed(change->verdict));
}
