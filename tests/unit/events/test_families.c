// SPDX-License-Identifier: BSD-2-Clause
/* Expected codes are from tools/perf/pmu-events and the PMU drivers of Linux 6.12. */
#include "tests/unit/unit.h"

#include "events/presets.h"
#include "tests/unit/events/fake_machine.h"
#include "tests/unit/events/parsed.h"

#define ALDER_LAKE 0x97
#define GENERIC_PAIR(level) \
	"cache-misses=hardware:0x3@" level " cache-references=hardware:0x2@" level
#define ARM_L2 "l2d_cache l2d_cache_refill"
#define ARM_L3 ARM_L2 " l3d_cache l3d_cache_refill"
#define ARM_LL ARM_L3 " ll_cache_rd ll_cache_miss_rd"

static const char *caveat(const char *root, const char *text)
{
	const struct warnings *warnings = &parsed(root, text)->warnings;

	return warnings->list.len ? warnings->list.at[0].message : "";
}

static struct perf_event_attr attr_on(const struct event_list *list, int cpu, bool per_task)
{
	int kind = machine_kind_of_cpu(&list->machine, cpu);
	struct perf_event_attr attr;

	assert_int_equal(event_spec_attr(&list->machine, &list->specs[0], kind, per_task, &attr),
			 0);
	return attr;
}

TEST(cache_misses_is_another_level_on_each_vendor)
{
	const char *pair = "cache-misses,cache-references";

	assert_string_equal(summary(fake_intel(0x8f), pair), GENERIC_PAIR("LLC"));
	assert_string_equal(summary(fake_amd(0x19, 0x11), pair), GENERIC_PAIR("L2"));
	assert_string_equal(summary(fake_arm(NEOVERSE_N1, ARM_LL), pair), GENERIC_PAIR("L1D"));
}

TEST(llc_is_the_architectural_pair_on_any_intel)
{
	static const int models[] = { 0x2a, 0x3c, 0x55, 0x6a, 0x8f, 0xaf, 0xfe };

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		const char *root = fake_intel(models[i]);

		assert_string_equal(summary(root, "llc"), GENERIC_PAIR("LLC"));
		assert_true(has_ratio(root, "llc"));
		assert_string_equal(caveat(root, "default"), "");
	}
}

TEST(llc_is_the_last_level_on_zen_2_to_5)
{
	static const struct {
		int family, model;
		const char *name, *events;
	} zens[] = {
		{ 0x17, 0x31, "AMD Zen 2", "l3-misses=cpu:0x5843@LLC l3-accesses=cpu:0x5a43@LLC" },
		{ 0x19, 0x01, "AMD Zen 3", "l3-misses=cpu:0x5c43@LLC l3-accesses=cpu:0x5e43@LLC" },
		{ 0x19, 0x50, "AMD Zen 3", "l3-misses=cpu:0x5c43@LLC l3-accesses=cpu:0x5e43@LLC" },
		{ 0x19, 0x11, "AMD Zen 4", "l3-misses=cpu:0xdc43@LLC l3-accesses=cpu:0xde43@LLC" },
		{ 0x19, 0x61, "AMD Zen 4", "l3-misses=cpu:0xdc43@LLC l3-accesses=cpu:0xde43@LLC" },
		{ 0x1a, 0x44, "AMD Zen 5", "l3-misses=cpu:0xdc43@LLC l3-accesses=cpu:0xde43@LLC" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(zens); i++) {
		const char *root = fake_amd(zens[i].family, zens[i].model);

		assert_string_equal(summary(root, "llc"), zens[i].events);
		assert_string_equal(parsed(root, "llc")->machine.kinds[0].model.name, zens[i].name);
		assert_true(has_ratio(root, "llc"));
		assert_string_equal(summary(root, "dram"), "dram-loads=cpu:0x4843@LLC");
		assert_string_equal(caveat(root, "default"), "");
	}
}

TEST(other_amd_cpus_fall_back_to_l2_and_say_so)
{
	static const int ids[][2] = { { 0x15, 0x02 }, { 0x17, 0x01 }, { 0x1a, 0x50 }, { 0x1b, 0 } };

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		const char *root = fake_amd(ids[i][0], ids[i][1]);

		assert_string_equal(summary(root, "llc"), GENERIC_PAIR("L2"));
		assert_contains(caveat(root, "default"), "L2 is measured instead");
		assert_false(has_ratio(root, "llc"));
		assert_string_equal(summary(root, "dram"), "dram-loads=-");
	}
}

TEST(an_unknown_cpu_gets_the_generic_pair_and_a_caveat)
{
	const char *root = fake_intel(0x55);

	fake_file("/proc/cpuinfo", "processor\t: 0\nisa\t\t: rv64imafdc");
	assert_string_equal(summary(root, "llc"), GENERIC_PAIR("LLC"));
	assert_contains(caveat(root, "llc"), "only presumed");
	assert_contains(parsed(root, "cache-misses")->specs[0].event.meaning, "not known");
	assert_string_equal(summary(root, "l2"), "l2-misses=- l2-accesses=-");
}

