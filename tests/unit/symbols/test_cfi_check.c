// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <dwarf.h>

#include "symbols/unwind/cfi_check.h"

/* A CIE with the augmentation "zR", then the start of an FDE. */
static const uint8_t start[] = { 16,   0,  0, 0,    0, 0, 0, 0, 1, 'z', 'R', 0,	 1,
				 0x78, 16, 1, 0x1b, 0, 0, 0, 0, 0, 0,	0,   24, 0,
				 0,    0,  0, 0,    0, 0, 8, 0, 0, 0,	0 };
#define FDE_AT 20

static bool is_harmless(const uint8_t *program, size_t size)
{
	uint8_t bytes[1024] = {},
		table[20] = { 1, 0x1b, 0x03, 0x3b, 96, 0, 0, 0, 1, [16] = 100 + FDE_AT };
	const Elf64_Shdr places[] = { { .sh_addr = 0 }, { .sh_addr = 100 } };
	const struct image_part index = { "", &places[0], table, sizeof(table) };
	const struct image_part frames = { "", &places[1], bytes, sizeof(start) + size };
	uint32_t length = frames.size - FDE_AT - sizeof(length);
	bool harmless;

	memcpy(mempcpy(bytes, start, sizeof(start)), program, size);
	memcpy(bytes + FDE_AT, &length, sizeof(length));
	harmless = cfi_entries_are_harmless(&frames, true);
	assert_int_equal(cfi_index_is_harmless(&index, &frames), harmless);
	return harmless;
}

#define IS_HARMLESS(...) is_harmless((uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

TEST(a_huge_register_number_is_refused_but_the_same_bytes_in_an_operand_are_not)
{
	assert_true(IS_HARMLESS(DW_CFA_undefined, 16));
	assert_false(IS_HARMLESS(DW_CFA_undefined, 0xff, 0xff, 0xff, 0x3f));
	assert_false(IS_HARMLESS(DW_CFA_offset + 6, 2, DW_CFA_restore_extended, 0xff, 0x7f));
	assert_true(IS_HARMLESS(DW_CFA_advance_loc4, DW_CFA_undefined, 0xff, 0xff, 0x3f));
	assert_true(IS_HARMLESS(DW_CFA_def_cfa_expression, 3, DW_CFA_undefined, 0xff, 0x7f));
}

TEST(states_may_be_remembered_often_but_not_piled_up)
{
	uint8_t program[400];

	memset(program, DW_CFA_remember_state, sizeof(program));
	assert_false(is_harmless(program, sizeof(program)));
	for (size_t i = 1; i < sizeof(program); i += 2)
		program[i] = DW_CFA_restore_state;
	assert_true(is_harmless(program, sizeof(program)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_huge_register_number_is_refused_but_the_same_bytes_in_an_operand_are_not),
		cmocka_unit_test(states_may_be_remembered_often_but_not_piled_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
