/* SPDX-License-Identifier: BSD-2-Clause */
/* An output that writes to memory, and an assertion on its lines. */
#pragma once

#include "tests/unit/unit.h"

#include <regex.h>

#include "output/output.h"

struct page {
	struct output out;
	char text[16384];
};

/* Empties the page, and returns its output with the form that `form` asks for. */
static inline const struct output *page_open(struct page *page, struct output form)
{
	page->text[0] = '\0';
	page->out = form;
	page->out.file = fmemopen(page->text, sizeof(page->text), "w");
	return &page->out;
}

static inline const char *page_close(struct page *page)
{
	fclose(page->out.file);
	return page->text;
}

static inline void assert_matches(const char *text, const char *pattern)
{
	regex_t regex;
	int result;

	assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB), 0);
	result = regexec(&regex, text, 0, NULL, 0);
	regfree(&regex);
	if (result)
		fail_msg("/%s/ is not in:\n%s", pattern, text);
}
