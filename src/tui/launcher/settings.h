/* SPDX-License-Identifier: BSD-2-Clause */
/* The launcher's answers, from one run to the next. docs/top.md describes the file. */
#pragma once

#include <limits.h>

#include "tui/launcher/form.h"

/* Under XDG_CONFIG_HOME, or else the home of the user who called sudo. */
int settings_path(char path[PATH_MAX], struct cacheblame_error *err);
/* No file is no failure. After a failure `form` is unchanged, and the file should be kept. */
int settings_load(struct form *form, const char *path, struct cacheblame_error *err);
int settings_save(const struct form *form, const char *path, struct cacheblame_error *err);
