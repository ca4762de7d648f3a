// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/shm.h>

#include "symbols/process/proc.h"

struct search {
	uint64_t start;
	int tid;
	struct inode_id id;
};

static int identify(void *context, const struct mapped_range *range)
{
	struct search *search = context;

	if (range->start != search->start)
		return 0;
	search->id = proc_identify_segment(search->tid, *range).id;
	return 1;
}

static struct inode_id attach(int segment, int tid)
{
	struct search search = { .start = (uintptr_t)shmat(segment, NULL, 0), .tid = tid };

	assert_int_equal(proc_for_each_range(getpid(), identify, &search), 1);
	return search.id;
}

static int first_of_a_new_namespace(void)
{
	if (unshare(CLONE_NEWIPC)) {
		print_message("needs the right to make an IPC namespace\n");
		skip();
	}
	return shmget(IPC_PRIVATE, 1, 0600);
}

TEST(a_segment_is_one_memory_only_within_its_namespace)
{
	int segment = first_of_a_new_namespace();
	struct inode_id first = attach(segment, getpid()), again = attach(segment, getpid()), other;
	/* The number of a namespace that has ended is used again. */
	CLEANUP(closep) int kept = proc_open(getpid(), O_RDONLY, "ns/ipc");

	assert_true(kept >= 0);
	assert_int_not_equal(first.inode, 0);
	assert_memory_equal(&first, &again, sizeof(first));
	assert_int_equal(first_of_a_new_namespace(), segment);
	other = attach(segment, getpid());
	assert_memory_not_equal(&first, &other, sizeof(first));
}

TEST(the_segment_of_a_thread_that_has_gone_is_nobody_elses)
{
	first_of_a_new_namespace();
	assert_int_equal(attach(shmget(IPC_PRIVATE, 1, 0600), 0).inode, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_segment_is_one_memory_only_within_its_namespace),
		cmocka_unit_test(the_segment_of_a_thread_that_has_gone_is_nobody_elses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
