// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/unwind/unwind.h"

#include "symbols/code_file.h"
#include "symbols/unwind/arch.h"

/* A frame pointer further above the copy than this is taken for some other number. */
#define PLAUSIBLE_STACK_SIZE (8 << 20)

struct walk {
	const struct code_map *map;
	struct registers registers;
	struct stack_copy memory;
	size_t word_size;
	bool interrupted; /* `pc` is no return address */
	bool cut;
	enum stack_end end; /* why the last step failed */
};

static bool stop(struct walk *walk, enum stack_end end)
{
	walk->end = end;
	return false;
}

static bool missed_beyond_cut(const struct walk *walk)
{
	return walk->cut && walk->memory.missed - walk->memory.address < PLAUSIBLE_STACK_SIZE;
}

static bool stop_at_missing_value(struct walk *walk)
{
	if (!walk->memory.missed)
		return stop(walk, STACK_NO_RULES);
	return stop(walk, missed_beyond_cut(walk) ? STACK_TOO_LARGE : STACK_UNREADABLE);
}

/* After a step by frame pointer on arm64 sp is unknown, but the rule places the frame record. */
static bool cfa_from_frame_record(const struct walk *walk, const struct unwind_rule *rule,
				  uint64_t *cfa)
{
	for (size_t i = 0; i < rule->nr_saved; i++) {
		const struct saved_register *saved = &rule->saved[i];

		if (saved->number == REGISTER_FP && saved->how == SAVED_AT_CFA &&
		    !saved->location.ops && register_get(&walk->registers, REGISTER_FP, cfa)) {
			*cfa -= saved->offset;
			return true;
		}
	}
	return false;
}

static bool find_cfa(struct walk *walk, const struct unwind_rule *rule, uint64_t *cfa)
{
	bool is_value;

	if (rule->cfa.ops)
		return expression_evaluate(rule->cfa, &walk->registers, 0, &walk->memory, cfa,
					   &is_value);
	if (register_get(&walk->registers, rule->cfa_register, cfa)) {
		*cfa += rule->cfa_offset;
		return true;
	}
	return rule->cfa_register == REGISTER_SP && cfa_from_frame_record(walk, rule, cfa);
}

static bool restore(struct walk *walk, const struct saved_register *saved, uint64_t cfa,
		    uint64_t *value)
{
	bool is_value = saved->how == SAVED_AS_VALUE;
	uint64_t place = cfa + saved->offset, sp;

	if (saved->how == SAVED_IN_REGISTER)
		return register_get(&walk->registers, saved->offset, value);
	if (saved->location.ops && !expression_evaluate(saved->location, &walk->registers, cfa,
							&walk->memory, &place, &is_value))
		return false;
	*value = place;
	if (is_value || stack_read(&walk->memory, place, sizeof(*value), value))
		return true;
	/* gcc's CFI does not follow the pops of an epilogue: a slot below sp was restored. */
	return walk->interrupted && saved->number != REGISTER_RA &&
	       register_get(&walk->registers, REGISTER_SP, &sp) && place < sp &&
	       register_get(&walk->registers, saved->number, value);
}

/* Only a signal may lead to another stack, and only a function that was interrupted needs none. */
static bool moves_outwards(const struct walk *walk, const struct unwind_rule *rule,
			   const struct registers *caller)
{
	uint64_t before, after;

	if (rule->signal_frame || !register_get(&walk->registers, REGISTER_SP, &before))
		return true;
	return register_get(caller, REGISTER_SP, &after) &&
	       (after > before || (after == before && walk->interrupted));
}

static bool step_by_rule(struct walk *walk, const struct unwind_rule *rule)
{
	struct registers caller = walk->registers;
	uint64_t cfa, value;

	if (!find_cfa(walk, rule, &cfa))
		return stop_at_missing_value(walk);
	register_set(&caller, REGISTER_SP, cfa);
	/* A call overwrites the link register. */
	if (!walk->interrupted)
		register_forget(&caller, REGISTER_RA);
	for (size_t i = 0; i < rule->nr_saved; i++) {
		if (restore(walk, &rule->saved[i], cfa, &value))
			register_set(&caller, rule->saved[i].number, value);
		else
			register_forget(&caller, rule->saved[i].number);
	}
	if (!register_get(&caller, rule->pc_register, &caller.pc))
		return stop_at_missing_value(walk);
	if (!moves_outwards(walk, rule, &caller))
		return stop(walk, STACK_NO_RULES);
	walk->registers = caller;
	walk->interrupted = rule->signal_frame;
	return true;
}

