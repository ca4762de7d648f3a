/* SPDX-License-Identifier: BSD-2-Clause */
/* An output that writes to memory. */
#pragma once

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
