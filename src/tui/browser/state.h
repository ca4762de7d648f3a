/* SPDX-License-Identifier: BSD-2-Clause */
/* What the browser's keys change, and its drawing shows. */
#pragma once

#include "output/report/report.h"
#include "tui/browser/browser.h"
#include "tui/browser/detail.h"
#include "tui/browser/lists.h"
#include "tui/widgets/field.h"
#include "tui/widgets/page.h"

enum tab {
	TAB_FUNCTIONS,
	TAB_LINES,
	TAB_WAITS,
	TAB_STACKS,
	TAB_EVICTORS, /* from here on they are pages */
	TAB_SUMMARY,
	TAB_OUTPUT, /* of a launched command */
	TABS,
};

struct browser {
	const struct browse_request *request;
	struct run run;
	struct profile *fresh; /* newer than the indexed one, which must not change under a page */
	bool paused;
	bool saved;

	struct sample_type of_samples;
	struct sample_type of_waits;
	bool tree_of_waits;
	struct profile_index indexed;
	struct call_tree tree;

	size_t tab;
	struct cursor cursors[TABS];
	struct field filter;
	struct page page;
	struct table list;    /* as last drawn */
	struct detail detail; /* of the row under the cursor; no stacks if there is none */
};

static inline size_t browser_tabs(const struct browser *browser)
{
	return browser->request->job ? TABS : TAB_OUTPUT;
}

/* The weight that `v` would change to in this tab. False if it has no other. */
bool browser_next_weight(const struct browser *browser, struct sample_type *next);
/* A view of report as a page. */
void browser_print_view(const struct browser *browser, enum view view, const struct output *out);
/* `context` is the browser. */
void browser_draw(void *context);
