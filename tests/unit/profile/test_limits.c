// SPDX-License-Identifier: BSD-2-Clause
/* What the reader would refuse for its size, the writer does not write. */
#include "tests/unit/unit.h"

#include "pprof/format.h"
#include "tests/unit/profile/made.h"

#define DEPTH 1024

static struct profile *written_and_read(const struct profile *profile)
{
	CLEANUP(freep) void *bytes = NULL;
	struct cacheblame_error err;
	struct profile *read = NULL;
	size_t size;

	if (pprof_encode(profile, &bytes, &size, &err) ||
	    pprof_decode(bytes, size, "file", &read, &err))
		fail_msg("%s", err.message);
	return read;
}

TEST(the_last_frame_that_is_written_is_the_last_that_is_read)
{
	const int nr_stacks = FRAME_LIMIT / DEPTH / INLINE_DEPTH_LIMIT;
	struct code_name name = { .path = "/p", .named = true, .nr_lines = INLINE_DEPTH_LIMIT };
	CLEANUP(profile_freep) struct profile *profile = made_profile(), *read = NULL;
	const struct location *frames[DEPTH];
	CLEANUP(freep) void *bytes = NULL;
	const struct stack *stack;
	struct cacheblame_error err;
	size_t size;

	for (int i = 0; i < INLINE_DEPTH_LIMIT; i++)
		name.lines[i].function = name.lines[i].system_name = "recurse";
	for (int i = 0; i < DEPTH; i++)
		frames[i] = i ? frames[0] : profile_location(profile, &name, 0);
	stack = profile_stack(profile, frames, DEPTH, STACK_COMPLETE);
	for (int pid = 1; pid <= nr_stacks; pid++)
		made_samples(profile, made_process(pid, "p", "/"), stack, MADE_MISSES, 1);
	read = written_and_read(profile);
	assert_int_equal(dict_len(&read->samples), nr_stacks);

	made_samples(profile, made_process(1, "p", "/"),
		     made_stack(profile, "main", STACK_COMPLETE), MADE_MISSES, 1);
	assert_int_equal(pprof_encode(profile, &bytes, &size, &err), -EFBIG);
	assert_contains(err.message, "too large to be read again");
}

TEST(cgroups_that_differ_only_past_the_longest_name_stay_apart)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile(), *read = NULL;
	char path[NAME_LIMIT + 100] = "/";

	memset(path + 1, 'x', sizeof(path) - 2);
	for (int i = 0; i < 2; i++) {
		path[sizeof(path) - 2] = "ab"[i];
		made_samples(profile, made_process(1, "p", path),
			     made_stack(profile, "main", STACK_COMPLETE), MADE_MISSES, 1);
	}
	read = written_and_read(profile);
	assert_int_equal(dict_len(&read->snapshot->tasks), 2);
	assert_int_equal(dict_len(&read->samples), 2);
	dict_for_each_key(site, &read->samples)
		assert_non_null(dict_find(&read->snapshot->tasks, &site->sample->owner));
}

TEST(of_too_many_warnings_one_of_each_code_is_kept)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile(), *read = NULL;
	struct warnings *warnings = &profile->snapshot->warnings;

	for (int i = 0; i < WARNING_LIMIT; i++)
		assert_int_equal(warnings_add(warnings, "often", "%d", i), 0);
	assert_int_equal(warnings_add(warnings, "once", "at the end"), 0);
	read = written_and_read(profile);
	assert_int_equal(read->snapshot->warnings.list.len, 2);
	assert_string_equal(read->snapshot->warnings.list.at[1].code, "once");
}

TEST(a_stack_that_was_shed_is_told_from_one_that_was_dropped)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile(), *read = NULL;
	const struct owner owner = made_process(1, "p", "/");

	made_samples(profile, owner, made_stack(profile, "leaf", STACK_SHED), MADE_MISSES, 1);
	made_samples(profile, owner, made_stack(profile, "leaf", STACK_DROPPED), MADE_MISSES, 2);
	read = written_and_read(profile);
	assert_int_equal(dict_len(&read->samples), 2);
	dict_for_each_entry(site, sums, &read->samples)
		assert_int_equal(site->stack->end,
				 sums[MADE_MISSES].samples == 1 ? STACK_SHED : STACK_DROPPED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_last_frame_that_is_written_is_the_last_that_is_read),
		cmocka_unit_test(cgroups_that_differ_only_past_the_longest_name_stay_apart),
		cmocka_unit_test(of_too_many_warnings_one_of_each_code_is_kept),
		cmocka_unit_test(a_stack_that_was_shed_is_told_from_one_that_was_dropped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
