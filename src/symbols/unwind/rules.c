// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/unwind/rules.h"

#include "symbols/unwind/arch.h"
#include "symbols/unwind/inference.h"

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

	if (!arch_is_native(elf) || !read_code(elf, offset, code.bytes) ||
	    !read_code(elf, offset - CODE_WINDOW, code.before))
		return false;
	code.in_plt = is_in_section(elf, ".plt", offset, &code) ||
		      is_in_section(elf, ".plt.sec", offset, &code) ||
		      is_in_section(elf, ".plt.got", offset, &code);
	return arch_signal_return_rule(&code, rule) || arch_guess_rule(&code, rule);
}

/* Go's leaves build no frame, so the frame pointer alone would skip their callers. */
static bool go_rule(const struct rules *rules, uint64_t address, struct unwind_rule *rule,
		    bool *switches_stack)
{
	struct go_frame frame;

	if (NATIVE_MACHINE != EM_X86_64 || !go_table_frame(&rules->cfi.go, address, &frame))
		return false;
	rule_return_above_sp(rule, (int32_t)frame.size, sizeof(address));
	rule_follow_frame_record(rule);
	*switches_stack = frame.switches_stack;
	return true;
}

static bool make_rule(const struct rules *rules, const struct elf_file *elf,
		      struct frame_place place, struct unwind_rule *rule, bool *switches_stack)
{
	uint64_t address;
	bool has_address = elf_address_of(elf, place.offset, &address);

	/* The CFI that some arm64 kernels give their signal trampoline restores two registers. */
	if (has_address && cfi_rule(&rules->cfi, address, rule) &&
	    !(rule->signal_frame && rule->nr_saved < NR_REGISTERS / 2))
		return true;
	*rule = (struct unwind_rule){};
	return guess_rule(elf, place, rule) ||
	       (has_address && go_rule(rules, address, rule, switches_stack));
}

/* NULL when out of memory. */
static const struct unwind_rule *share(struct rules *rules, const struct unwind_rule *rule)
{
	size_t size = offsetof(struct unwind_rule, saved) + rule->nr_saved * sizeof(*rule->saved);

	return dict_intern_sized(&rules->distinct, rule, size);
}

struct place_facts *rules_find(struct rules *rules, const struct elf_file *elf,
			       struct frame_place place)
{
	uint64_t key = place.offset << 1 | place.interrupted;
	struct place_facts *facts = dict_find(&rules->by_place, &key);
	struct place_facts found = {};
	struct unwind_rule rule = {};

	if (facts)
		return facts;
	if (dict_len(&rules->by_place) >= PLACE_LIMIT ||
	    dict_len(&rules->distinct) >= DISTINCT_LIMIT) {
		dict_free(&rules->by_place);
		dict_free(&rules->distinct);
	}
	if (make_rule(rules, elf, place, &rule, &found.switches_stack)) {
		found.rule = share(rules, &rule);
		if (!found.rule)
			return NULL;
	}
	facts = dict_get(&rules->by_place, &key);
	if (facts)
		*facts = found;
	return facts;
}

/* The part that gcc splits off a function is entered with that function's frame in place. */
static struct code_site site_of(const struct elf_file *elf, const struct symbol_table *symbols,
				struct frame_place place)
{
	struct code_site site = { .elf = elf,
				  .offset = place.offset + !place.interrupted,
				  .interrupted = place.interrupted };
	const struct range *function;
	uint64_t address;

	if (!elf_address_of(elf, place.offset, &address))
		return site;
	function = range_index_find(&symbols->index, address);
	if (function && !strstr(symbol_name(symbols, function), ".cold")) {
		site.function_start = place.offset - (address - function->start);
		site.function_size = function->end - function->start;
	}
	return site;
}

int rules_inspect(struct rules *rules, const struct elf_file *elf,
		  const struct symbol_table *symbols, struct frame_place place,
		  struct place_facts *facts)
{
	struct code_site site = site_of(elf, symbols, place);
	struct inference inference;

	if (!rules->sought_python)
		rules->has_python = address_of_symbol(symbols, "_PyEval_EvalFrameDefault");
	rules->sought_python = true;

	facts->inspected = true;
	facts->in_python = rules->has_python;
	facts->role = role_at(elf, symbols, place.offset);
	facts->keeps_frame_pointer = elf_is_64_bit(elf) && elf_section(elf, ".go.buildinfo");
	if (!arch_word_size(elf))
		return 0;
	facts->follows_call = code_follows_call(&site);
	facts->called = facts->follows_call ? code_called_before(&site) : 0;
	if (facts->rule || facts->role || (facts->keeps_frame_pointer && !place.interrupted))
		return 0;
	infer_rule(&site, &inference);
	facts->keeps_frame_pointer |= inference.uses_fp;
	if (!inference.has_rule)
		return 0;
	facts->inferred = share(rules, &inference.rule);
	return facts->inferred ? 0 : -ENOMEM;
}

void rules_free(struct rules *rules)
{
	dict_free(&rules->by_place);
	dict_free(&rules->distinct);
	cfi_free(&rules->cfi);
}
