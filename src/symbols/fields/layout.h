/* SPDX-License-Identifier: BSD-2-Clause */
/* A type as people read it: its name, and its members with those of nested structs in line. */
#pragma once

#include "symbols/data_field.h"
#include "symbols/fields/types.h"

/* It lasts as long as `types`. NULL once the effort is spent. */
const struct data_layout *type_layout(struct types *types, struct data_type *type);
/* The index of the member that holds `offset`, or -1. */
int layout_member_at(const struct data_layout *layout, uint64_t offset);
