// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/unwind/unwind.h"

#include "symbols/code_file.h"
#include "symbols/unwind/arch.h"
#include "symbols/unwind/walk.h"

static bool is_outermost(const struct walk *walk, const struct unwind_rule *rule)
{
	return rule->outermost == OUTERMOST_ALWAYS ||
	       (rule->outermost == OUTERMOST_IN_CHILD && !walk->registers.values[0]);
}

/* A stack that gives out at the caller of main(), or of a thread's routine, lacks nothing. */
static int complete_at_start(struct user_stack *stack, struct frame_place last)
{
	struct code_file *file = stack->depth ? stack->frames[stack->depth - 1].file : NULL;
	struct place_facts facts = {};
	int ret = file ? code_file_facts(file, last, true, &facts) : 0;

	if (facts.role || (facts.rule && facts.rule->outermost == OUTERMOST_ALWAYS))
		stack->end = STACK_COMPLETE;
	return ret;
}

static bool inspect(struct walk *walk, const struct code_address *code, struct place_facts *facts)
{
	struct frame_place place = { code->offset, walk->interrupted };

	walk->failure = code_file_facts(code->file, place, true, facts);
	return !walk->failure;
}

/*
 * Go's functions that can move to the system stack stay where they are if they are called on it,
 * and then the frame pointer is still there. Else it may be stale, since a goroutine's stack moves
 * when it grows. morestack saves its caller's sp, and the others their own.
 */
static bool step_to_goroutine(struct walk *walk, const struct place_facts *facts)
{
	const struct stack_copy *system = &walk->memory.copies[!walk->left_goroutine];
	const struct stack_copy *goroutine = &walk->memory.copies[walk->left_goroutine];
	uint64_t fp = walk->registers.values[REGISTER_FP], sp = walk->registers.values[REGISTER_SP];
	struct walk trial = *walk;

	if (!facts->switches_stack)
		return false;
	if (stack_copy_holds(system, fp) && !stack_copy_holds(goroutine, fp)) {
		/* A callback from C runs just below where its goroutine had left off. */
		if (!walk->goroutine_sp && stack_copy_holds(goroutine, sp))
			walk->goroutine_sp = sp + facts->rule->cfa_offset;
		return false;
	}
	if (!walk->goroutine_sp)
		return false;
	trial.goroutine_sp = 0;
	register_set(&trial.registers, REGISTER_SP,
		     walk->goroutine_sp - (facts->role == ROLE_GROWS_GO_STACK ? sizeof(sp) : 0));
	if (!step_by_rule(&trial, facts->rule))
		return false;
	*walk = trial;
	return true;
}

/* Returns whether there is a caller. */
static bool step(struct walk *walk, struct code_address *code, const struct code_address *callee)
{
	struct frame_place place = { code->offset, walk->interrupted };
	struct place_facts facts;

	walk->failure = code_file_facts(code->file, place, false, &facts);
	if (facts.rule && !facts.switches_stack) {
		/* A handler returns to the trampoline's first instruction, which follows no call.
		 */
		if (facts.rule->signal_frame && !walk->interrupted)
			code->offset++;
		return is_outermost(walk, facts.rule) ? walk_stop(walk, STACK_COMPLETE)
						      : step_by_rule(walk, facts.rule);
	}
	if (walk->failure || !inspect(walk, code, &facts))
		return false;
	if (facts.role != ROLE_STARTS_THREAD && step_to_goroutine(walk, &facts))
		return true;
	if (facts.role)
		return walk_stop(walk, STACK_COMPLETE);
	return step_without_rule(walk, code, callee, &facts);
}

static struct walk begin_walk(const struct code_map *map, const struct user_sample *sample)
{
	struct walk walk = {
		.map = map,
		.memory.copies = { { sample->stack, sample->stack_address, sample->stack_size } },
		.interrupted = true,
		.cut = sample->stack_cut,
		.left_goroutine = sample->left_goroutine,
		.goroutine_sp =
			sample->left_goroutine ? sample->second_address + sizeof(uint64_t) : 0,
	};
	struct stack_memory *memory = &walk.memory;

	if (sample->second_size)
		memory->copies[1] =
			(struct stack_copy){ memory->copies[0].bytes + sample->stack_size,
					     sample->second_address, sample->second_size };
	memory->word_size = arch_load_registers(sample->registers, &walk.registers);
	memory->records = sample->registers + NR_PT_REGS;
	memory->nr_records = sub_or_zero(sample->nr_register_words, NR_PT_REGS) / 2;
	memory->first_record = walk.registers.values[REGISTER_FP];
	return walk;
}

