// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/sysfile.h"
#include "symbols/demangle.h"

static void assert_demangled(const char *symbol, const char *expected)
{
	char text[SYMBOL_NAME_LIMIT];

	assert_string_equal(demangle(symbol, text), expected);
}

TEST(cxx_names_lose_their_parameters)
{
	assert_demangled("_ZN5cache4Line5evictEi", "cache::Line::evict");
	assert_demangled("_ZN5cache4Line5evictEi.cold", "cache::Line::evict");
	assert_demangled("_ZN5cache4fillIJicEEEvDpT_", "cache::fill<int, char>");
	assert_demangled("_Znwm@plt", "operator new@plt");
}

TEST(both_rust_schemes_lose_their_hashes)
{
	assert_demangled("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
	assert_demangled("_RNvNtCs1234_5cache4line5evict", "cache::line::evict");
	assert_demangled("_RNvCs1FGabcdef_5cache5evict", "cache::evict");
}

TEST(rust_escapes_are_decoded_beyond_ascii)
{
	assert_demangled("_ZN1r13gr$uf6$$udf$e17h2e44516a20466ad1E", "r::größe");
	assert_demangled("_ZN1r23_$u6f22$$u10400$$LT$..T17h2e44516a20466ad1E.llvm.42",
			 "r::漢𐐀<::T");
	assert_demangled("_ZN1r28_$u7b$$u7b$closure$u7d$$u7d$17h0000000000000000E",
			 "r::{{closure}}");
	assert_demangled("_ZN1r14a$u1b$$ud800$$17h2e44516a20466ad1E", "r::a$u1b$$ud800$$");
}

TEST(parameters_come_without_the_name_and_the_result)
{
	char text[SYMBOL_NAME_LIMIT];

	assert_string_equal(demangle_parameters("_ZNK5cache4Line5evictEi.cold", text),
			    "(int) const");
	assert_string_equal(demangle_parameters("_ZN5cache4fillIJicEEEvDpT_", text), "(int, char)");
	assert_null(demangle_parameters("_ZN4core3fmt5write17h0123456789abcdefE", text));
	assert_null(demangle_parameters("main", text));
}

TEST(other_names_are_left_alone)
{
	assert_demangled("main", "main");
	assert_demangled("_Z", "_Z");
	assert_demangled("_Reset", "_Reset");
}

TEST(names_that_would_take_years_stay_mangled)
{
	static const char *const bombs[] = { "cxx_pack_bomb", "rust_binder_bomb" };
	char symbol[1024];

	for (size_t i = 0; i < ARRAY_SIZE(bombs); i++) {
		assert_int_equal(sysfile_read(symbol, sizeof(symbol),
					      "tests/fuzz/seeds/demangle/%s", bombs[i]),
				 0);
		assert_demangled(symbol, symbol);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cxx_names_lose_their_parameters),
		cmocka_unit_test(both_rust_schemes_lose_their_hashes),
		cmocka_unit_test(rust_escapes_are_decoded_beyond_ascii),
		cmocka_unit_test(parameters_come_without_the_name_and_the_result),
		cmocka_unit_test(other_names_are_left_alone),
		cmocka_unit_test(names_that_would_take_years_stay_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
