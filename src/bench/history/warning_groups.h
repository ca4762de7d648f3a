/* SPDX-License-Identifier: BSD-2-Clause */
/* What holds for many benchmarks or results is said once: "in A, and likewise in B, C: ...". */
#pragma once

#include "bench/results.h"

/* A zeroed one is empty. */
DEFINE_DICT(warning_groups, char, struct warning_group);

/* `subject` is a benchmark's name. */
PRINTF_LIKE(4)
void warning_groups_add(struct warning_groups *groups, const char *subject, const char *code,
			const char *format, ...);
/* What was said when the bench was made. Of warnings that are alike, the first has its words kept.
 */
void warning_groups_recall(struct warning_groups *groups, const struct bench *bench);
/* Leaves `groups` empty. */
void warning_groups_flush(struct warning_groups *groups, struct warnings *into);
