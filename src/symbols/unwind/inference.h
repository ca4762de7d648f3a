/* SPDX-License-Identifier: BSD-2-Clause */
/* Unwind rules for code that has no CFI, found by following what the code does to the stack. */
#pragma once

#include "symbols/elf/reader.h"
#include "symbols/unwind/rule.h"

/* In offsets within a file whose arch_word_size() is not 0. */
struct code_site {
	const struct elf_file *elf;
	uint64_t offset; /* of the instruction that runs next */
	bool interrupted;
	uint64_t function_start;
	uint64_t function_size; /* 0 if the function is not known */
};

struct inference {
	bool has_rule;
	struct unwind_rule
		rule; /* a call that never returns can mislead it, so check where it leads */
	bool uses_fp; /* so that register does not just hold what some caller left in it */
};

void infer_rule(const struct code_site *site, struct inference *result);
bool code_follows_call(const struct code_site *site);
/* The offset that a direct x86 call just before the site leads to, or 0. */
uint64_t code_called_before(const struct code_site *site);