TEST(llc_on_arm_is_the_farthest_level_that_the_pmu_lists)
{
	const char *root = fake_arm(NEOVERSE_N1, ARM_LL);

	assert_string_equal(summary(root, "llc"),
			    "LLC-load-misses=cache:0x10002@LLC LLC-loads=cache:0x2@LLC");
	assert_string_equal(caveat(root, "llc"), "");
	assert_string_equal(summary(fake_arm(NEOVERSE_V2, ARM_L3), "llc"),
			    "l3-misses=armv8_pmuv3_0:0x2a@LLC l3-accesses=armv8_pmuv3_0:0x2b@LLC");

	root = fake_arm(NEOVERSE_V2, ARM_L2);
	assert_string_equal(summary(root, "llc"),
			    "l2-misses=armv8_pmuv3_0:0x17@L2 l2-accesses=armv8_pmuv3_0:0x16@L2");
	assert_contains(caveat(root, "llc"), "(Arm Neoverse V2), the PMU has no event beyond L2");

	root = fake_arm(NEOVERSE_N1, "");
	assert_string_equal(summary(root, "llc"), GENERIC_PAIR("L1D"));
	assert_contains(caveat(root, "llc"), "L1D is measured instead");
	assert_string_equal(summary(root, "l2"), "l2-misses=- l2-accesses=-");
}

