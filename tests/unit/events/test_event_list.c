// SPDX-License-Identifier: BSD-2-Clause
/* Encodings are those of perf_event_open(2) and of the formats in the fake sysfs. */
#include "tests/unit/unit.h"

#include "base/append.h"
#include "tests/unit/events/fake_machine.h"
#include "tests/unit/events/parsed.h"

#define SKYLAKE 0x5e

static struct perf_event_attr attr_of(const char *root, const char *text)
{
	const struct event_list *list = parsed(root, text);
	struct perf_event_attr attr;

	assert_int_equal(event_spec_attr(&list->machine, &list->specs[0], 0, false, &attr), 0);
	return attr;
}

TEST(all_42_cache_events_have_perfs_names_and_the_kernels_numbers)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const ops[][2] = { { "loads", "load-misses" },
					      { "stores", "store-misses" },
					      { "prefetches", "prefetch-misses" } };
	const char *root = fake_intel(SKYLAKE);

	for (size_t i = 0; i < 42; i++) {
		size_t cache = i / 6, op = i / 2 % 3, result = i % 2;
		struct perf_event_attr attr;
		char name[64];

		snprintf(name, sizeof(name), "%s-%s", caches[cache], ops[op][result]);
		attr = attr_of(root, name);
		assert_int_equal(attr.type, PERF_TYPE_HW_CACHE);
		assert_int_equal(attr.config, cache | op << 8 | result << 16);
	}
	assert_int_equal(parsed(root, "caches")->nr_specs, 42);
}

TEST(perfs_other_spellings_keep_the_name_that_was_typed)
{
	assert_string_equal(
		summary(fake_intel(SKYLAKE),
			"cpu-cycles,cs,l1d-read-miss,LLC-misses,d-tlb-write,bpu-refs,"
			"branch-misses,llc-speculative-load-misses"),
		"cpu-cycles=hardware:0x0 cs=software:0x3 l1d-read-miss=cache:0x10000@L1D "
		"LLC-misses=cache:0x10002@LLC d-tlb-write=cache:0x103@dTLB "
		"bpu-refs=cache:0x5 branch-misses=hardware:0x5 "
		"llc-speculative-load-misses=cache:0x10202@LLC");
}

TEST(l2_never_means_the_last_level)
{
	const char *root = fake_intel(SKYLAKE);

	assert_string_equal(summary(root, "L2-misses"), "L2-misses=cpu:0x2124@L2");
	refusal(root, "L2-load-misses");
}

TEST(modifiers_exclude_the_levels_that_they_do_not_name)
{
	const char *root = fake_intel(SKYLAKE);
	struct perf_event_attr attr = attr_of(root, "cycles");

	assert_false(attr.exclude_user || attr.exclude_kernel || attr.exclude_hv ||
		     attr.exclude_guest);
	attr = attr_of(root, "cycles:u");
	assert_true(!attr.exclude_user && attr.exclude_kernel && attr.exclude_hv);
	attr = attr_of(root, "cpu/event=0x3c/k");
	assert_true(attr.exclude_user && !attr.exclude_kernel);
	attr = attr_of(root, "r3c:u:kH");
	assert_true(!attr.exclude_user && !attr.exclude_kernel && attr.exclude_guest);
	assert_int_equal(attr_of(root, "cycles:ppp").precise_ip, 0);
	assert_int_equal(parsed(root, "cycles:upp")->specs[0].modifiers.precise, 2);
}

TEST(modifiers_of_a_preset_or_a_group_reach_each_event_and_its_name)
{
	const char *root = fake_intel(SKYLAKE);

	assert_string_equal(summary(root, "ipc:u"),
			    "instructions:u=hardware:0x1:u cycles:u=hardware:0x0:u");
	assert_string_equal(summary(root, "{cycles:k, cs}:u ,branches"),
			    "cycles:ku=hardware:0x0:uk cs:u=software:0x3:u branches=hardware:0x4");
}

