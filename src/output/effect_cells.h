/* SPDX-License-Identifier: BSD-2-Clause */
/* An evictor's effect, for every table that shows one. `evictor` may be NULL. */
#pragma once

#include "analysis/victims.h"
#include "output/cell.h"

enum effect_part {
	EFFECT_EVIDENCE,
	EFFECT_CAUSED,
	EFFECT_CAUSED_STATE,
	EFFECT_CAUSED_LOW,
	EFFECT_CAUSED_HIGH,
	EFFECT_SHARE,
	EFFECT_SHARE_LOW,
	EFFECT_SHARE_HIGH,
	EFFECT_SLOWDOWN,
	EFFECT_SLOWDOWN_LOW,
	EFFECT_SLOWDOWN_HIGH,
	EFFECT_EXTRA_CPU,
	EFFECT_WORK,
};

struct cell cell_effect(const struct evictor *evictor, enum effect_part part);
