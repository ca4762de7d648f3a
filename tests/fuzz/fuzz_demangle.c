// SPDX-License-Identifier: BSD-2-Clause
/* The input is the name of a symbol. */
#include "tests/fuzz/fuzz.h"

#include "symbols/demangle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(freep) char *symbol = strndup((const char *)data, size);
	char text[SYMBOL_NAME_LIMIT];
	const char *name;

	require(symbol);
	name = demangle(symbol, text);
	require(name == symbol ||
		(name == text && text[0] && strnlen(text, sizeof(text)) < sizeof(text)));
	name = demangle_parameters(symbol, text);
	require(!name || (name > text && name < text + sizeof(text) && *name == '('));
	return 0;
}
