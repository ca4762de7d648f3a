/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "symbols/symbol_table.h"

/* Returns the C++ or Rust name of `symbol`, without parameters, in `text`; or else `symbol`. */
const char *demangle(const char *symbol, char text[static SYMBOL_NAME_LIMIT]);
