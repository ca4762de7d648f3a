/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The frame of a page: its policy, style and script, around blocks of JSON. The script, in page/,
 * builds all that is seen from those blocks, so no name is ever written as HTML.
 */
#pragma once

#include "analysis/path_tree.h"
#include "output/table/table.h"

/* Takes over `page`, an object, which becomes the block "page". page/main.js knows each `kind`. */
int document_begin(FILE *file, const char *kind, json_t *page);
void document_end(FILE *file);

/* A stream for one JSON value. fclose() ends the block. `id` holds no one's name. */
FILE *document_block(FILE *file, const char *id);
/* A whole block. Takes over `value`. */
int document_value(FILE *file, const char *id, json_t *value);
int document_table(FILE *file, const char *id, struct table *table);
/* The block "calls". */
int document_calls(FILE *file, const struct path_tree *tree);

/* A page that shows its parts in order: tables with an `id` of NULL, and document_part(). */
int document_begin_parts(FILE *file, const char *title, const char *subtitle,
			 const struct warnings *warnings);
/* `kind` is "section", "heading", "note", "charts" or "rounds". Takes over `value`. */
int document_part(FILE *file, const char *kind, json_t *value);
