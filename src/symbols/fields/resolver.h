/* SPDX-License-Identifier: BSD-2-Clause */
/* From an instruction to the type and member that it accesses, by its function's code and DWARF. */
#pragma once

#include "symbols/code_file.h"
#include "symbols/data_field.h"

struct field_resolver;

/*
 * For a file that code_file_describe() has seen. `from_pmu` says that the addresses are a CPU's,
 * which may give that of a jump for the comparison that it was fused with. NULL when out of memory.
 */
struct field_resolver *field_resolver_new(struct code_file *file, bool from_pmu);
void field_resolver_free(struct field_resolver *resolver);
/* As field_resolver_new(), but goes on with the one that the file has kept, if any. */
struct field_resolver *field_resolver_resume(struct code_file *file, bool from_pmu);
/* Leaves it to its file with all that it has learnt, or else frees it. Accepts NULL. */
void field_resolver_suspend(struct field_resolver *resolver);
/* Accepts NULL. */
size_t field_resolver_bytes(const struct field_resolver *resolver);
DEFINE_CLEANUP(struct field_resolver *, field_resolver_free)

/*
 * The result lasts as long as the resolver. Only the latest function is remembered, so ask in the
 * order of offsets. With another use than its own, `offset` may be anywhere in a call, and a call
 * of anything but a routine of block_routines.h gives GAP_NOT_RECORDED.
 */
struct data_field field_resolver_find(struct field_resolver *resolver, uint64_t offset,
				      enum field_use use);
/* For a field's `callers_use`. It takes no debug information, and no order. */
enum field_use field_resolver_callers_use(struct field_resolver *resolver, uint64_t offset);

/* A global variable is one of a type, or an array of them. */
struct variable_shape {
	const struct data_layout *element; /* NULL if it is not known */
	bool is_array;
	bool has_one_index;
};

/* The member that holds this byte of the variable, or NULL. */
const struct data_member *variable_member(const struct variable_shape *shape, uint64_t offset);
/* Of the variable that starts at a linked address. The result lasts as long as the resolver. */
struct variable_shape field_resolver_variable(struct field_resolver *resolver, uint64_t address);
