// SPDX-License-Identifier: BSD-2-Clause
/* Steps through code that no table describes. Each is checked against where it leads. */
#include "symbols/unwind/walk.h"

#include "symbols/code_file.h"
#include "symbols/unwind/arch.h"

/* How much of a frame is searched for a return address that its frame pointer would skip. */
#define GAP_LIMIT 4096

/* In 32-bit words: what __kernel_vsyscall pushes, and where the kernel puts a sigcontext. */
#define VSYSCALL_PUSHES 3
#define SIGCONTEXT_AT 1
#define RT_SIGINFO_AT 3
#define RT_SIGCONTEXT_AT 40
#define SIGCONTEXT_EDI 4
#define SIGCONTEXT_EIP 14

/* Looks at the code before `address`. Returns whether there is any. */
static bool inspect_caller(struct walk *walk, uint64_t address, struct code_address *code,
			   struct place_facts *facts)
{
	*facts = (struct place_facts){};
	keep_first_failure(&walk->failure, walk->map->find(walk->map->context,
							   arch_strip_pointer(address) - 1, code));
	if (walk->failure || !code->file)
		return false;
	walk->failure = code_file_facts(code->file, (struct frame_place){ code->offset, false },
					true, facts);
	return !walk->failure;
}

/* Only files can be read, so any address in other code passes. */
static bool may_be_returned_to(struct walk *walk, uint64_t address)
{
	struct code_address code;
	struct place_facts facts;

	return inspect_caller(walk, address, &code, &facts) &&
	       (code.file->kind != CODE_ELF || facts.follows_call || facts.role ||
		(facts.rule && facts.rule->signal_frame));
}

/* Takes the step only if it leads to a return address. */
static bool try_rule(struct walk *walk, const struct unwind_rule *rule)
{
	struct walk trial = *walk;

	if (!step_by_rule(&trial, rule))
		return walk_stop(walk, trial.end);
	if (!may_be_returned_to(walk, trial.registers.pc))
		return walk_stop(walk, STACK_NO_RULES);
	*walk = trial;
	return true;
}

/*
 * For perf, CPython calls its interpreter through a trampoline for each function, which pushes one
 * word: padding, or in some builds the frame pointer. The alignment of sp tells whether it has.
 */
static bool step_over_python_trampoline(struct walk *walk, const struct code_address *callee)
{
	struct unwind_rule rule = {};
	struct code_address caller;
	struct place_facts facts;
	uint64_t sp, address;

	if (NATIVE_MACHINE != EM_X86_64 || walk->memory.word_size != sizeof(address) ||
	    !register_get(&walk->registers, REGISTER_SP, &sp) ||
	    (!walk->interrupted && callee->file->kind != CODE_ELF) ||
	    !stack_read(&walk->memory, sp | 8, sizeof(address), &address) ||
	    !inspect_caller(walk, address, &caller, &facts) || !facts.in_python ||
	    !facts.follows_call || (!walk->interrupted && caller.file != callee->file))
		return false;
	rule_return_above_sp(&rule, sp & 8 ? 0 : 8, sizeof(address));
	rule_follow_frame_record(&rule);
	return step_by_rule(walk, &rule);
}

/* The kernel has two layouts. That of a handler with SA_SIGINFO points to its own siginfo. */
static bool step_over_i386_signal(struct walk *walk)
{
	static const uint8_t from_edi_on[] = { 7, 6, 5, 4, 3, 2, 1, 0 };
	struct unwind_rule rule = { .cfa_register = REGISTER_SP,
				    .pc_register = REGISTER_RA,
				    .signal_frame = true };
	uint64_t sp = walk->registers.values[REGISTER_SP], second = 0;
	int at;

	stack_read(&walk->memory, sp + 4, 4, &second);
	at = second == sp + sizeof(uint32_t[RT_SIGINFO_AT]) ? RT_SIGCONTEXT_AT : SIGCONTEXT_AT;
	for (int i = 0; i < (int)ARRAY_SIZE(from_edi_on); i++)
		rule_save(&rule, register_of_dwarf(from_edi_on[i], 4),
			  4 * (at + SIGCONTEXT_EDI + i));
	rule_save(&rule, REGISTER_RA, 4 * (at + SIGCONTEXT_EIP));
	return step_by_rule(walk, &rule);
}

