// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <dwarf.h>

#include "symbols/unwind/rule.h"

#define FAILS UINT64_MAX
#define OP(name, operand)                                 \
	{                                                 \
		.atom = DW_OP_##name, .number = (operand) \
	}
#define EVALUATE(pc, ...)                                              \
	evaluate(pc, (struct expression){ (Dwarf_Op[]){ __VA_ARGS__ }, \
					  ARRAY_SIZE(((Dwarf_Op[]){ __VA_ARGS__ })) })

static uint64_t evaluate(uint64_t pc, struct expression expression)
{
	const uint64_t words[] = { 11, 22 };
	struct stack_memory stack = { .copies = { { (const uint8_t *)words, 1000, sizeof(words) } },
				      .word_size = sizeof(*words) };
	struct registers registers = {};
	uint64_t result;
	bool is_value;

	register_set(&registers, 7, 1000);
	register_set(&registers, 16, pc);
	return expression_evaluate(expression, &registers, 0, &stack, &result, &is_value) ? result
											  : FAILS;
}

/* As GNU ld describes the PLT of x86-64: from byte 11 of a stub on, one more word is pushed. */
TEST(the_plt_expression_follows_the_push)
{
	for (uint64_t pc = 0x1020; pc < 0x1040; pc++)
		assert_int_equal(EVALUATE(pc, OP(breg7, 8), OP(breg16, 0), OP(lit15, 0), OP(and, 0),
					  OP(lit11, 0), OP(ge, 0), OP(lit3, 0), OP(shl, 0),
					  OP(plus, 0)),
				 pc % 16 < 11 ? 1008 : 1016);
}

TEST(only_the_copied_stack_can_be_read)
{
	assert_int_equal(EVALUATE(0, OP(breg7, 8), OP(deref, 0)), 22);
	assert_int_equal(EVALUATE(0, OP(breg7, 9), OP(deref, 0)), FAILS);
	assert_int_equal(EVALUATE(0, OP(breg7, -1), OP(deref, 0)), FAILS);
	assert_int_equal(EVALUATE(0, OP(breg7, 0), OP(deref_size, 9)), FAILS);
}

TEST(loops_missing_operands_and_unknown_registers_fail)
{
	assert_int_equal(EVALUATE(0, OP(lit1, 0), OP(lit1, 0), OP(skip, -3)), FAILS);
	assert_int_equal(EVALUATE(0, OP(lit1, 0), OP(plus, 0)), FAILS);
	assert_int_equal(EVALUATE(0, OP(lit1, 0), OP(pick, 1)), FAILS);
	assert_int_equal(EVALUATE(0, OP(breg3, 0)), FAILS);
	assert_int_equal(EVALUATE(0, OP(bregx, 9999)), FAILS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_plt_expression_follows_the_push),
		cmocka_unit_test(only_the_copied_stack_can_be_read),
		cmocka_unit_test(loops_missing_operands_and_unknown_registers_fail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
