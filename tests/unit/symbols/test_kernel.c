// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "symbols/kernel.h"

#define FIXTURES "tests/unit/symbols/kernel/"

static void start(struct kernel *kernel)
{
	kernel_init(kernel, FIXTURES "first");
	kernel->root = FIXTURES "later";
}

static void assert_name(struct kernel *kernel, uint64_t address, const char *function,
			const char *path)
{
	struct kernel_name name = kernel_name(kernel, address);

	assert_string_equal(name.function ? name.function : "", function);
	assert_string_equal(name.path, path);
}

TEST(functions_win_over_labels_and_end_with_the_text)
{
	CLEANUP(kernel_free) struct kernel kernel;

	start(&kernel);
	assert_name(&kernel, 0xffffffff81000000, "startup", "[kernel]");
	assert_name(&kernel, 0xffffffff81000108, "", "[kernel]");
	assert_name(&kernel, 0xffffffff810001ff, "schedule", "[kernel]");
	assert_name(&kernel, 0xffffffff81000200, "", "[kernel]");
	assert_name(&kernel, 0xffffffff82000000, "", "[kernel]");
	assert_int_equal(kernel.trouble, 0);
}

TEST(a_module_lends_its_names_only_to_memory_that_was_its_own_throughout)
{
	CLEANUP(kernel_free) struct kernel kernel;

	start(&kernel);
	assert_name(&kernel, 0xffffffffc0000fff, "kept_read", "[kept]");
	assert_name(&kernel, 0xffffffffc0001000, "", "[kernel]");
	assert_name(&kernel, 0xffffffffc0010008, "", "[kernel]");
}

TEST(a_bpf_program_keeps_its_name_unless_another_took_its_memory)
{
	const struct mapped_range programs[] = {
		{ .start = 0xffffffffc0100100, .end = 0xffffffffc0100200, .path = "bpf_prog_a" },
		{ .start = 0xffffffffc0100180, .end = 0xffffffffc0100200, .path = "bpf_prog_b" },
	};
	CLEANUP(kernel_free) struct kernel kernel;

	start(&kernel);
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++)
		assert_int_equal(kernel_note_code(&kernel, &programs[i]), 0);
	assert_name(&kernel, 0xffffffffc0100010, "bpf_prog_0123_filter", "[bpf]");
	assert_name(&kernel, 0xffffffffc0100110, "bpf_prog_a", "[bpf]");
	assert_name(&kernel, 0xffffffffc0100190, "", "[kernel]");
}

static void inherit(struct kernel *kernel, const char *root)
{
	static const struct mapped_range outdated[] = {
		{ .start = 0xffffffffc0100000, .end = 0xffffffffc0100100, .path = "bpf_prog_old" },
		{ .start = 0xffffffffc0100000, .end = 0xffffffffc0100100, .path = "bpf_prog_new" },
		{ .start = 0xffffffffc0100200,
		  .end = 0xffffffffc0100300,
		  .path = "bpf_prog_added" },
	};
	CLEANUP(kernel_free) struct kernel earlier;

	start(&earlier);
	kernel_load(&earlier);
	for (size_t i = 0; i < ARRAY_SIZE(outdated); i++)
		assert_int_equal(kernel_note_outdated(&earlier, &outdated[i]), 0);
	kernel_init(kernel, root);
	kernel_inherit(kernel, &earlier);
}

TEST(inherited_symbols_serve_until_their_code_or_the_modules_prove_changed)
{
	CLEANUP(kernel_free) struct kernel same_modules;
	CLEANUP(kernel_free) struct kernel other_modules;

	inherit(&same_modules, FIXTURES "later");
	assert_name(&same_modules, 0xffffffffc0000fff, "kept_read", "[kept]");
	same_modules.root = FIXTURES "hidden";
	assert_name(&same_modules, 0xffffffffc0100210, "bpf_prog_added", "[bpf]");
	assert_name(&same_modules, 0xffffffff81000110, "schedule", "[kernel]");
	assert_name(&same_modules, 0xffffffffc0100010, "", "[kernel]");

	inherit(&other_modules, FIXTURES "first");
	assert_name(&other_modules, 0xffffffffc0010008, "", "[kernel]");
	assert_int_equal(other_modules.trouble, -ENOENT);
}

TEST(hidden_addresses_give_no_names_and_a_reason)
{
	CLEANUP(kernel_free) struct kernel kernel;

	kernel_init(&kernel, FIXTURES "hidden");
	assert_name(&kernel, 0xffffffff81000110, "", "[kernel]");
	assert_int_equal(kernel.trouble, -EACCES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(functions_win_over_labels_and_end_with_the_text),
		cmocka_unit_test(
			a_module_lends_its_names_only_to_memory_that_was_its_own_throughout),
		cmocka_unit_test(a_bpf_program_keeps_its_name_unless_another_took_its_memory),
		cmocka_unit_test(
			inherited_symbols_serve_until_their_code_or_the_modules_prove_changed),
		cmocka_unit_test(hidden_addresses_give_no_names_and_a_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
