/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "symbols/symbol_table.h"

/* Returns the C++ or Rust name of `symbol`, without parameters, in `text`; or else `symbol`. */
const char *demangle(const char *symbol, char text[static SYMBOL_NAME_LIMIT]);
/* What follows that name in a C++ declaration, such as "(int) const", within `text`; or NULL. */
const char *demangle_parameters(const char *symbol, char text[static SYMBOL_NAME_LIMIT]);

/* In a symbol of Rust's older scheme, the 'h' and 16 digits that end its path; otherwise NULL. */
const char *rust_hash(const char *symbol);
/* Returns the length of the name, or 0 if `symbol` is not of that scheme or is too long. */
size_t demangle_old_rust(const char *symbol, char text[static SYMBOL_NAME_LIMIT]);

static inline bool is_rust_symbol(const char *symbol)
{
	return after_prefix(symbol, "_R") || rust_hash(symbol);
}
