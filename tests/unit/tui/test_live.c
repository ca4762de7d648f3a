// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "tui/live/table.h"

static const struct event_info misses = { .name = "misses", .role = ROLE_MISS, .subset_of = -1 };

static struct owner process(int pid, const char *cgroup)
{
	struct owner owner = owner_of_kind(CACHEBLAME_KIND_TASK);

	owner.pid = pid;
	owner.comm = "p";
	owner.cgroup = cgroup;
	return owner;
}

/* Two seconds in which process 1 has 20 samples, all in the first half of its slices. */
static void add_interval(struct recent *recent, bool sampled)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = snapshot_new(&misses, 1);
	const char *cgroups[] = { "/a/x", "/a/y", "/b" };

	snapshot->duration_ns = 2 * NS_PER_S;
	snapshot->began_ns = recent->intervals * snapshot->duration_ns;
	snapshot->sampling[0].has_reload = true;
	for (int i = 0; i < 3; i++)
		snapshot_task(snapshot, process(i + 1, cgroups[i]))->counts[0].raw =
			6000 - 2000 * i;
	if (sampled)
		*snapshot_curve(snapshot, (struct curve_key){ .owner = process(1, "/a/x") }) =
			(struct curve){
				.time_ns = { [2] = NS_PER_MS, [6] = NS_PER_MS, [7] = NS_PER_MS },
				.misses[2] = 6000,
				.samples[2] = 20,
			};
	recent_add(recent, snapshot);
}

static const char *shown(struct live_table *table, const struct recent *recent, size_t row,
			 const char *name)
{
	static char text[CELL_TEXT_SIZE];
	const struct column *column;

	live_table_build(table, recent);
	assert_int_equal(table_find(&table->shown, name, &column, NULL), 0);
	return cell_format(table_cell(&table->shown, table->shown.rows.at[row], column), text);
}

TEST(rates_are_of_the_last_interval_and_reload_is_of_the_window)
{
	CLEANUP(recent_free) struct recent recent = {};
	CLEANUP(live_table_clear) struct live_table table = {};

	add_interval(&recent, true);
	assert_string_equal(shown(&table, &recent, 0, "WAKING%"), "-");
	add_interval(&recent, true);
	add_interval(&recent, true);
	assert_string_equal(shown(&table, &recent, 0, "WAKING%"), "~100.0%");
	assert_string_equal(shown(&table, &recent, 0, "misses/s"), "3,000");
	for (int i = 0; i < 3; i++)
		add_interval(&recent, false);
	assert_string_equal(shown(&table, &recent, 0, "WAKING%"), "-");
}

TEST(an_inverted_tree_keeps_each_cgroup_below_its_parent)
{
	static const char *const expected[] = { "/", "  b", "  a", "    y", "    x" };
	CLEANUP(live_table_clear)
	struct live_table table = { .by = CACHEBLAME_BY_CGROUP, .inverted = true };
	CLEANUP(recent_free) struct recent recent = {};
	struct owner parent = process(NO_ID, "/a");

	add_interval(&recent, false);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_string_equal(shown(&table, &recent, i, "CGROUP"), expected[i]);
	assert_float_equal(recent_trend(&recent, row_identity(&parent, CACHEBLAME_BY_CGROUP))
				   ->rates[TREND_LENGTH - 1],
			   5000, 0.1);
}

TEST(a_rare_event_never_shows_as_no_event)
{
	char text[CELL_TEXT_SIZE];

	assert_string_equal(cell_format(cell_per_second(cell_count(1), 10 * NS_PER_S), text),
			    "0.10");
	assert_string_equal(cell_format(cell_per_second(cell_absent(), NS_PER_S), text), "-");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rates_are_of_the_last_interval_and_reload_is_of_the_window),
		cmocka_unit_test(an_inverted_tree_keeps_each_cgroup_below_its_parent),
		cmocka_unit_test(a_rare_event_never_shows_as_no_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
