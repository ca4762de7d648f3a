// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/interrupts.h"

#include "profile/sample_type.h"

/* A share of fewer samples says nothing. */
#define LEAST_SAMPLES 30

enum frame_role {
	FRAME_UNJUDGED,
	FRAME_PLAIN,
	FRAME_HARDIRQ,
	FRAME_SOFTIRQ,
	FRAME_RETURN, /* still under an interrupt's entry, but back at the task's own work */
	FRAME_SERVER, /* the loop of a kernel thread whose job it is to run softirqs */
};

/* For Linux 5.10 and later. A final * stands for any ending. */
static const struct {
	enum frame_role role;
	const char *const *names;
} roles[] = {
	/* x86-64, with the IDT, FRED and Xen */
	{ FRAME_HARDIRQ,
	  (const char *const[]){ "asm_common_interrupt", "common_interrupt", "__common_interrupt",
				 "asm_spurious_interrupt", "spurious_interrupt", "asm_sysvec_*",
				 "sysvec_*", "__sysvec_*", "fred_sysvec_*", "fred_extint",
				 "xen_pv_evtchn_do_upcall", NULL } },
	/* arm64 */
	{ FRAME_HARDIRQ,
	  (const char *const[]){ "el0_irq*", "el1_irq", "el0_interrupt", "el1_interrupt",
				 "el0t_64_irq*", "el0t_64_fiq*", "el0t_32_irq*", "el0t_32_fiq*",
				 "el1h_64_irq*", "el1h_64_fiq*", "gic_handle_irq", NULL } },
	/* Any architecture, for a stack that ends before its entry */
	{ FRAME_HARDIRQ, (const char *const[]){ "handle_irq_event", "irq_exit", "irq_exit_rcu",
						"__irq_exit_rcu", NULL } },
	{ FRAME_SOFTIRQ,
	  (const char *const[]){ "handle_softirqs", "__do_softirq", "do_softirq",
				 "do_softirq_own_stack", "__softirqentry_text_start", NULL } },
	{ FRAME_RETURN,
	  (const char *const[]){ "__schedule", "preempt_schedule_irq", "irqentry_exit*",
				 "exit_to_user_mode_*", "arch_do_signal*", "task_work_run",
				 "do_notify_resume", "schedule", NULL } },
	{ FRAME_SERVER, (const char *const[]){ "run_ksoftirqd", "run_ktimerd", "irq_thread",
					       "napi_threaded_poll", NULL } },
};

/* The compiler's copies of a function have a suffix, such as .isra.0. */
static bool is_named(const char *function, const char *name)
{
	size_t length = strcspn(name, "*");

	return strncmp(function, name, length) == 0 &&
	       (name[length] || !function[length] || function[length] == '.');
}

static enum frame_role judge_function(const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		for (const char *const *name = roles[i].names; *name; name++) {
			if (is_named(function, *name))
				return roles[i].role;
		}
	}
	return FRAME_PLAIN;
}

DEFINE_DICT(role_dict, const char *, enum frame_role);

/* `known` remembers each interned name's role, as far as memory allows. */
static enum frame_role role_of(struct role_dict *known, const char *function)
{
	enum frame_role *role = dict_get(known, &function);

	if (role && *role == FRAME_UNJUDGED)
		*role = judge_function(function);
	return role ? *role : judge_function(function);
}

static bool is_in_interrupt(struct role_dict *known, const struct stack *stack)
{
	bool in_softirq = false, returning = false;

	for (size_t i = 0; i < stack->nr_kernel; i++) {
		for (uint32_t line = 0; line < stack_frame(stack, i)->nr_lines; line++) {
			enum frame_role role =
				role_of(known, stack_frame(stack, i)->lines[line].function);

			if (role == FRAME_HARDIRQ && !returning)
				return true;
			if (role == FRAME_SERVER)
				return false;
			in_softirq |= role == FRAME_SOFTIRQ;
			returning |= role == FRAME_RETURN;
		}
	}
	return in_softirq;
}

/* A leaf without a named caller could be anywhere. */
static bool is_readable(const struct stack *stack)
{
	for (size_t i = 1; i < stack->nr_kernel; i++) {
		if (stack_frame(stack, i)->named)
			return true;
	}
	return false;
}

/* The kernel's entry code has no caller either, but there that is the whole of the stack. */
static bool is_cut(const struct stack *stack)
{
	if (stack->end == STACK_SHED)
		return !stack->nr_user;
	return stack->nr_kernel && (stack->end == STACK_DROPPED || !stack_frame(stack, 0)->named);
}

static int add_site(struct interrupts *interrupts, struct role_dict *known,
		    const struct kept_site *site, const struct sample_sum *from)
{
	size_t nr_events = interrupts->profile->snapshot->nr_events;
	struct owner owner = owner_reduce(&site->sample->owner, CACHEBLAME_BY_PROCESS);
	struct interrupt_sum *const targets[] = {
		interrupts->whole,
		dict_get_sized(&interrupts->owners, &owner,
			       nr_events * sizeof(struct interrupt_sum)),
	};
	const struct stack *stack = site->stack;
	bool inside = is_in_interrupt(known, stack), readable = inside || is_readable(stack);
	bool unreadable = owner.kind == CACHEBLAME_KIND_OVERFLOW || (!readable && is_cut(stack));

	if (!targets[1])
		return -ENOMEM;
	for (size_t target = 0; target < ARRAY_SIZE(targets); target++) {
		for (size_t event = 0; event < nr_events; event++) {
			struct interrupt_sum *sum = &targets[target][event];

			if (!from[event].samples)
				continue;
			sample_sum_add(&sum->all, from[event]);
			if (inside)
				sample_sum_add(&sum->inside, from[event]);
			sum->readable += readable ? from[event].samples : 0;
			sum->unreadable += unreadable ? from[event].samples : 0;
		}
	}
	return 0;
}

int interrupts_build(struct interrupts *interrupts, const struct profile *profile)
{
	CLEANUP(dict_free) struct role_dict known = {};

	*interrupts = (struct interrupts){ .profile = profile };
	dict_for_each(sums, &profile->samples) {
		if (add_site(interrupts, &known, dict_key(&profile->samples, sums), sums))
			return -ENOMEM;
	}
	return 0;
}

void interrupts_free(struct interrupts *interrupts)
{
	dict_free(&interrupts->owners);
}

/* A timer's samples, and those of Arm's PMU, are interrupts too, and wait for a handler's end. */
static bool misses_handlers(const struct profile *profile, size_t event)
{
	const struct event_info *meaning = &profile->snapshot->events[event];

	return meaning->nanoseconds || (meaning->source == SOURCE_HARDWARE &&
					streq(profile->recording.cpu_model, "aarch64"));
}

struct interrupt_share interrupt_share_of(const struct interrupts *interrupts,
					  const struct owner *owner, size_t event)
{
	const struct interrupt_sum *sums =
		owner ? dict_find(&interrupts->owners, owner) : interrupts->whole;
	struct interrupt_share result = { .state = FIGURE_UNKNOWN };
	const struct interrupt_sum *sum = &result.sum;

	if (sums)
		result.sum = sums[event];
	if (sum->all.samples < LEAST_SAMPLES || !sum->all.weight ||
	    (sum->unreadable && !sum->readable))
		return result;
	result.share = (double)sum->inside.weight / (double)sum->all.weight;
	result.state = sum->unreadable || misses_handlers(interrupts->profile, event)
			       ? FIGURE_LOWER_BOUND
			       : FIGURE_ESTIMATE;
	return result;
}
