// SPDX-License-Identifier: BSD-2-Clause
/* The public interface on a stored profile, whose figures are made up in tests/unit/profile. */
#include "tests/unit/session/user.h"

#include "pprof/pprof.h"
#include "tests/unit/profile/made.h"

#define STORED "tests/unit/profile/version-1.pb.gz"
/* A simulated server with a neighbour that comes and goes, a steady one, and two delays. */
#define STORED_2 "tests/unit/profile/version-2.pb.gz"
#define MISSES 0
#define ACCESSES 1

#define assert_figure(figure, in_state, expected)                               \
	do {                                                                    \
		assert_int_equal((figure).state, CACHEBLAME_FIGURE_##in_state); \
		assert_int_equal((figure).value, (expected));                   \
	} while (0)

static struct cacheblame_error error;

static struct cacheblame_profile *read_stored(void)
{
	struct cacheblame_profile *profile;

	assert_ok(cacheblame_profile_read(STORED, &profile, NULL));
	return profile;
}

static struct cacheblame_snapshot *stored_by(enum cacheblame_by by)
{
	struct cacheblame_profile *profile = read_stored();
	struct cacheblame_snapshot *snapshot;

	assert_ok(cacheblame_profile_snapshot(profile, by, &snapshot, NULL));
	cacheblame_profile_free(profile);
	return snapshot;
}

static size_t row_named(const struct cacheblame_snapshot *snapshot, const char *name)
{
	struct cacheblame_row row = { .size = sizeof(row) };

	for (size_t i = 0;; i++) {
		assert_ok(cacheblame_snapshot_row(snapshot, i, &row));
		if (streq(row.comm ?: row.cgroup, name))
			return i;
	}
}

TEST(reload_comes_with_its_state_and_unknown_is_never_zero)
{
	struct cacheblame_snapshot *snapshot = stored_by(CACHEBLAME_BY_PROCESS);
	struct cacheblame_reload split = { .size = sizeof(split) };

	assert_int_equal(cacheblame_snapshot_duration_ns(snapshot), 1000000000);
	assert_ok(cacheblame_snapshot_reload(snapshot, row_named(snapshot, "web"), MISSES, &split,
					     NULL));
	assert_figure(split.reload, ESTIMATE, 256000);
	assert_figure(split.steady, ESTIMATE, 256000);
	assert_figure(split.after_preemption, ESTIMATE, 256000);
	assert_figure(split.after_sleep, ESTIMATE, 0);
	assert_int_equal(split.nr_evictors, 2);
	assert_ok(cacheblame_snapshot_reload(snapshot, row_named(snapshot, "logger"), MISSES,
					     &split, NULL));
	assert_int_equal(split.reload.state, CACHEBLAME_FIGURE_UNKNOWN);
	assert_ok(cacheblame_snapshot_reload(snapshot, CACHEBLAME_ALL_ROWS, MISSES, &split, NULL));
	assert_figure(split.reload, LOWER_BOUND, 256000);

	assert_int_equal(cacheblame_snapshot_reload(snapshot, 0, ACCESSES, &split, &error),
			 -ENODATA);
	assert_contains(error.message, "cache-references");
	assert_int_equal(cacheblame_snapshot_reload(snapshot, 3, MISSES, &split, NULL), -ERANGE);
	assert_int_equal(cacheblame_snapshot_reload(snapshot, 0, 3, &split, NULL), -ERANGE);
	cacheblame_snapshot_free(snapshot);
}

TEST(evictors_come_heaviest_first_and_grouped_as_the_rows)
{
	struct cacheblame_snapshot *snapshot = stored_by(CACHEBLAME_BY_PROCESS);
	struct cacheblame_evictor evictor = { .size = sizeof(evictor) };
	struct cacheblame_holder holder = { .size = sizeof(holder) };
	size_t web = row_named(snapshot, "web");

	assert_ok(cacheblame_snapshot_evictor(snapshot, web, MISSES, 0, &evictor, NULL));
	assert_string_equal(evictor.comm, "batch");
	assert_int_equal(evictor.pid, 200);
	assert_figure(evictor.reload, ESTIMATE, 230400);
	assert_float_equal(evictor.share, 0.9, 1e-6);
	assert_int_equal(evictor.evidence, CACHEBLAME_EVIDENCE_POSSIBLE);
	assert_int_equal(evictor.caused.state, CACHEBLAME_FIGURE_UNKNOWN);
	assert_int_equal(cacheblame_snapshot_holder(snapshot, web, 0, &holder, NULL), -ENODATA);
	assert_int_equal(cacheblame_snapshot_evictor(snapshot, web, MISSES, 2, &evictor, NULL),
			 -ERANGE);
	cacheblame_snapshot_free(snapshot);

	snapshot = stored_by(CACHEBLAME_BY_CGROUP);
	web = row_named(snapshot, "/services/web.service");
	assert_ok(cacheblame_snapshot_evictor(snapshot, web, MISSES, 1, &evictor, NULL));
	assert_string_equal(evictor.cgroup, "/services/logger.service");
	assert_int_equal(evictor.pid, -1);
	assert_figure(evictor.reload, ESTIMATE, 25600);
	cacheblame_snapshot_free(snapshot);
}

TEST(a_profile_of_version_2_has_its_evidence_and_its_holders)
{
	struct cacheblame_evictor evictor = { .size = sizeof(evictor) };
	struct cacheblame_holder holder = { .size = sizeof(holder) };
	struct cacheblame_snapshot *snapshot;
	struct cacheblame_profile *profile;

	assert_ok(cacheblame_profile_read(STORED_2, &profile, NULL));
	assert_ok(cacheblame_profile_snapshot(profile, CACHEBLAME_BY_PROCESS, &snapshot, NULL));
	cacheblame_profile_free(profile);

	assert_ok(cacheblame_snapshot_evictor(snapshot, 0, MISSES, 0, &evictor, NULL));
	assert_string_equal(evictor.comm, "hog");
	assert_string_equal(evictor.work, "instructions");
	assert_int_equal(evictor.evidence, CACHEBLAME_EVIDENCE_OBSERVED);
	assert_int_equal(evictor.caused.state, CACHEBLAME_FIGURE_ESTIMATE);
	/* The simulation's truth. */
	assert_in_range(1118746, evictor.caused_low, evictor.caused_high);
	assert_float_equal(evictor.slowdown, 0.17, 0.02);
	assert_ok(cacheblame_snapshot_evictor(snapshot, 0, MISSES, 1, &evictor, NULL));
	assert_string_equal(evictor.comm, "bystander");
	assert_int_equal(evictor.evidence, CACHEBLAME_EVIDENCE_POSSIBLE);

	assert_ok(cacheblame_snapshot_holder(snapshot, 0, 0, &holder, NULL));
	assert_int_equal(holder.pid, 200);
	assert_figure(holder.delay_ns, ESTIMATE, 300000000);
	assert_ok(cacheblame_snapshot_holder(snapshot, 0, 1, &holder, NULL));
	assert_int_equal(holder.kind, CACHEBLAME_KIND_THROTTLE);
	assert_int_equal(cacheblame_snapshot_holder(snapshot, 0, 2, &holder, NULL), -ERANGE);
	cacheblame_snapshot_free(snapshot);
}

TEST(a_subtree_adds_up_the_cgroups_below)
{
	struct cacheblame_snapshot *snapshot = stored_by(CACHEBLAME_BY_CGROUP);
	struct cacheblame_reading count = { .size = sizeof(count) };
	struct cacheblame_row row = { .size = sizeof(row) };
	size_t services = row_named(snapshot, "/services");

	assert_ok(cacheblame_snapshot_count(snapshot, services, MISSES, &count));
	assert_int_equal(count.value, 0);
	assert_ok(cacheblame_snapshot_subtree_count(snapshot, services, MISSES, &count));
	assert_true(count.state == CACHEBLAME_EXACT && count.value == 512000 + 30);
	assert_ok(cacheblame_snapshot_subtree_row(snapshot, services, &row));
	assert_int_equal(row.off_cpu_ns, 2000000000 + 1000000);
	cacheblame_snapshot_free(snapshot);

	snapshot = stored_by(CACHEBLAME_BY_COMM);
	assert_int_equal(cacheblame_snapshot_subtree_count(snapshot, 0, MISSES, &count), -ENODATA);
	cacheblame_snapshot_free(snapshot);
}

#define POD_UID "0a1b2c3d-1111-2222-3333-444455556666"
#define CONTAINER_ID "4f9a0c1be2d34f9a0c1be2d34f9a0c1be2d34f9a0c1be2d34f9a0c1be2d34f9a"

TEST(a_stored_profile_gives_the_names_of_its_pods)
{
	static const char cgroup[] = "/kubepods/burstable/pod" POD_UID "/crio-" CONTAINER_ID;
	CLEANUP(profile_freep) struct profile *made = made_profile();
	struct cacheblame_names names = { .size = sizeof(names) };
	char path[] = "/tmp/cacheblame-test-XXXXXX";
	struct cacheblame_snapshot *snapshot;
	struct cacheblame_profile *profile;

	made_samples(made, made_process(7, "nginx", cgroup),
		     made_stack(made, "main", STACK_COMPLETE), MADE_MISSES, 1);
	aliases_set(&made->snapshot->aliases, POD_UID, "shop/web-\xff");
	aliases_set(&made->snapshot->aliases, CONTAINER_ID, "nginx");
	close(mkstemp(path));
	assert_ok(pprof_write(made, path, NULL));
	assert_ok(cacheblame_profile_read(path, &profile, NULL));
	unlink(path);
	assert_ok(cacheblame_profile_snapshot(profile, CACHEBLAME_BY_CGROUP, &snapshot, NULL));
	cacheblame_profile_free(profile);

	assert_ok(cacheblame_snapshot_names(snapshot, cgroup, &names));
	assert_string_equal(names.title, "shop/web-\xff/nginx");
	assert_true(streq(names.pod_namespace, "shop") && streq(names.pod, "web-\xff"));
	assert_true(streq(names.container, "nginx") && streq(names.container_id, CONTAINER_ID));
	assert_true(streq(names.pod_uid, POD_UID) && streq(names.qos_class, "burstable"));
	assert_ok(cacheblame_snapshot_names(snapshot, NULL, &names));
	assert_string_equal(names.title, "");
	cacheblame_snapshot_free(snapshot);
}

TEST(a_stack_of_samples_has_its_inlined_frames_with_their_lines)
{
	struct cacheblame_profile *profile = read_stored();
	struct cacheblame_stack stack = { .size = sizeof(stack) };
	struct cacheblame_frame frame = { .size = sizeof(frame) };
	struct cacheblame_stacks *stacks;

	assert_ok(cacheblame_profile_stacks(profile, NULL, &stacks, NULL));
	assert_ok(cacheblame_stacks_get(stacks, 1, &stack));
	assert_figure(stack.weight, SAMPLED, 307200);
	assert_true(stack.pid == 100 && stack.samples == 30720 && stack.nr_frames == 4);
	assert_string_equal(stack.end, "complete");
	assert_ok(cacheblame_stacks_frame(stacks, 1, 0, &frame));
	assert_string_equal(frame.function, "lookup");
	assert_string_equal(frame.source, "src/service.c");
	assert_string_equal(frame.binary, "/usr/bin/service");
	assert_true(frame.line == 12 && frame.inlined && frame.named && !frame.kernel);
	assert_ok(cacheblame_stacks_frame(stacks, 1, 1, &frame));
	assert_true(streq(frame.function, "find") && !frame.inlined);
	assert_int_equal(cacheblame_stacks_frame(stacks, 1, 4, &frame), -ERANGE);
	assert_int_equal(cacheblame_stacks_get(stacks, cacheblame_stacks_size(stacks), &stack),
			 -ERANGE);
	cacheblame_stacks_free(stacks);
	cacheblame_profile_free(profile);
}

TEST(a_stack_of_waits_has_its_cause_and_its_reload_or_none)
{
	struct cacheblame_profile *profile = read_stored();
	struct cacheblame_stack stack = { .size = sizeof(stack) };
	struct cacheblame_stacks *stacks;
	size_t unknown = 0;

	assert_ok(cacheblame_profile_stacks(profile, "reload", &stacks, NULL));
	assert_ok(cacheblame_stacks_get(stacks, 0, &stack));
	assert_figure(stack.weight, ESTIMATE, 256000);
	assert_true(stack.preempted && stack.waits == 1000 && stack.off_cpu_ns == 1000000000);
	for (size_t i = 0; !cacheblame_stacks_get(stacks, i, &stack); i++) {
		assert_int_equal(stack.weight.state == CACHEBLAME_FIGURE_UNKNOWN, stack.pid == 300);
		unknown += stack.pid == 300;
	}
	assert_int_equal(unknown, 1);
	cacheblame_stacks_free(stacks);
	cacheblame_profile_free(profile);
}

TEST(what_a_profile_lacks_is_refused_with_the_cause)
{
	struct cacheblame_profile *profile = read_stored();
	struct cacheblame_snapshot *snapshot;
	struct cacheblame_stacks *stacks;

	assert_int_equal(
		cacheblame_profile_snapshot(profile, CACHEBLAME_BY_THREAD, &snapshot, NULL),
		-EINVAL);
	assert_true(cacheblame_profile_stacks(profile, "instructions", &stacks, &error) < 0);
	assert_contains(error.message, "not sampled");
	assert_true(!snapshot && !stacks);
	cacheblame_profile_free(profile);
	assert_int_equal(cacheblame_profile_read("/nowhere", &profile, NULL), -ENOENT);
	assert_true(cacheblame_profile_read("/proc/self/exe", &profile, &error) < 0);
	assert_contains(error.message, "not a cacheblame profile");
	assert_null(profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reload_comes_with_its_state_and_unknown_is_never_zero),
		cmocka_unit_test(evictors_come_heaviest_first_and_grouped_as_the_rows),
		cmocka_unit_test(a_profile_of_version_2_has_its_evidence_and_its_holders),
		cmocka_unit_test(a_subtree_adds_up_the_cgroups_below),
		cmocka_unit_test(a_stored_profile_gives_the_names_of_its_pods),
		cmocka_unit_test(a_stack_of_samples_has_its_inlined_frames_with_their_lines),
		cmocka_unit_test(a_stack_of_waits_has_its_cause_and_its_reload_or_none),
		cmocka_unit_test(what_a_profile_lacks_is_refused_with_the_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
