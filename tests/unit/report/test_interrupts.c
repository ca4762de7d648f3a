// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "analysis/interrupts.h"
#include "output/report/report.h"
#include "tests/unit/output/json_path.h"
#include "tests/unit/profile/made.h"

#define TIMER "k:asm_sysvec_apic_timer_interrupt "
#define KSOFTIRQD "k:kthread k:smpboot_thread_fn k:run_ksoftirqd k:handle_softirqs "

static void add(struct profile *profile, const char *frames, enum stack_end end, uint64_t samples)
{
	made_samples(profile, made_process(100, "web", "/"), made_stack(profile, frames, end),
		     MADE_MISSES, samples);
}

/* 300 samples in the process's own code, and 100 in `frames`. */
static struct profile *profile_with(const char *frames, enum stack_end end)
{
	struct profile *profile = made_profile();

	add(profile, "main", STACK_COMPLETE, 300);
	add(profile, frames, end, 100);
	return profile;
}

static struct interrupt_share share_in(const struct profile *profile)
{
	CLEANUP(interrupts_free) struct interrupts interrupts = {};

	assert_int_equal(interrupts_build(&interrupts, profile), 0);
	return interrupt_share_of(&interrupts, NULL, MADE_MISSES);
}

static void assert_share(const char *frames, double expected)
{
	CLEANUP(profile_freep) struct profile *profile = profile_with(frames, STACK_COMPLETE);
	struct interrupt_share share = share_in(profile);

	if (share.state != FIGURE_ESTIMATE || share.share != expected)
		fail_msg("%s: %g, %s", frames, share.share, figure_state_names[share.state]);
}

TEST(handlers_and_softirqs_are_known_on_both_architectures)
{
	assert_share("main " TIMER "k:hrtimer_interrupt k:scheduler_tick", 0.25);
	assert_share("main k:asm_common_interrupt k:nvme_irq k:schedule_work", 0.25);
	assert_share("main k:asm_fred_entrypoint_user k:fred_extint k:nvme_irq", 0.25);
	assert_share("main k:el0_irq_naked k:arch_timer_handler_virt", 0.25);
	assert_share("main k:el0t_64_irq k:el0t_64_irq_handler k:ipi_handler", 0.25);
	assert_share("main k:vfs_read k:el1h_64_irq k:ipi_handler", 0.25);
	assert_share("main k:tcp_sendmsg k:do_softirq.part.0 k:net_rx_action", 0.25);
	assert_share("main k:tcp_sendmsg k:__do_softirq k:net_rx_action", 0.25);
	assert_share(KSOFTIRQD "k:net_rx_action " TIMER "k:hrtimer_interrupt", 0.25);
	assert_share("main " TIMER "k:irqentry_exit k:schedule k:asm_common_interrupt k:nvme_irq",
		     0.25);
}

TEST(what_a_task_does_for_itself_is_no_interrupt)
{
	assert_share("main k:asm_exc_page_fault k:handle_mm_fault", 0);
	assert_share("main k:entry_SYSCALL_64", 0);
	assert_share("main k:vfs_read k:raise_softirq", 0);
	assert_share(KSOFTIRQD "k:net_rx_action", 0);
	assert_share("main " TIMER "k:irqentry_exit k:schedule k:__schedule", 0);
	assert_share("main k:el0t_64_irq k:el0_interrupt k:do_notify_resume k:get_signal", 0);
}

TEST(a_share_without_stacks_or_samples_is_unknown_and_never_zero)
{
	CLEANUP(profile_freep) struct profile *dropped = profile_with("k:memcpy", STACK_DROPPED);
	CLEANUP(profile_freep) struct profile *thin = made_profile();

	assert_int_equal(share_in(dropped).state, FIGURE_UNKNOWN);
	add(dropped, "main " TIMER "k:memcpy", STACK_COMPLETE, 100);
	assert_int_equal(share_in(dropped).state, FIGURE_LOWER_BOUND);
	assert_true(share_in(dropped).share == 0.2);
	add(thin, "main", STACK_COMPLETE, 5);
	assert_int_equal(share_in(thin).state, FIGURE_UNKNOWN);
}

static char *written(const struct profile *profile, enum view view, enum format format)
{
	struct output out = { .format = format };
	char *text;
	size_t size;

	out.file = open_memstream(&text, &size);
	assert_int_equal(
		report_write(profile, &(struct report_request){ .view = view }, &out, NULL, NULL),
		0);
	fclose(out.file);
	return text;
}

TEST(the_summary_and_the_processes_show_the_share_in_each_format)
{
	static const enum view views[] = { VIEW_SUMMARY, VIEW_PROCESSES };
	CLEANUP(profile_freep)
	struct profile *profile = profile_with("main " TIMER "k:memcpy", STACK_COMPLETE);

	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		CLEANUP(freep) char *table = written(profile, views[i], FORMAT_TABLE);
		CLEANUP(freep) char *csv = written(profile, views[i], FORMAT_CSV);
		CLEANUP(freep) char *text = written(profile, views[i], FORMAT_JSON);
		CLEANUP(json_decrefp) json_t *report = json_loads(text, 0, NULL);

		assert_contains(table, "IRQ%");
		assert_contains(table, "~25.0%");
		assert_contains(csv, ",0.25,estimate,,unknown");
		assert_json(report, "rows.0.interrupt_share.cache-misses", "0.25");
		assert_json(report, "rows.0.interrupt_share.cache-references", "null");
		assert_json(report, "rows.0.interrupt_samples.cache-misses", "100");
		if (views[i] == VIEW_SUMMARY)
			assert_contains(table,
					"About 25% of the cache-misses of web (pid 100) came in");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(handlers_and_softirqs_are_known_on_both_architectures),
		cmocka_unit_test(what_a_task_does_for_itself_is_no_interrupt),
		cmocka_unit_test(a_share_without_stacks_or_samples_is_unknown_and_never_zero),
		cmocka_unit_test(the_summary_and_the_processes_show_the_share_in_each_format),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
