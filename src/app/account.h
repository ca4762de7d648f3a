/* SPDX-License-Identifier: BSD-2-Clause */
/* The user on whose behalf the tool runs a command or writes a file. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"

struct account {
	uid_t uid;
	gid_t gid;
	char name[LOGIN_NAME_MAX]; /* empty for an id that the user database lacks */
	char home[PATH_MAX];
};

/* False unless the tool is root because another user called sudo. */
bool account_of_sudo_user(struct account *account);
/* `user` is a name or a number. */
int account_find(const char *user, struct account *account, struct cacheblame_error *err);