TEST(a_modifier_that_the_kernel_takes_and_does_not_honour_is_warned_about)
{
	const char *root = fake_intel(SKYLAKE);

	assert_contains(parsed(root, "cs:u")->warnings.list.at[0].message, "always 0");
	assert_contains(parsed(root, "task-clock:k")->warnings.list.at[0].message, "every mode");
	assert_contains(parsed(root, "cs:h")->warnings.list.at[0].message, "always 0");
	assert_contains(parsed(root, "cpu-clock:h")->warnings.list.at[0].message, "every mode");
	assert_contains(parsed(root, "faults:G")->warnings.list.at[0].message, "the host alike");
	assert_int_equal(parsed(root, "cs:k,cs:uk,task-clock,faults:u")->warnings.list.len, 0);
	assert_int_equal(parsed(root, "cpu-clock:uk,cs:GH,cycles:G")->warnings.list.len, 0);
}

TEST(braces_number_their_groups)
{
	const struct event_list *list =
		parsed(fake_intel(SKYLAKE), "{cycles,cpu/event=1,umask=2/},cs,{llc}");
	const int groups[] = { 1, 1, 0, 2, 2 };

	assert_int_equal(list->nr_specs, ARRAY_SIZE(groups));
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		assert_int_equal(list->specs[i].group, groups[i]);
}

TEST(terms_land_in_the_bits_that_sysfs_gives)
{
	const char *root = fake_intel(SKYLAKE);

	assert_string_equal(summary(root, "cpu/event=0xa3,umask=4,cmask=16,inv,name=stalls/"),
			    "stalls=cpu:0x108004a3");
	assert_string_equal(summary(root, "cpu/config=0x1b7,offcore_rsp=0x3fbc000001,name='ocr'/u"),
			    "ocr=cpu:0x1b7,config1=0x3fbc000001:u");
	assert_string_equal(summary(root, "cpu/r1a8/,r0x1a9"),
			    "cpu/r1a8/=cpu:0x1a8 r0x1a9=cpu:0x1a9");
	/* AMD's event number is split over two ranges. */
	assert_int_equal(attr_of(fake_amd(0x19, 1), "cpu/event=0x28f,umask=3/").config,
			 0x20000038f);
}

TEST(sysfs_names_resolve_with_and_without_their_pmu)
{
	assert_string_equal(
		summary(fake_intel(SKYLAKE), "mem-loads,cpu/mem-loads,ldlat=30/,smi,msr/smi/"),
		"mem-loads=cpu:0x1cd,config1=0x3 cpu/mem-loads,ldlat=30/=cpu:0x1cd,config1=0x1e "
		"smi=msr:0x4 msr/smi/=msr:0x4");
}

TEST(a_sysfs_event_may_leave_a_term_to_its_user)
{
	const char *root = fake_intel(SKYLAKE);

	fake_pmu_file("cpu", "events/slow-loads", "event=0xcd,ldlat=?");
	assert_contains(refusal(root, "slow-loads")->message, "needs a value for the term 'ldlat'");
	assert_int_equal(attr_of(root, "cpu/slow-loads,ldlat=9/").config1, 9);
}

TEST(a_sysfs_event_with_a_factor_is_warned_about)
{
	const char *root = fake_intel(SKYLAKE);

	fake_pmu_file("cpu", "events/topdown-total-slots", "event=0x3c");
	assert_int_equal(parsed(root, "topdown-total-slots")->warnings.list.len, 0);
	fake_pmu_file("cpu", "events/topdown-total-slots.scale", "4");
	assert_true(warnings_have(&parsed(root, "topdown-total-slots")->warnings, "raw-units"));
}

TEST(an_uncore_event_is_unsupported_since_no_task_owns_it)
{
	const struct event_info *event =
		&parsed(fake_intel(SKYLAKE), "power/energy-pkg/")->specs[0].event;

	assert_int_equal(event->presence, EVENT_UNSUPPORTED);
	assert_contains(event->reason, "whole package");
}

