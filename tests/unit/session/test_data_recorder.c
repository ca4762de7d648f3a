// SPDX-License-Identifier: BSD-2-Clause
/* Kernel addresses need no process, so the recorder's limits can be met with made-up samples. */
#include "tests/unit/unit.h"

#include "session/data_recorder.h"
#include "symbols/symbolizer.h"

#define KERNEL_DATA UINT64_C(0xffff888000000000)
#define FROM_L3 0x10668100842
#define FROM_ANOTHER_CORE 0x10668800842
#define LIMIT 64
#define PERIOD 7

static const struct event_info loads = { .addresses = ADDRESSES_OF_LOADS,
					 .contention = CONTENTION_SEEN };

/* From 1 on: which of the next insertions into a dict lacks memory. */
static int failing_insertion;

/* NOLINTBEGIN: the linker's --wrap sets these names. */
__typeof__(dict_insert) __real_dict_insert, __wrap_dict_insert;

void *__wrap_dict_insert(struct dict_table **table, const void *key, size_t key_size,
			 size_t value_size)
{
	if (failing_insertion && !--failing_insertion)
		return NULL;
	return __real_dict_insert(table, key, key_size, value_size);
}
/* NOLINTEND */

static void add(struct data_recorder *data, uint64_t line, uint64_t source, uint64_t samples)
{
	const struct data_key key = { .address = KERNEL_DATA + line * CACHE_LINE_BYTES,
				      .source = source };
	const struct data_value value = { .sightings = samples };
	const struct aggregate agg = {
		.samples = samples, .weight = samples * PERIOD, .data_key = &key, .data = &value
	};

	assert_int_equal(data_recorder_add(data, &(struct trace_key){}, &agg), 0);
	assert_in_range(dict_len(&data->accesses), 1, LIMIT + 2);
}

/* Line 0 is contended a thousand times, and 10,000 others get one sample each. */
static void assert_keeps_the_hot_line(uint64_t others_source, bool loses_lines)
{
	const struct symbolizer_opts opts = { .files_only = true };
	CLEANUP(data_recorder_free) struct data_recorder data = {};
	uint64_t weight = 0, on_hot_line = 0;
	struct symbolizer *symbolizer;

	assert_int_equal(symbolizer_open(&opts, &symbolizer, NULL), 0);
	data_recorder_init(&data, symbolizer, &loads, 1);
	data.address_limit = LIMIT;
	for (uint64_t line = 1; line <= 10000; line++) {
		if (line % 10 == 1)
			add(&data, 0, FROM_ANOTHER_CORE, 1);
		add(&data, line, others_source, 1);
	}
	assert_int_equal(data_recorder_fold(&data), 0);
	dict_for_each_entry(key, sum, &data.accesses) {
		weight += sum->sum.weight;
		on_hot_line += key->position == (KERNEL_DATA & INT64_MAX) ? sum->sum.samples : 0;
	}
	assert_int_equal(weight, 11000 * PERIOD);
	assert_int_equal(on_hot_line, 1000);
	assert_int_equal(data.lost_lines, loses_lines);
	symbolizer_free(symbolizer);
}

TEST(addresses_that_nobody_fights_over_are_folded_without_a_loss)
{
	assert_keeps_the_hot_line(FROM_L3, false);
}

TEST(of_too_many_contended_lines_the_hottest_stay_and_the_loss_is_noted)
{
	assert_keeps_the_hot_line(FROM_ANOTHER_CORE, true);
}

/* A recording is then shed, and made into a profile again. */
TEST(folding_that_lacks_memory_loses_no_weight)
{
	const struct symbolizer_opts opts = { .files_only = true };
	CLEANUP(data_recorder_free) struct data_recorder data = {};
	struct symbolizer *symbolizer;
	uint64_t weight = 0;

	assert_int_equal(symbolizer_open(&opts, &symbolizer, NULL), 0);
	data_recorder_init(&data, symbolizer, &loads, 1);
	for (uint64_t line = 0; line < LIMIT; line++)
		add(&data, line, FROM_ANOTHER_CORE, 1);
	failing_insertion = LIMIT / 2;
	assert_int_equal(data_recorder_fold(&data), -ENOMEM);
	dict_for_each(sum, &data.accesses)
		weight += sum->sum.weight;
	assert_int_equal(weight, LIMIT * PERIOD);
	assert_int_equal(data.nr_addresses, LIMIT);
	symbolizer_free(symbolizer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_that_nobody_fights_over_are_folded_without_a_loss),
		cmocka_unit_test(
			of_too_many_contended_lines_the_hottest_stay_and_the_loss_is_noted),
		cmocka_unit_test(folding_that_lacks_memory_loses_no_weight),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
