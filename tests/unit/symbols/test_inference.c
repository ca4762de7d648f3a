// SPDX-License-Identifier: BSD-2-Clause
/* The C library's CFI is the truth for the rules that are inferred from its code alone. */
#include "tests/unit/unit.h"

#include <dlfcn.h>
#include <fcntl.h>

#include "symbols/elf/symbols.h"
#include "symbols/limits.h"
#include "symbols/unwind/cfi.h"
#include "symbols/unwind/inference.h"
#include "symbols/unwind/instruction.h"

/* Of the instructions, one in so many is tried. */
#define STRIDE 7

struct score {
	size_t instructions;
	size_t tried;
	size_t right;
	size_t wrong;
};

static void try_site(const struct code_site *site, const struct cfi *cfi, uint64_t address,
		     struct score *score)
{
	struct unwind_rule truth = {};
	struct inference found;

	if (score->instructions++ % STRIDE || !cfi_rule(cfi, address, &truth) || truth.cfa.ops ||
	    truth.cfa_register != REGISTER_SP)
		return;
	score->tried++;
	infer_rule(site, &found);
	/* Where there is a frame, both registers lead to it. */
	if (!found.has_rule || found.rule.cfa_register != REGISTER_SP)
		return;
	score->right += found.rule.cfa_offset == truth.cfa_offset;
	score->wrong += found.rule.cfa_offset != truth.cfa_offset;
}

static bool is_padding(const uint8_t *code)
{
	return code[0] == 0x90 || code[0] == 0x66 || (code[0] == 0x0f && code[1] == 0x1f) ||
	       memcmp(code, "\x1f\x20\x03\xd5", 4) == 0;
}

static void try_function(struct code_site site, const struct cfi *cfi, const struct range *function,
			 struct score *score)
{
	struct instruction instruction;

	for (site.offset = function->start; site.offset < function->end;
	     site.offset += instruction.size) {
		uint8_t code[CODE_WINDOW];

		assert_int_equal(elf_read(site.elf, site.offset, code, sizeof(code)), 0);
		instruction = arch_decode(code, sizeof(uint64_t));
		if (!is_padding(code))
			try_site(&site, cfi, site.offset, score);
	}
	/* One wrong length would most likely put the last instruction across the end. */
	assert_int_equal(site.offset, function->end);
}

static struct score score_c_library(bool with_symbols)
{
	CLEANUP(symbol_table_free)
	struct symbol_table symbols = { .byte_limit = SYMBOL_BYTES_LIMIT };
	CLEANUP(elf_close) struct elf_file elf = { .fd = -1 };
	CLEANUP(cfi_free) struct cfi cfi = {};
	struct score score = {};
	Dl_info library;

	assert_true(dladdr(stdin, &library));
	assert_int_equal(elf_open(&elf, open(library.dli_fname, O_RDONLY)), 0);
	assert_int_equal(elf_read_symbols(&elf, &symbols), 0);
	assert_int_equal(cfi_load(&cfi, &elf, CFI_BYTES_LIMIT), 0);
	array_for_each(function, &symbols.index.ranges) {
		struct code_site site = { .elf = &elf, .interrupted = true };
		uint64_t address;

		assert_true(elf_address_of(&elf, function->start, &address));
		assert_int_equal(address, function->start);
		site.function_start = function->start;
		site.function_size = with_symbols ? function->end - function->start : 0;
		if (!function->open_ended && !strchr(symbol_name(&symbols, function), '@'))
			try_function(site, &cfi, function, &score);
	}
	assert_true(score.tried > 5000);
	return score;
}

TEST(rules_from_code_with_symbols_agree_with_the_compilers)
{
	struct score score = score_c_library(true);

	assert_true(score.right > score.tried * 0.97);
	assert_true(score.wrong < score.tried * 0.01);
}

TEST(rules_from_stripped_code_agree_with_the_compilers)
{
	struct score score = score_c_library(false);

	assert_true(score.right > score.tried * 0.95);
	assert_true(score.wrong < score.tried * 0.02);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rules_from_code_with_symbols_agree_with_the_compilers),
		cmocka_unit_test(rules_from_stripped_code_agree_with_the_compilers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
