/* SPDX-License-Identifier: BSD-2-Clause */
/* What is known of a function's registers and spilled values before one of its instructions. */
#pragma once

#include "symbols/fields/program.h"

#define SPILL_LIMIT 32

struct spill {
	int64_t offset; /* from the canonical frame address */
	uint8_t width;
	struct value value;
};

struct frame_state {
	struct value registers[TRACKED_REGISTERS];
	size_t nr_spills;
	struct spill spills[SPILL_LIMIT];
};

/* An instruction with the state before it. */
struct code_point {
	struct typed_program *program;
	const struct routine *routine;
	const struct decoded *code;
	struct frame_state *state;
};

/* Where an address leads. */
struct access_target {
	struct spot spot;
	struct pointer_origin origin;
};

/* A stack pointer of its own for each instruction that moves it by an unknown amount. */
static inline struct value unknown_stack(size_t index)
{
	return value_at(VALUE_STACK, -(int64_t)(index + 1) * (INT64_C(1) << 28));
}

/* meaning.c */

/* `sought` is as for spot_in_object(). */
enum field_gap point_locate(const struct code_point *now, struct value address,
			    const struct data_type *sought, struct access_target *found);
/* What is known of a value that is also declared to be `pointer`. */
struct value point_reconcile(const struct code_point *now, struct value tracked,
			     struct value pointer);
/* Declares the value of a register, and so of all its copies. */
void point_declare(const struct code_point *now, uint8_t number, struct value pointer);
/* Takes in what the variables say. */
void point_apply_bindings(const struct code_point *now);
/* What holds of two values that meet. Only in a loop is their distance a step through an array. */
struct value point_join(const struct code_point *now, struct value first, struct value second,
			bool loops);

/* execute.c */

struct value point_address(const struct code_point *now);
/* Turns the state into that after the instruction. */
void point_execute(const struct code_point *now);
