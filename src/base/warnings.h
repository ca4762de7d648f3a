/* SPDX-License-Identifier: BSD-2-Clause */
/* What a reader of the figures must know. A zeroed list is empty. */
#pragma once

#include "base/array.h"
#include "base/dict.h"

struct warning {
	char code[32]; /* stable, for scripts: "no-pmu", "tasks-overflow" */
	char message[768];
};

struct warnings {
	ARRAY(struct warning) list;
	DICT(char, bool) known; /* a set of each code with its message */
};

/* Adds a warning unless the same one is there. Fails only for lack of memory. */
PRINTF_LIKE(3)
int warnings_add(struct warnings *warnings, const char *code, const char *format, ...);
int warnings_merge(struct warnings *into, const struct warnings *from);
bool warnings_have(const struct warnings *warnings, const char *code);
/* The message at `index`, or NULL past the last one. `code` may be NULL. */
const char *warnings_at(const struct warnings *warnings, size_t index, const char **code);
void warnings_free(struct warnings *warnings);
