// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/unwind/walk.h"

#include "symbols/unwind/arch.h"

/* A frame pointer further above the copy than this is taken for some other number. */
#define PLAUSIBLE_STACK_SIZE (8 << 20)
/* More steps to a lower address than this are taken for a loop. */
#define SWITCH_LIMIT 8

static bool missed_beyond_cut(const struct walk *walk)
{
	const struct stack_copy *copies = walk->memory.copies;

	return walk->cut &&
	       walk->memory.missed - copies[copies[1].size != 0].address < PLAUSIBLE_STACK_SIZE;
}

static bool stop_at_missing_value(struct walk *walk)
{
	if (!walk->memory.missed)
		return walk_stop(walk, STACK_NO_RULES);
	return walk_stop(walk, missed_beyond_cut(walk) ? STACK_TOO_LARGE : STACK_UNREADABLE);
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

static bool points_into_frame(const struct walk *walk, uint32_t number, uint64_t highest)
{
	uint64_t sp, value;

	return register_get(&walk->registers, REGISTER_SP, &sp) &&
	       register_get(&walk->registers, number, &value) && value >= sp && value <= highest;
}

static bool restore(struct walk *walk, const struct saved_register *saved, uint64_t cfa,
		    uint64_t *value)
{
	bool is_value = saved->how == SAVED_AS_VALUE;
	uint64_t place = cfa + saved->offset, sp;

	if (saved->how == SAVED_IN_REGISTER)
		return register_get(&walk->registers, saved->offset, value);
	if (saved->how == SAVED_IF_LINKED && !points_into_frame(walk, saved->number, place))
		return register_get(&walk->registers, saved->number, value);
	if (saved->location.ops && !expression_evaluate(saved->location, &walk->registers, cfa,
							&walk->memory, &place, &is_value))
		return false;
	*value = place;
	if (is_value || stack_read(&walk->memory, place, walk->memory.word_size, value))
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

bool step_by_rule(struct walk *walk, const struct unwind_rule *rule)
{
	struct registers caller = walk->registers;
	uint64_t cfa, value;

	walk->memory.missed = 0;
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
		return walk_stop(walk, STACK_NO_RULES);
	walk->registers = caller;
	walk->interrupted = rule->signal_frame;
	return true;
}

/* A caller's frame lies higher, unless it is on another stack. */
static bool may_lead_to(struct walk *walk, uint64_t lowest, uint64_t fp)
{
	const struct stack_copy *first = walk->memory.copies, *second = first + 1;

	if (fp >= lowest)
		return true;
	if (stack_copy_holds(first, fp) && !stack_copy_holds(second, fp) &&
	    stack_copy_holds(first, lowest - 1) && !stack_copy_holds(second, lowest - 1))
		return false;
	return ++walk->switches <= SWITCH_LIMIT;
}

bool step_by_frame_pointer(struct walk *walk)
{
	size_t word = walk->memory.word_size;
	struct registers caller = {};
	uint64_t fp, next_fp, sp = 0;

	walk->memory.missed = 0;
	register_get(&walk->registers, REGISTER_SP, &sp);
	if (!register_get(&walk->registers, REGISTER_FP, &fp) || fp % word ||
	    !may_lead_to(walk, sp, fp))
		return walk_stop(walk, STACK_NO_RULES);
	if (!stack_read(&walk->memory, fp, word, &next_fp) ||
	    !stack_read(&walk->memory, fp + word, word, &caller.pc))
		return walk_stop(walk, missed_beyond_cut(walk) ? STACK_TOO_LARGE : STACK_NO_RULES);
	if (FRAME_RECORD_ENDS_FRAME)
		register_set(&caller, REGISTER_SP, fp + 2 * word);
	/* With sp to check it against, the register is passed on whatever it holds. */
	if (FRAME_RECORD_ENDS_FRAME || may_lead_to(walk, fp + 2 * word, next_fp))
		register_set(&caller, REGISTER_FP, next_fp);
	walk->registers = caller;
	walk->interrupted = false;
	return true;
}
