/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The frame of a page: its policy, style and script, around blocks of JSON. The script, in page/,
 * builds all that is seen from those blocks, so no name is ever written as HTML.
 */
#pragma once

#include "analysis/path_tree.h"
#include "output/json.h"

void document_begin(FILE *file);
void document_end(FILE *file);

/* A stream for one JSON value, or NULL. fclose() ends the block. `id` is a constant. */
FILE *document_block(FILE *file, const char *id);
/* A whole block. Takes over `value`. */
int document_value(FILE *file, const char *id, json_t *value);
/* The block "calls". */
int document_calls(FILE *file, const struct path_tree *tree);
