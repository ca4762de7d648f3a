// SPDX-License-Identifier: BSD-2-Clause
/* Verdicts on made-up rounds, with seeded noise. */
#include "tests/unit/unit.h"

#include <math.h>

#include "trial/words.h"

#define ROUNDS 60
#define TRIALS 200
#define MISSES 2

/* Costs per unit of work, as factors. */
struct scene {
	size_t suspects; /* of which the first has the effects */
	size_t rounds;
	double memory, cpu;
	double active; /* the share of the arms in which it has them */
	double noise, drift, outliers;
};

static unsigned short seed[3];
static struct arm_window windows[ROUNDS * ARM_LIMIT];
static struct trial_record record;
static struct trial_result result;

static double normal(void)
{
	return sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
}

static void fill(struct arm_window *window, const struct scene *scene, double cost)
{
	*window = (struct arm_window){ .duration_ns = 1000, .work = 100, .stand_in_cpus = 1 };
	for (size_t figure = 0; figure < record.nr_figures; figure++) {
		window->totals[figure] = 1e6 * cost * exp(scene->noise * normal());
		if (erand48(seed) < scene->outliers)
			window->totals[figure] *= 2 + 20 * erand48(seed);
	}
	window->suspect_cpus[0] = 1;
}

/* The level drifts from arm to arm, so the arms come in random order, as in a trial. */
static void make(struct scene scene)
{
	size_t arms = arm_count(scene.suspects ?: 1);
	double level = 1;

	warnings_free(&record.warnings);
	record = (struct trial_record){
		.victim = "web",
		.per = "syscalls",
		.labels = { "batch" },
		.names = { "batch", "other", "all" },
		.nr_suspects = scene.suspects ?: 1,
		.figures = { { "on-cpu", true }, { "runqueue", true }, { "misses", false } },
		.nr_figures = 3,
		.nr_rounds = scene.rounds ?: ROUNDS,
		.windows = windows
	};
	for (size_t round = 0; round < record.nr_rounds; round++) {
		size_t order[ARM_LIMIT] = {};

		for (size_t i = 0; i < arms; i++) {
			size_t place = nrand48(seed) % (i + 1);

			order[i] = order[place];
			order[place] = i;
		}
		for (size_t i = 0; i < arms; i++) {
			size_t arm = order[i];
			bool runs = arm == 0 || arm == 3 || arm == 4,
			     active = !scene.active || erand48(seed) < scene.active;
			double harm = runs	? (1 + scene.memory) * (1 + scene.cpu)
				      : arm % 2 ? 1
						: 1 + scene.cpu;

			level *= exp(scene.drift * (normal() + 0.1));
			fill(&windows[round * arms + arm], &scene, level * (active ? harm : 1));
			windows[round * arms + arm].stand_in_cpus = arm == 4 ? 0 : 1;
		}
	}
}

static const struct trial_effect *judge(double least)
{
	assert_int_equal(result_judge(&result, &record, least), 0);
	return result.subjects[0].effects[FIGURE_ON_CPU];
}

static void set_every(enum arm_kind kind, size_t figure, double total)
{
	for (size_t round = 0; round < record.nr_rounds; round++)
		record_window(&record, round, 0, kind)->totals[figure] = total;
}

static const char *words(void)
{
	static char text[SENTENCES_SIZE];

	return words_of_subject(&result, 0, text);
}

static int reseed(void **state UNUSED)
{
	memcpy(seed, "trials", sizeof(seed));
	return 0;
}

static bool confirms_anything(void)
{
	bool confirmed = false;

	for (size_t subject = 0; subject < subject_count(record.nr_suspects); subject++) {
		for (size_t i = 0; i < record.nr_figures * PARTS; i++)
			confirmed |=
				result.subjects[subject].effects[i / PARTS][i % PARTS].verdict ==
				TRIAL_CONFIRMED;
	}
	return confirmed;
}

/* With no least size to help, and counting every figure, part and suspect. */
TEST(at_most_one_in_twenty_trials_without_an_effect_confirms_anything)
{
	const struct scene scenes[] = {
		{ .noise = 0.1 },
		{ .noise = 0.05, .drift = 0.05, .outliers = 0.05 },
		{ .noise = 0.5, .drift = 0.02, .outliers = 0.2, .rounds = 10 },
		{ .noise = 0.1, .drift = 0.02, .outliers = 0.05, .rounds = 25, .suspects = 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(scenes); i++) {
		int confirmed = 0;

		for (int trial = 0; trial < TRIALS; trial++) {
			make(scenes[i]);
			judge(0);
			confirmed += confirms_anything();
		}
		print_message("scene %zu: %d of %d\n", i, confirmed, TRIALS);
		assert_in_range(confirmed, 0, TRIALS / 20);
	}
}

TEST(an_effect_is_found_and_its_intervals_hold_the_truth_despite_drift_and_outliers)
{
	const double truth[] = {
		[PART_ALL] = 1.3 * 1.2 - 1, [PART_MEMORY] = 0.3, [PART_CPU] = 0.2
	};
	int held = 0, found = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		const struct trial_effect *effects;
		bool holds = true;

		make((struct scene){ .memory = 0.3,
				     .cpu = 0.2,
				     .noise = 0.08,
				     .drift = 0.005,
				     .outliers = 0.02 });
		effects = judge(0.02);
		for (int part = 0; part < PARTS; part++)
			holds &= effects[part].low <= truth[part] &&
				 truth[part] <= effects[part].high;
		held += holds;
		found += effects[PART_MEMORY].verdict == TRIAL_CONFIRMED;
	}
	assert_in_range(held, TRIALS * 95 / 100, TRIALS);
	assert_in_range(found, TRIALS * 95 / 100, TRIALS);
}