TEST(a_raw_code_of_a_known_event_gets_its_level_and_ratio)
{
	const char *root = fake_intel(SKYLAKE);

	assert_string_equal(summary(root, "r412e"), "r412e=cpu:0x412e@LLC");
	assert_true(has_ratio(root, "r412e,cpu/event=0x2e,umask=0x4f/"));
	assert_string_equal(summary(root, "r100412e"), "r100412e=cpu:0x100412e");
	assert_string_equal(summary(fake_amd(0x19, 1), "r412e"), "r412e=cpu:0x412e");
}

TEST(a_ratio_needs_the_same_privilege_levels_on_both_sides)
{
	const char *root = fake_intel(SKYLAKE);

	assert_true(has_ratio(root, "cache-misses:upp,cycles,cache-references:u"));
	assert_false(has_ratio(root, "cache-misses:u,cache-references"));
	assert_false(has_ratio(root, "cache-misses,LLC-loads"));
}

TEST(page_faults_stand_in_as_misses_of_no_access)
{
	const struct event_list *list = parsed(fake_guest_without_pmu(), "faults");

	assert_int_equal(list->specs[0].event.role, ROLE_MISS);
	assert_int_equal(list->specs[0].event.subset_of, -1);
	assert_int_equal(list->specs[1].event.role, ROLE_OTHER);
	assert_int_equal(list->specs[1].event.source, SOURCE_SOFTWARE);
}

TEST(names_stay_unique)
{
	const char *root = fake_intel(SKYLAKE);

	assert_string_equal(summary(root, "ipc,cycles,cycles"),
			    "instructions=hardware:0x1 cycles=hardware:0x0");
	assert_string_equal(summary(root, "{cycles,cs},{cycles,branches}"),
			    "cycles=hardware:0x0 cs=software:0x3 cycles#2=hardware:0x0 "
			    "branches=hardware:0x4");
	assert_string_equal(summary(root, "cpu/r1,name=a/,cpu/r2,name=a/"),
			    "a=cpu:0x1 a#2=cpu:0x2");
}

TEST(only_a_single_preset_may_drop_events)
{
	const char *root = fake_intel(SKYLAKE);

	assert_false(parsed(root, "default")->multiplexes);
	assert_false(parsed(root, "default:u,faults,cs")->multiplexes);
	assert_true(parsed(root, "all")->multiplexes);
	assert_true(parsed(root, "llc,l2")->multiplexes);
	assert_true(parsed(root, "llc,cycles")->multiplexes);
}

TEST(a_mistyped_name_suggests_the_nearest)
{
	const char *root = fake_intel(SKYLAKE);

	assert_contains(refusal(root, "cache-mises")->message, "did you mean 'cache-misses'?");
	assert_contains(refusal(root, "cycles,overveiw:u")->message, "did you mean 'overview'?");
	assert_contains(refusal(root, "mem-laods")->message, "did you mean 'mem-loads'?");
	assert_contains(refusal(root, "cpuu/event=1/")->message, "did you mean 'cpu'?");
	assert_null(strstr(refusal(root, "qqqqqqqqqqqq")->message, "did you mean"));
}

TEST(each_malformed_list_is_refused_for_its_own_cause)
{
	static const char *const cases[][2] = {
		{ "", "an event is missing" },
		{ "cycles,", "an event is missing" },
		{ "{}", "an event is missing" },
		{ "{cycles", "a '}' is missing" },
		{ "cycles}", "a '}' is out of place" },
		{ "{cs,{cycles}}", "a '{' is out of place" },
		{ "{cs}cycles", "a comma is missing" },
		{ "{cs}:", "modifiers are malformed" },
		{ "{cs}:x", "':x' is not a modifier" },
		{ "cycles:", "':' is not a modifier" },
		{ "cycles:D", "':D' is not a modifier" },
		{ "cycles:pppp", "more precision" },
		{ "r", "unknown event" },
		{ "r10000000000000000", "unknown event" },
		{ "cpu/event=1", "two slashes" },
		{ "cpu//", "names no event" },
		{ "cpu/event=0x100/", "at most 0xff" },
		{ "cpu/event=-1/", "takes a number" },
		{ "cpu/event=/", "takes a number" },
		{ "cpu/bogus=1/", "no term or event 'bogus'" },
		{ "cpu/event=1,period=7/", "not supported as a term" },
		{ "cpu/event=1,name=/", "name= takes" },
		{ "cycles/umask=1/", "takes no term" },
		{ "../cpu/", "no PMU called" },
		{ "cpu/../", "no term or event" },
		{ "tracepoint/config=1/", "not supported" },
	};
	const char *root = fake_intel(SKYLAKE);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(refusal(root, cases[i][0])->message, cases[i][1]);
}