uint64_t unwind_leaf_address(const struct user_sample *sample)
{
	struct registers registers = {};

	if (!sample->registers)
		return sample->nr_addresses ? sample->addresses[0] : 0;
	arch_load_registers(sample->registers, &registers);
	return registers.pc;
}

int unwind_stack_copy(const struct code_map *map, const struct user_sample *sample,
		      struct user_stack *stack)
{
	struct walk walk = begin_walk(map, sample);
	struct frame_place last = {};
	bool goes_on = true;

	for (stack->depth = 0; goes_on && stack->depth < STACK_DEPTH_LIMIT;) {
		struct code_address *code = &stack->frames[stack->depth];
		int ret =
			map->find(map->context,
				  arch_strip_pointer(walk.registers.pc) - !walk.interrupted, code);

		if (ret)
			return ret;
		/* A sample always has its leaf; an unmapped caller is just a number. */
		if (!code->file) {
			walk.end = stack->depth ? STACK_NO_RULES : STACK_UNREADABLE;
			stack->depth = MAX(stack->depth, 1);
			break;
		}
		last = (struct frame_place){ code->offset, walk.interrupted };
		goes_on = step(&walk, code, stack->depth++ ? code - 1 : NULL) && !walk.failure;
		if (goes_on)
			walk.end = STACK_TOO_DEEP;
	}
	stack->end = walk.end;
	return walk.failure || walk.end == STACK_COMPLETE ? walk.failure
							  : complete_at_start(stack, last);
}

static enum stack_end end_of_list(const struct user_sample *sample, size_t depth,
				  size_t depth_limit)
{
	if (sample->leaf_only)
		return STACK_NOT_WANTED;
	if (sample->from_branches || depth >= MIN(depth_limit, STACK_DEPTH_LIMIT))
		return STACK_TOO_DEEP;
	return depth ? STACK_BROKEN_CHAIN : STACK_UNREADABLE;
}

static bool has_frame_record(const struct unwind_rule *rule, bool interrupted)
{
	if (rule->signal_frame)
		return false;
	for (size_t i = 0; i < rule->nr_saved; i++) {
		const struct saved_register *saved = &rule->saved[i];

		if (saved->number != REGISTER_FP)
			continue;
		if (saved->how == SAVED_IF_LINKED)
			return rule->cfa_offset >= -saved->offset;
		/* A rule may count from sp though the record is in place, as in V8's builtins. */
		if (!interrupted && saved->offset == -2 * (int32_t)sizeof(uint64_t))
			return true;
		return !FRAME_RECORD_ENDS_FRAME || rule->cfa.ops ||
		       rule->cfa_register == REGISTER_FP;
	}
	return false;
}

/* The chain of frame pointers has no link for the caller of a function that builds no frame. */
static int find_skipped_callers(struct user_stack *stack)
{
	for (size_t i = 0; i + 1 < stack->depth && !stack->skips_callers; i++) {
		const struct code_address *code = &stack->frames[i];
		struct frame_place place = { code->offset, i == 0 };
		struct place_facts facts = {};
		const struct unwind_rule *rule;

		if (code->file && code_file_facts(code->file, place, true, &facts))
			return -ENOMEM;
		if (facts.role)
			break;
		rule = facts.rule ?: facts.inferred;
		stack->skips_callers = rule && !has_frame_record(rule, place.interrupted);
		/* No direct call leads from a file to JIT code, so some function lay between. */
		if (i && code[-1].file && code[-1].file->kind == CODE_JIT && facts.rule)
			stack->skips_callers |= facts.called != 0;
	}
	return 0;
}

int unwind_address_list(const struct code_map *map, const struct user_sample *sample,
			size_t depth_limit, struct user_stack *stack)
{
	struct frame_place last = {};
	int ret;

	for (stack->depth = 0; stack->depth < MIN(sample->nr_addresses, STACK_DEPTH_LIMIT);) {
		struct code_address *code = &stack->frames[stack->depth];
		bool exact = !stack->depth || sample->from_branches;

		ret = map->find(map->context,
				arch_strip_pointer(sample->addresses[stack->depth]) - !exact, code);
		if (ret)
			return ret;
		/* Past the last frame pointer, the kernel follows whatever the register held. */
		if (!code->file && stack->depth)
			break;
		last = (struct frame_place){ code->offset, exact };
		stack->depth++;
	}
	stack->end = end_of_list(sample, stack->depth, depth_limit);
	ret = sample->leaf_only ? 0 : complete_at_start(stack, last);
	if (ret || stack->end != STACK_COMPLETE || sample->from_branches)
		return ret;
	return find_skipped_callers(stack);
}