TEST(a_suspect_that_is_active_in_a_third_of_the_arms_shows_about_a_third_of_its_harm)
{
	double sum = 0;

	for (int trial = 0; trial < 50; trial++) {
		make((struct scene){ .memory = 0.6, .active = 1.0 / 3, .noise = 0.03 });
		sum += judge(0.02)[PART_ALL].change;
	}
	assert_float_equal(sum / 50, 0.2, 0.04);
}

TEST(the_split_is_put_into_words)
{
	make((struct scene){ .memory = 0.31 });
	assert_float_equal(judge(0.02)[PART_MEMORY].with, 13100, 0.01);
	assert_contains(words(), "batch costs web 31% more CPU time per system call");
	assert_contains(words(), "confirmed. Nearly all of that comes through caches and memory");
	assert_contains(words_of_next(&result), "another last-level cache");
	make((struct scene){ .cpu = 0.26 });
	assert_int_equal(judge(0.02)[PART_MEMORY].verdict, TRIAL_NOT_SEEN);
	assert_contains(words(), "Nearly all of that comes from sharing a CPU");
	assert_contains(words_of_next(&result), "different cores");
}

TEST(a_sure_effect_below_the_least_size_is_not_seen_and_noise_is_unclear)
{
	make((struct scene){ .memory = 0.015 });
	assert_int_equal(judge(0.02)->verdict, TRIAL_NOT_SEEN);
	assert_contains(words(), "at most 2% more CPU time per system call: not seen");
	assert_int_equal(judge(0.01)->verdict, TRIAL_CONFIRMED);
	make((struct scene){ .noise = 0.5 });
	assert_int_equal(judge(0.02)->verdict, TRIAL_UNCLEAR);
}

TEST(only_the_guilty_one_of_two_and_both_together_are_confirmed)
{
	make((struct scene){ .memory = 0.3, .noise = 0.03, .suspects = 2 });
	assert_int_equal(judge(0.02)->verdict, TRIAL_CONFIRMED);
	assert_int_equal(result.subjects[1].effects[FIGURE_ON_CPU]->verdict, TRIAL_NOT_SEEN);
	assert_int_equal(result.subjects[2].effects[FIGURE_ON_CPU]->verdict, TRIAL_CONFIRMED);
}

TEST(a_rise_from_nothing_is_confirmed_and_has_no_ratio)
{
	const struct trial_effect *misses = result.subjects[0].effects[MISSES];

	make((struct scene){});
	set_every(ARM_PAUSED, MISSES, 0);
	judge(0.02);
	assert_int_equal(misses->verdict, TRIAL_CONFIRMED);
	assert_true(misses->without == 0 && isnan(misses->change) && isnan(misses->low));
	set_every(ARM_RUNNING, MISSES, 0);
	judge(0.02);
	assert_int_equal(misses->verdict, TRIAL_NOT_SEEN);
	set_every(ARM_RUNNING, MISSES, NAN);
	judge(0.02);
	assert_true(misses->verdict == TRIAL_UNCLEAR && isnan(misses->with));
}

TEST(waiting_that_is_tiny_beside_the_cpu_time_is_not_seen_even_if_it_doubles)
{
	const struct trial_effect *waiting = result.subjects[0].effects[FIGURE_RUNQUEUE];

	make((struct scene){});
	set_every(ARM_PAUSED, FIGURE_RUNQUEUE, 1000);
	set_every(ARM_RUNNING, FIGURE_RUNQUEUE, 2000);
	judge(0.02);
	assert_float_equal(waiting->change, 1, 1e-6);
	assert_int_equal(waiting->verdict, TRIAL_NOT_SEEN);
}

TEST(the_split_is_withheld_when_the_stand_in_falls_short)
{
	const struct trial_effect *effects;

	make((struct scene){ .cpu = 0.3 });
	for (size_t round = 0; round < ROUNDS; round++)
		record_window(&record, round, 0, ARM_REPLACED)->stand_in_cpus = 0.7;
	effects = judge(0.02);
	assert_int_equal(effects[PART_ALL].verdict, TRIAL_CONFIRMED);
	assert_true(effects[PART_MEMORY].verdict == TRIAL_UNCLEAR &&
		    isnan(effects[PART_CPU].change));
	assert_true(warnings_have(&record.warnings, "stand-in-mismatch"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(at_most_one_in_twenty_trials_without_an_effect_confirms_anything),
		cmocka_unit_test(
			an_effect_is_found_and_its_intervals_hold_the_truth_despite_drift_and_outliers),
		cmocka_unit_test(
			a_suspect_that_is_active_in_a_third_of_the_arms_shows_about_a_third_of_its_harm),
		cmocka_unit_test(the_split_is_put_into_words),
		cmocka_unit_test(
			a_sure_effect_below_the_least_size_is_not_seen_and_noise_is_unclear),
		cmocka_unit_test(only_the_guilty_one_of_two_and_both_together_are_confirmed),
		cmocka_unit_test(a_rise_from_nothing_is_confirmed_and_has_no_ratio),
		cmocka_unit_test(
			waiting_that_is_tiny_beside_the_cpu_time_is_not_seen_even_if_it_doubles),
		cmocka_unit_test(the_split_is_withheld_when_the_stand_in_falls_short),
	};

	return cmocka_run_group_tests(tests, reseed, NULL);
}
