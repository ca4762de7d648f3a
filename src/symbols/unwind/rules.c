// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/unwind/rules.h"

#include "symbols/unwind/arch.h"

/* A compile by gcc visits some ten thousand places, with some hundred distinct rules. */
#define PLACE_LIMIT (256 << 10)
#define DISTINCT_LIMIT (16 << 10)

static bool is_in_section(const struct elf_file *elf, const char *name, uint64_t offset,
			  struct bare_code *code)
{
	const Elf64_Shdr *section = elf_section(elf, name);

	if (!section || offset - section->sh_offset >= section->sh_size)
		return false;
	code->section_offset = offset - section->sh_offset;
	return true;
}

static bool read_code(const struct elf_file *elf, uint64_t offset,
		      uint8_t bytes[static CODE_WINDOW])
{
	return !elf_read(elf, offset, bytes,
			 MIN(CODE_WINDOW, sub_or_zero(elf->status.st_size, offset)));
}

static bool guess_rule(const struct elf_file *elf, struct frame_place place,
		       struct unwind_rule *rule)
{
	struct bare_code code = { .interrupted = place.interrupted };
	uint64_t offset = place.offset + !place.interrupted;

	if (!arch_is_native(elf) || !read_code(elf, offset, code.bytes))
		return false;
	code.in_plt = is_in_section(elf, ".plt", offset, &code) ||
		      is_in_section(elf, ".plt.sec", offset, &code) ||
		      is_in_section(elf, ".plt.got", offset, &code);
	code.in_init = is_in_section(elf, ".init", offset, &code) ||
		       is_in_section(elf, ".fini", offset, &code);
	code.starts_function = code.in_init && !code.section_offset;
	return arch_signal_return_rule(code.bytes, rule) || arch_guess_rule(&code, rule);
}

/* Go's leaves build no frame, so the frame pointer alone would skip their callers. */
static bool go_leaf_rule(const struct rules *rules, const struct elf_file *elf,
			 struct frame_place place, struct unwind_rule *rule)
{
	uint64_t address;

	if (NATIVE_MACHINE != EM_X86_64 || !place.interrupted ||
	    !elf_address_of(elf, place.offset, &address) ||
	    !go_table_is_frameless(&rules->cfi.go, address))
		return false;
	*rule = (struct unwind_rule){ .cfa_register = REGISTER_SP,
				      .cfa_offset = sizeof(address),
				      .pc_register = REGISTER_RA };
	rule_save(rule, REGISTER_RA, -rule->cfa_offset);
	return true;
}

static bool make_rule(const struct rules *rules, const struct elf_file *elf,
		      struct frame_place place, struct unwind_rule *rule)
{
	uint64_t address;

	/* The CFI that some arm64 kernels give their signal trampoline restores two registers. */
	if (elf_address_of(elf, place.offset, &address) && cfi_rule(&rules->cfi, address, rule) &&
	    !(rule->signal_frame && rule->nr_saved < NR_REGISTERS / 2))
		return true;
	*rule = (struct unwind_rule){};
	return guess_rule(elf, place, rule) || go_leaf_rule(rules, elf, place, rule);
}

struct place_facts *rules_find(struct rules *rules, const struct elf_file *elf,
			       struct frame_place place)
{
	uint64_t key = place.offset << 1 | place.interrupted;
	struct place_facts *facts = dict_find(&rules->by_place, &key, sizeof(key));
	struct unwind_rule rule = {};
	const void *shared = NULL;

	if (facts)
		return facts;
	if (dict_len(&rules->by_place) >= PLACE_LIMIT ||
	    dict_len(&rules->distinct) >= DISTINCT_LIMIT) {
		dict_free(&rules->by_place);
		dict_free(&rules->distinct);
	}
	if (make_rule(rules, elf, place, &rule)) {
		shared = dict_get(&rules->distinct, &rule,
				  offsetof(struct unwind_rule, saved) +
					  rule.nr_saved * sizeof(*rule.saved),
				  0);
		if (!shared)
			return NULL;
	}
	facts = dict_get(&rules->by_place, &key, sizeof(key), sizeof(*facts));
	if (facts && shared)
		facts->rule = dict_key(shared);
	return facts;
}

void rules_free(struct rules *rules)
{
	dict_free(&rules->by_place);
	dict_free(&rules->distinct);
	cfi_free(&rules->cfi);
}