TEST(l2_and_dram_follow_the_intel_model)
{
	static const struct {
		int model;
		const char *events;
	} cases[] = {
		{ 0x4f,
		  "l2-misses=cpu:0x2124@L2 l2-accesses=cpu:0xe124@L2 dram-loads=cpu:0x5d3@LLC" },
		{ 0x9e,
		  "l2-misses=cpu:0x2124@L2 l2-accesses=cpu:0xe124@L2 dram-loads=cpu:0x20d1@LLC" },
		{ 0x8f,
		  "l2-misses=cpu:0x2124@L2 l2-accesses=cpu:0xe124@L2 dram-loads=cpu:0x3d3@LLC" },
		{ 0x96,
		  "l2-misses=cpu:0x10d1@L2 l2-accesses=cpu:0x12d1@L2 dram-loads=cpu:0x80d1@LLC" },
		{ 0xaf,
		  "l2-misses=cpu:0x80d1@L2 l2-accesses=cpu:0x82d1@L2 dram-loads=cpu:0x1d3@LLC" },
		{ 0xfe, "l2-misses=- l2-accesses=- LLC-load-misses=cache:0x10002@LLC" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(summary(fake_intel(cases[i].model), "l2,dram"),
				    cases[i].events);
	assert_contains(caveat(fake_intel(0xfe), "dram"), "no DRAM event is known");
}

TEST(no_ratio_is_claimed_where_misses_are_not_among_the_accesses)
{
	const char *root = fake_intel(0x55);

	assert_false(has_ratio(root, "l1d"));
	assert_false(has_ratio(root, "tlb"));
	assert_false(has_ratio(root, "iTLB-load-misses,iTLB-loads"));
	assert_false(has_ratio(root, "numa"));
	assert_true(has_ratio(root, "LLC-load-misses,LLC-loads"));
	assert_true(has_ratio(root, "branch"));

	root = fake_amd(0x19, 0x01);
	assert_false(has_ratio(root, "cache-misses,cache-references"));
	assert_false(has_ratio(root, "l1d"));
	assert_true(has_ratio(root, "l2"));

	root = fake_arm(NEOVERSE_N1, ARM_LL);
	assert_true(has_ratio(root, "l1d"));
	assert_true(has_ratio(root, "branch"));
	assert_false(has_ratio(root, "branch-misses,branches"));
}

TEST(each_core_of_a_hybrid_intel_gets_its_own_encoding)
{
	const char *root = fake_hybrid_intel(ALDER_LAKE);
	const struct event_list *list = parsed(root, "dram");

	assert_string_equal(list->specs[0].event.encoding, "cpu_core:0x20d1 cpu_atom:0x80d1");
	assert_contains(list->specs[0].event.meaning,
			"missed L3; on cpu_atom, retired loads served by DRAM");
	assert_int_equal(attr_on(list, 3, false).type, PERF_TYPE_RAW);
	assert_int_equal(attr_on(list, 4, false).type, ATOM_TYPE);
	assert_int_equal(attr_on(list, 4, false).config, 0x80d1);
	assert_int_equal(attr_on(parsed(root, "mem-loads"), 7, false).config, 0x5d0);
	assert_int_equal(attr_on(parsed(root, "cache-misses"), 7, false).config,
			 (uint64_t)ATOM_TYPE << 32 | PERF_COUNT_HW_CACHE_MISSES);
	assert_string_equal(summary(fake_hybrid_intel(0xaa), "l2-misses"),
			    "l2-misses=cpu_core:0x2124 cpu_atom:0x80d1@L2");
}

TEST(an_event_of_one_kind_of_core_exists_only_there)
{
	const char *root = fake_hybrid_intel(ALDER_LAKE);

	assert_int_equal(event_spec_kinds(&parsed(root, "slots")->specs[0]), 1);
	assert_int_equal(event_spec_kinds(&parsed(root, "cpu_atom/LLC-loads/")->specs[0]), 2);
	assert_false(has_ratio(root, "cpu_core/cache-misses/,cache-references"));
	assert_true(has_ratio(root, "cpu_core/cache-misses/,cpu_core/cache-references/"));
}

TEST(a_raw_code_for_both_kinds_of_core_is_warned_about)
{
	const char *root = fake_hybrid_intel(ALDER_LAKE);

	assert_contains(caveat(root, "r80d1"), "may mean something else on each");
	assert_contains(caveat(root, "cpu/event=0xd1,umask=0x80/u"), "may mean something else");
	assert_string_equal(caveat(root, "cpu_atom/r80d1/,r412e"), "");
	assert_contains(caveat(root, "mem-loads,mem-loads:u"), "for precise sampling alone");
}

TEST(big_little_takes_the_level_that_every_core_has)
{
	const char *root = fake_big_little(ARM_L3, ARM_LL);
	const struct event_list *list = parsed(root, "llc");

	assert_string_equal(list->machine.kinds[0].model.name, "Arm Cortex-A55");
	assert_string_equal(list->machine.kinds[1].model.name, "Arm Cortex-A76");
	assert_string_equal(list->specs[0].event.encoding,
			    "armv8_cortex_a55:0x2a armv8_cortex_a76:0x2a");
	assert_int_equal(event_spec_kinds(&parsed(root, "LLC-load-misses")->specs[0]), 2);
}

TEST(on_big_little_only_a_tasks_generic_event_names_its_pmu)
{
	const struct event_list *list = parsed(fake_big_little(ARM_L3, ARM_L3), "instructions");

	assert_int_equal(attr_on(list, 5, false).config, PERF_COUNT_HW_INSTRUCTIONS);
	assert_int_equal(attr_on(list, 5, true).config,
			 (uint64_t)SECOND_ARM_TYPE << 32 | PERF_COUNT_HW_INSTRUCTIONS);
}

TEST(a_cpu_that_comes_online_later_finds_its_kind)
{
	const char *root = fake_hybrid_intel(ALDER_LAKE);
	const struct event_list *list;

	fake_file("/sys/devices/system/cpu/online", "0-4,7");
	fake_pmu_file("cpu_atom", "cpus", "4,7");
	list = parsed(root, "cycles");
	assert_int_equal(machine_kind_of_cpu(&list->machine, 5), -1);
	fake_pmu_file("cpu_atom", "cpus", "4-5,7");
	assert_int_equal(machine_kind_of_cpu(&list->machine, 5), 1);
}

static void assert_every_preset_has_events(const char *root)
{
	for (size_t i = 0; i < nr_presets; i++)
		assert_true(parsed(root, presets[i].name)->nr_specs > 0);
}

TEST(every_preset_has_events_on_every_vendor)
{
	assert_every_preset_has_events(fake_hybrid_intel(0xbd));
	assert_every_preset_has_events(fake_amd(0x0f, 0x6b));
	assert_every_preset_has_events(fake_amd(0x15, 0x02));
	assert_every_preset_has_events(fake_amd(0x1a, 0x02));
	assert_every_preset_has_events(fake_big_little("", ARM_LL));
	assert_every_preset_has_events(fake_guest_without_pmu());
}

TEST(every_row_of_the_table_is_found_by_its_name_and_has_its_partner)
{
	for (size_t i = 0; i < nr_event_defs; i++) {
		const struct event_def *def = &event_defs[i];

		assert_ptr_equal(event_def_find(def->name), def);
		assert_null(preset_find(def->name));
		if (def->partner)
			assert_int_equal(event_def_find(def->partner)->level, def->level);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cache_misses_is_another_level_on_each_vendor),
		cmocka_unit_test(llc_is_the_architectural_pair_on_any_intel),
		cmocka_unit_test(llc_is_the_last_level_on_zen_2_to_5),
		cmocka_unit_test(other_amd_cpus_fall_back_to_l2_and_say_so),
		cmocka_unit_test(an_unknown_cpu_gets_the_generic_pair_and_a_caveat),
		cmocka_unit_test(llc_on_arm_is_the_farthest_level_that_the_pmu_lists),
		cmocka_unit_test(l2_and_dram_follow_the_intel_model),
		cmocka_unit_test(no_ratio_is_claimed_where_misses_are_not_among_the_accesses),
		cmocka_unit_test(each_core_of_a_hybrid_intel_gets_its_own_encoding),
		cmocka_unit_test(an_event_of_one_kind_of_core_exists_only_there),
		cmocka_unit_test(a_raw_code_for_both_kinds_of_core_is_warned_about),
		cmocka_unit_test(big_little_takes_the_level_that_every_core_has),
		cmocka_unit_test(on_big_little_only_a_tasks_generic_event_names_its_pmu),
		cmocka_unit_test(a_cpu_that_comes_online_later_finds_its_kind),
		cmocka_unit_test(every_preset_has_events_on_every_vendor),
		cmocka_unit_test(every_row_of_the_table_is_found_by_its_name_and_has_its_partner),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