/*
 * We have no copy of the 32-bit vDSO. Its clocks keep frame pointers, its stub for system calls
 * pushes ecx, edx and ebp, and other code returns to it only from a signal handler.
 */
static bool step_in_i386_vdso(struct walk *walk, struct code_address *code,
			      const struct code_address *callee)
{
	struct unwind_rule stub = {};

	if (!walk->interrupted && callee->file != code->file) {
		code->offset++;
		return step_over_i386_signal(walk);
	}
	rule_return_above_sp(&stub, 4 * VSYSCALL_PUSHES, 4);
	rule_save(&stub, REGISTER_FP, -stub.cfa_offset);
	return (walk->interrupted && try_rule(walk, &stub)) || step_by_frame_pointer(walk);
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

/* A function that builds no frame leaves in the register that of some caller further out. */
static bool frame_pointer_may_skip(struct walk *walk)
{
	size_t word = walk->memory.word_size;
	uint64_t sp, fp, value;

	if (!register_get(&walk->registers, REGISTER_SP, &sp) ||
	    !register_get(&walk->registers, REGISTER_FP, &fp))
		return false;
	for (uint64_t at = sp; at < fp && at - sp < GAP_LIMIT; at += word) {
		struct code_address code;
		struct place_facts facts;

		if (stack_read(&walk->memory, at, word, &value) &&
		    inspect_caller(walk, value, &code, &facts) && facts.follows_call)
			return true;
	}
	return false;
}

/* Only a call through a pointer leads from a file to JIT code. */
static bool may_have_called_jit(struct walk *walk, uint64_t slot, struct code_address *code)
{
	struct place_facts facts;
	uint64_t address;

	return stack_read(&walk->memory, slot, sizeof(address), &address) &&
	       inspect_caller(walk, address, code, &facts) && facts.rule && facts.follows_call &&
	       !facts.called;
}

/*
 * A JIT leaf that builds no frame still has the frame pointer of the C code that called it. Frames
 * hold stale return addresses too, so one counts only on top of the stack, aligned as a call leaves
 * it, or if it is in the very function that the frame record belongs to.
 */
static bool step_from_frameless_jit(struct walk *walk)
{
	struct code_address outer = {}, caller;
	struct place_facts facts = {};
	struct unwind_rule rule = {};
	uint64_t sp, fp, address, end;

	if (NATIVE_MACHINE != EM_X86_64 || walk->memory.word_size != sizeof(address) ||
	    !walk->interrupted || !register_get(&walk->registers, REGISTER_SP, &sp) ||
	    !register_get(&walk->registers, REGISTER_FP, &fp))
		return false;
	if (stack_read(&walk->memory, fp + sizeof(fp), sizeof(address), &address) &&
	    inspect_caller(walk, address, &outer, &facts) && !facts.rule)
		return false;
	end = facts.called ? MIN(fp, sp + GAP_LIMIT) : sp + sizeof(address);
	for (uint64_t slot = sp | 8; slot < end; slot += 2 * sizeof(address)) {
		if (!may_have_called_jit(walk, slot, &caller))
			continue;
		if (slot == sp ||
		    (caller.file == outer.file &&
		     code_file_function_start(caller.file, caller.offset) == facts.called)) {
			rule_return_above_sp(&rule, (int32_t)(slot - sp), sizeof(address));
			return step_by_rule(walk, &rule);
		}
	}
	return false;
}

bool step_without_rule(struct walk *walk, struct code_address *code,
		       const struct code_address *callee, const struct place_facts *facts)
{
	const struct code_file *file = code->file;

	if (file->kind == CODE_JIT)
		return step_over_python_trampoline(walk, callee) || step_from_frameless_jit(walk) ||
		       step_by_link_register(walk, file) || step_by_frame_pointer(walk);
	if (NATIVE_MACHINE == EM_X86_64 && walk->memory.word_size == 4 &&
	    file->kind == CODE_OPAQUE && streq(file->path, VDSO32_PATH))
		return step_in_i386_vdso(walk, code, callee);
	if (facts->inferred && try_rule(walk, facts->inferred))
		return true;
	if (facts->inferred && walk->end == STACK_TOO_LARGE)
		return false;
	if (step_by_link_register(walk, file))
		return true;
	if (!facts->keeps_frame_pointer && frame_pointer_may_skip(walk))
		return walk_stop(walk, STACK_NO_RULES);
	return step_by_frame_pointer(walk);
}
