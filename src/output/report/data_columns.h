/* SPDX-License-Identifier: BSD-2-Clause */
/* What the data and sharing views have in common. */
#pragma once

#include "analysis/objects.h"
#include "output/report/view.h"

/* Notes why, unless the report's value has data addresses. */
bool report_has_addresses(struct report *report, const struct weighted_stacks *weighted);
/* As add_sample_columns(), for the values that have addresses. */
void add_addressed_columns(struct table *table, const void *(*sums)(const void *row));
/* For rows that start with their owner, but go by their object. */
void add_minor_owner_columns(struct table *table, const struct report *report);
/* Adds "made_by", the functions that mapped it, leaf first. */
void json_put_maker(json_t **row, const struct data_object *object);
void print_maker(const struct output *out, const struct data_object *object);
