// SPDX-License-Identifier: BSD-2-Clause
/* Callers and callees, and the nearest frame of the program's own code. */
#include "tests/unit/unit.h"

#include "analysis/own_code.h"
#include "output/report/report.h"
#include "profile/filter.h"
#include "tests/unit/output/page.h"
#include "tests/unit/profile/made.h"

static struct page page;

static void add(struct profile *profile, const char *frames, uint64_t samples)
{
	made_samples(profile, made_process(100, "web", "/"),
		     made_stack(profile, frames, STACK_COMPLETE), MADE_MISSES, samples);
}

static const char *text_of(const struct profile *profile, enum view view)
{
	const struct output *out = page_open(&page, (struct output){ .format = FORMAT_TABLE });

	assert_int_equal(
		report_write(profile, &(struct report_request){ .view = view }, out, NULL, NULL),
		0);
	return page_close(&page);
}

TEST(a_function_stands_between_its_calls_and_a_recursive_stack_counts_once)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();

	add(profile, "main:1 walk:10", 100);
	add(profile, "main:2 walk:11+next:20", 200);
	add(profile, "main:2 walk:12 walk:12 walk:13 visit:30", 400);
	add(profile, "main:3 other:40", 300);
	assert_int_equal(
		profile_focus(profile, &(struct profile_filter){ .function = "walk" }, NULL), 0);
	text_of(profile, VIEW_CALLS);
	assert_contains(page.text, "walk: 70.0% with all that it calls");
	assert_matches(page.text,
		       "60.0% .* caller +main +service.c:2\n.*40.0% .* caller +walk +service.c:12\n"
		       ".*10.0% .* caller +main +service.c:1$");
	assert_matches(page.text, "10.0% .* self +walk");
	assert_matches(page.text, "40.0% .* callee +visit +service.c:13$");
	assert_matches(page.text, "20.0% .* callee +next +service.c:11 \\(inlined\\)$");

	profile_fold_inlined(profile);
	assert_matches(text_of(profile, VIEW_CALLS), "30.0% .* self +walk");
	assert_null(strstr(page.text, "next"));
}

TEST(a_finding_leads_with_the_own_function_whose_libraries_have_the_most)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();

	add(profile, "main:1 store:5 __copy", 300);
	add(profile, "main:1 store:6 __compare", 200);
	add(profile, "main:1 store:7", 100);
	add(profile, "main:2 parse:9", 400);
	assert_contains(
		text_of(profile, VIEW_SUMMARY),
		"* 60% of cache-misses are in store and the library code that it calls: 30% in __copy, from service.c:5.");
	assert_matches(page.text, "__compare .* service.c:6 store$");
}

TEST(library_code_with_many_callers_is_named_with_the_heaviest)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();

	add(profile, "main:1 send:5 k:copy", 450);
	add(profile, "main:1 receive:6 k:copy", 300);
	add(profile, "main:2 parse:9", 250);
	assert_contains(
		text_of(profile, VIEW_SUMMARY),
		"* 75% of cache-misses are in the kernel's copy: 45% from send at service.c:5.");
	assert_matches(page.text, "copy .* 60%: service.c:5 send$");
}

TEST(own_code_is_known_by_its_file_its_source_and_its_name)
{
	static const struct {
		const char *path, *function, *source;
		bool own;
	} cases[] = {
		{ "/srv/app", "app::lookups", "/home/me/app/src/main.rs", true },
		{ "/srv/app", "core::intrinsics::likely", "/rustc/59807616/library/core/src/mod.rs",
		  false },
		{ "/srv/app", "serde::de::next", "/home/me/.cargo/registry/src/serde/de.rs",
		  false },
		{ "/srv/app", "<alloc::vec::Vec<T> as Drop>::drop", NULL, false },
		{ "/srv/app", "std::fill", "/opt/gcc/bin/../include/c++/12/bits/stl_algobase.h",
		  false },
		{ "/srv/app", "std::hash<key>::operator()", "/home/me/key.h", true },
		{ "/srv/app", "runtime.mallocgc", "/usr/local/go/src/runtime/malloc.go", false },
		{ "/srv/app", "_start", NULL, false },
		{ "/srv/libengine.so", "step", NULL, true },
		{ "/usr/lib/postgresql/15/bin/postgres", "ExecScan", NULL, true },
		{ "/usr/lib/x86_64-linux-gnu/libz.so.1", "inflate", "./inflate.c", false },
		{ "/nix/store/x-glibc/lib/libc.so.6", "malloc", NULL, false },
	};
	CLEANUP(profile_freep) struct profile *profile = made_profile();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct code_name name = { .path = cases[i].path,
						.named = true,
						.nr_lines = 1,
						.lines[0] = { .function = cases[i].function,
							      .source = cases[i].source } };

		if ((own_line_of(profile_location(profile, &name, i)) == 0) != cases[i].own)
			fail_msg("%s in %s", cases[i].function, cases[i].path);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_function_stands_between_its_calls_and_a_recursive_stack_counts_once),
		cmocka_unit_test(
			a_finding_leads_with_the_own_function_whose_libraries_have_the_most),
		cmocka_unit_test(library_code_with_many_callers_is_named_with_the_heaviest),
		cmocka_unit_test(own_code_is_known_by_its_file_its_source_and_its_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