TEST(limits_are_stated)
{
	const char *root = fake_intel(SKYLAKE);
	char text[2048] = "r1";

	for (int i = 2; i <= EVENT_LIMIT; i++)
		append(text, sizeof(text), ",r%x", i);
	assert_int_equal(parsed(root, text)->nr_specs, EVENT_LIMIT);
	append(text, sizeof(text), ",rfff");
	assert_contains(refusal(root, text)->message, "more than 64 events");

	snprintf(text, sizeof(text), "r%0200d", 1);
	assert_contains(refusal(root, text)->message, "longer than 127");
	snprintf(text, sizeof(text), "r%01000d", 1);
	assert_contains(refusal(root, text)->message, "longer than 511");
}

#ifdef __x86_64__
/* The codes are those of the kernel's tables for Skylake. */
TEST(vendor_names_resolve_through_libpfm4)
{
	const char *root = fake_intel(SKYLAKE);

	assert_string_equal(
		summary(root, "mem_load_retired.l3_miss:upp,L2_RQSTS:MISS:c=2"),
		"mem_load_retired.l3_miss:upp=cpu:0x20d1:u@LLC L2_RQSTS:MISS:c=2=cpu:0x2003f24");
	assert_true(has_ratio(root, "longest_lat_cache.miss,longest_lat_cache.reference"));
	assert_contains(refusal(root, "mem_load_retired.l3_mis")->message,
			"MEM_LOAD_RETIRED.L3_MISS");
	assert_contains(refusal(root, "mem_load_retired")->message, "cannot encode");
	assert_contains(refusal(root, "L2_RQSTS:MISS:mg")->remedy, ":G for guests");
	assert_contains(refusal(root, "L2_RQSTS:MISS:mh=1:c=1")->remedy, ":H for the host");
}
#else
TEST(vendor_names_resolve_through_libpfm4)
{
	skip(); /* libpfm4 has Skylake's tables only on x86 */
}
#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(all_42_cache_events_have_perfs_names_and_the_kernels_numbers),
		cmocka_unit_test(perfs_other_spellings_keep_the_name_that_was_typed),
		cmocka_unit_test(l2_never_means_the_last_level),
		cmocka_unit_test(modifiers_exclude_the_levels_that_they_do_not_name),
		cmocka_unit_test(modifiers_of_a_preset_or_a_group_reach_each_event_and_its_name),
		cmocka_unit_test(
			a_modifier_that_the_kernel_takes_and_does_not_honour_is_warned_about),
		cmocka_unit_test(braces_number_their_groups),
		cmocka_unit_test(terms_land_in_the_bits_that_sysfs_gives),
		cmocka_unit_test(sysfs_names_resolve_with_and_without_their_pmu),
		cmocka_unit_test(a_sysfs_event_may_leave_a_term_to_its_user),
		cmocka_unit_test(a_sysfs_event_with_a_factor_is_warned_about),
		cmocka_unit_test(an_uncore_event_is_unsupported_since_no_task_owns_it),
		cmocka_unit_test(a_raw_code_of_a_known_event_gets_its_level_and_ratio),
		cmocka_unit_test(a_ratio_needs_the_same_privilege_levels_on_both_sides),
		cmocka_unit_test(page_faults_stand_in_as_misses_of_no_access),
		cmocka_unit_test(names_stay_unique),
		cmocka_unit_test(only_a_single_preset_may_drop_events),
		cmocka_unit_test(a_mistyped_name_suggests_the_nearest),
		cmocka_unit_test(each_malformed_list_is_refused_for_its_own_cause),
		cmocka_unit_test(limits_are_stated),
		cmocka_unit_test(vendor_names_resolve_through_libpfm4),
	};

	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
