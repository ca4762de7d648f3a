/* SPDX-License-Identifier: BSD-2-Clause */
/* The share of samples that interrupts and softirqs took, as every view shows it. */
#pragma once

#include "analysis/interrupts.h"
#include "output/cell.h"
#include "output/json.h"

/* CSV has the column for each sampled event, and a table only where it has something to show. */
bool interrupts_get_column(const struct interrupts *interrupts, size_t event, bool table);

/* Each takes NULL as `owner` for the whole profile. */
struct cell cell_interrupt_share(const struct interrupts *interrupts, const struct owner *owner,
				 size_t event);
struct cell cell_interrupt_state(const struct interrupts *interrupts, const struct owner *owner,
				 size_t event);
/* Adds `interrupt_share`, `interrupt_samples` and `interrupt_states`, by sampled event. */
void json_put_interrupts(json_t **object, const struct interrupts *interrupts,
			 const struct owner *owner);
