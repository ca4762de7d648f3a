/* SPDX-License-Identifier: BSD-2-Clause */
/* How a column gives way when its table is wider than the terminal. */
#pragma once

enum fit {
	FIT_WHOLE,
	FIT_CUT_END,   /* names: "std::vector<in..." */
	FIT_CUT_START, /* paths: "...slice/web.service" */
};
