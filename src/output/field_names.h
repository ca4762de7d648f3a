/* SPDX-License-Identifier: BSD-2-Clause */
/* How tables name a field, in a report and in a comparison. */
#pragma once

#include "output/table/table.h"
#include "symbols/data_field.h"

#define FIELD_LABEL_SIZE 1200

/* "struct order.price", "long via counts" or "[on the stack]". Returns `text`. */
const char *field_label(const struct data_field *field, char text[FIELD_LABEL_SIZE]);
/* `part` gives a row's struct data_field. */
void add_field_columns(struct table *table, const void *(*part)(const void *row));
