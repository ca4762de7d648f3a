// SPDX-License-Identifier: BSD-2-Clause
#include "trial/result.h"

#include <math.h>

/* An effect is not seen only if it cannot be more than this. */
#define USUAL_BOUND 0.1
/* A victim that keeps less of its work depends on the suspect, and does other work without it. */
#define LEAST_WORK_KEPT 0.5
/* A stand-in's CPU time may differ from its suspect's by this share, and this much of a CPU. */
#define MATCH_SHARE 0.2
#define MATCH_CPUS 0.02

static const struct {
	enum arm_kind with, without;
} compared[PARTS] = {
	[PART_ALL] = { ARM_RUNNING, ARM_PAUSED },
	[PART_MEMORY] = { ARM_RUNNING, ARM_REPLACED },
	[PART_CPU] = { ARM_REPLACED, ARM_PAUSED },
};

/* Over the windows of one arm that are not spoilt. */
struct arm_means {
	double work_rate;
	double suspect_cpus;
	double stand_in_cpus;
};

static struct arm_means means_of(const struct trial_record *record, size_t subject,
				 enum arm_kind kind)
{
	struct arm_means sum = {};
	double count = 0;

	for (size_t round = 0; round < record->nr_rounds; round++) {
		const struct arm_window *window = record_window(record, round, subject, kind);

		if (!window->duration_ns || isnan(window->work))
			continue;
		count++;
		sum.work_rate += window->work / (double)window->duration_ns;
		sum.stand_in_cpus += window->stand_in_cpus;
		for (size_t i = 0; i < record->nr_suspects; i++)
			sum.suspect_cpus += subject_suspects(record, subject) >> i & 1
						    ? window->suspect_cpus[i]
						    : 0;
	}
	return (struct arm_means){ sum.work_rate / count, sum.suspect_cpus / count,
				   sum.stand_in_cpus / count };
}

double record_work_kept(const struct trial_record *record, size_t subject)
{
	return fmax(means_of(record, subject, ARM_PAUSED).work_rate,
		    means_of(record, subject, ARM_REPLACED).work_rate) /
	       means_of(record, subject, ARM_RUNNING).work_rate;
}

double window_figure(const struct arm_window *window, size_t figure)
{
	return window->duration_ns && window->work > 0 ? window->totals[figure] / window->work
						       : NAN;
}

static size_t gather(const struct trial_record *record, size_t subject, size_t figure,
		     enum trial_part part, struct paired_round *pairs)
{
	size_t count = 0;

	for (size_t round = 0; round < record->nr_rounds; round++) {
		pairs[count] = (struct paired_round){
			window_figure(record_window(record, round, subject, compared[part].with),
				      figure),
			window_figure(record_window(record, round, subject, compared[part].without),
				      figure),
		};
		count += !isnan(pairs[count].with + pairs[count].without);
	}
	/* The rounds that remain may not stand for the others. */
	return 2 * count < record->nr_rounds ? 0 : count;
}

static void find_reason(const struct trial_record *record, size_t subject,
			struct paired_round *pairs, struct subject_result *result)
{
	double kept = record_work_kept(record, subject);
	size_t size = sizeof(result->reason);

	if (record->nr_rounds < FEWEST_ROUNDS)
		snprintf(result->reason, size, "the trial ended before %d rounds were complete",
			 FEWEST_ROUNDS);
	else if (means_of(record, subject, ARM_RUNNING).work_rate == 0 && isnan(kept))
		snprintf(result->reason, size, "the victim did no work");
	else if (kept < LEAST_WORK_KEPT)
		snprintf(
			result->reason, size,
			"the victim depends on the suspect: it did %.0f%% less work during the pauses",
			100 * (1 - kept));
	else if (gather(record, subject, FIGURE_ON_CPU, PART_ALL, pairs) < FEWEST_ROUNDS)
		snprintf(result->reason, size,
			 "in too many arms the victim did no work, or the pause did not hold");
}

static int check_stand_in(struct trial_record *record, size_t subject,
			  struct subject_result *result)
{
	const char *name = record->names[subject];

	result->suspect_cpus = fmax(means_of(record, subject, ARM_RUNNING).suspect_cpus, 0);
	result->stand_in_cpus = means_of(record, subject, ARM_REPLACED).stand_in_cpus;
	result->matched = fabs(result->stand_in_cpus - result->suspect_cpus) <=
			  MATCH_SHARE * result->suspect_cpus + MATCH_CPUS;
	if (result->reason[0])
		return warnings_add(&record->warnings, "no-verdict", "no verdict on %s: %s", name,
				    result->reason);
	if (result->suspect_cpus < MATCH_CPUS / 4 &&
	    warnings_add(
		    &record->warnings, "suspect-idle",
		    "%s was idle, so the trial says nothing of the harm that it does when it works",
		    name))
		return -ENOMEM;
	if (result->matched)
		return 0;
	return warnings_add(
		&record->warnings, "stand-in-mismatch",
		"%s kept %.2f CPUs busy and its stand-in %.2f, so its effect is not split into memory and cpu",
		name, result->suspect_cpus, result->stand_in_cpus);
}

int result_judge(struct trial_result *result, struct trial_record *record, double least)
{
	CLEANUP(freep) struct paired_round *pairs = calloc(record->nr_rounds + 1, sizeof(*pairs));
	CLEANUP(freep) double *scratch = calloc(record->nr_rounds + 1, sizeof(*scratch));
	size_t nr_subjects = subject_count(record->nr_suspects);
	struct effect_rule rule = { .risk = TRIAL_RISK /
					    (double)(nr_subjects * record->nr_figures * PARTS),
				    .least = least,
				    .bound = fmax(USUAL_BOUND, least) };

	if (!pairs || !scratch)
		return -ENOMEM;
	*result = (struct trial_result){ .record = record, .least = least, .bound = rule.bound };
	for (size_t subject = 0; subject < nr_subjects; subject++) {
		struct subject_result *judged = &result->subjects[subject];

		find_reason(record, subject, pairs, judged);
		if (check_stand_in(record, subject, judged))
			return -ENOMEM;
		for (size_t i = 0; i < record->nr_figures * PARTS; i++) {
			size_t figure = i / PARTS, part = i % PARTS;
			bool withheld = judged->reason[0] || (part != PART_ALL && !judged->matched);
			size_t count = withheld ? 0 : gather(record, subject, figure, part, pairs);

			/* Twice next to no waiting is still next to none. */
			rule.floor = figure == FIGURE_RUNQUEUE
					     ? judged->effects[FIGURE_ON_CPU][part].without
					     : 0;
			judged->effects[figure][part] =
				effect_estimate(pairs, count, &rule, scratch);
		}
	}
	return 0;
}