static bool step_by_frame_pointer(struct walk *walk)
{
	size_t word = walk->word_size;
	struct registers caller = {};
	uint64_t fp, next_fp, sp = 0;

	register_get(&walk->registers, REGISTER_SP, &sp);
	if (!register_get(&walk->registers, REGISTER_FP, &fp) || fp < sp || fp % word)
		return stop(walk, STACK_NO_RULES);
	if (!stack_read(&walk->memory, fp, word, &next_fp) ||
	    !stack_read(&walk->memory, fp + word, word, &caller.pc))
		return stop(walk, missed_beyond_cut(walk) ? STACK_TOO_LARGE : STACK_NO_RULES);
	if (FRAME_RECORD_ENDS_FRAME)
		register_set(&caller, REGISTER_SP, fp + 2 * word);
	/* With sp to check it against, the register is passed on whatever it holds. */
	if (FRAME_RECORD_ENDS_FRAME || next_fp > fp)
		register_set(&caller, REGISTER_FP, next_fp);
	walk->registers = caller;
	walk->interrupted = false;
	return true;
}

static bool is_outermost(const struct walk *walk, const struct unwind_rule *rule)
{
	return rule->outermost == OUTERMOST_ALWAYS ||
	       (rule->outermost == OUTERMOST_IN_CHILD && !walk->registers.values[0]);
}

/*
 * An arm64 function that has built no frame still has its caller in the link register. A call of
 * its own would have left an address in its own file there.
 */
static bool step_by_link_register(struct walk *walk, const struct code_file *file)
{
	uint64_t link, fp, saved_link;
	struct code_address caller;

	if (FRAME_RECORD_ENDS_FRAME || !walk->interrupted ||
	    !register_get(&walk->registers, REGISTER_RA, &link) ||
	    !register_get(&walk->registers, REGISTER_FP, &fp) ||
	    !stack_read(&walk->memory, fp + sizeof(fp), sizeof(saved_link), &saved_link) ||
	    arch_strip_pointer(saved_link) == arch_strip_pointer(link) ||
	    walk->map->find(walk->map->context, arch_strip_pointer(link), &caller) ||
	    !caller.file || caller.file == file)
		return false;
	walk->registers = (struct registers){ .pc = link };
	register_set(&walk->registers, REGISTER_FP, fp);
	walk->interrupted = false;
	return true;
}

/* Returns 1 to go on, 0 with `walk->end` set, or -ENOMEM. */
static int step(struct walk *walk, struct code_address *code)
{
	struct frame_place place = { code->offset, walk->interrupted };
	const struct unwind_rule *rule;
	int ret = code_file_rule(code->file, place, &rule);

	if (ret)
		return ret;
	walk->memory.missed = 0;
	/* A handler returns to the first instruction of the trampoline, which follows no call. */
	if (rule && rule->signal_frame && !walk->interrupted)
		code->offset++;
	if (rule)
		return is_outermost(walk, rule) ? stop(walk, STACK_COMPLETE)
						: step_by_rule(walk, rule);
	ret = code_file_starts_thread(code->file, place);
	if (ret)
		return ret < 0 ? ret : stop(walk, STACK_COMPLETE);
	return step_by_link_register(walk, code->file) || step_by_frame_pointer(walk);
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
	struct walk walk = {
		.map = map,
		.memory = { sample->stack, sample->stack_address, sample->stack_size, 0 },
		.interrupted = true,
		.cut = sample->stack_cut,
		.end = STACK_TOO_DEEP,
	};
	int ret = 1;

	walk.word_size = arch_load_registers(sample->registers, &walk.registers);
	for (stack->depth = 0; ret > 0 && stack->depth < STACK_DEPTH_LIMIT;) {
		struct code_address *code = &stack->frames[stack->depth];

		ret = map->find(map->context,
				arch_strip_pointer(walk.registers.pc) - !walk.interrupted, code);
		if (ret)
			return ret;
		/* A sample always has its leaf; an unmapped caller is just a number. */
		if (!code->file) {
			walk.end = stack->depth ? STACK_NO_RULES : STACK_UNREADABLE;
			stack->depth = MAX(stack->depth, 1);
			break;
		}
		stack->depth++;
		ret = step(&walk, code);
	}
	stack->end = walk.end;
	return MIN(ret, 0);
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

int unwind_address_list(const struct code_map *map, const struct user_sample *sample,
			size_t depth_limit, struct user_stack *stack)
{
	struct frame_place last = {};
	int ret = 0;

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
	if (stack->depth && !sample->leaf_only && stack->frames[stack->depth - 1].file)
		ret = code_file_starts_thread(stack->frames[stack->depth - 1].file, last);
	stack->end = ret > 0 ? STACK_COMPLETE : end_of_list(sample, stack->depth, depth_limit);
	return MIN(ret, 0);
}
