/* SPDX-License-Identifier: BSD-2-Clause */
/* The parts of a static HTML page, which has no script and refers to no other file. */
#pragma once

#include "base/warnings.h"
#include "output/sheet.h"

/* With the warnings at the top. */
void page_begin(FILE *file, const char *title, const struct warnings *warnings);
void page_end(FILE *file);
/* Text that may hold raw names, between the tags of `element`. */
PRINTF_LIKE(3) void page_element(FILE *file, const char *element, const char *format, ...);
/* The columns that a table has. Returns -ENOMEM if the sheet ran out of memory. */
int page_sheet(FILE *file, const struct sheet *sheet);
