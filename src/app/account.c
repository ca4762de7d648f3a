// SPDX-License-Identifier: BSD-2-Clause
#include "app/account.h"

#include <pwd.h>

#include "app/options.h"

static bool parse_id(const char *text, id_t *id)
{
	uint64_t number;

	/* The highest id means "no change" to the kernel. */
	if (!text || parse_number(text, 0, UINT32_MAX - 1, &number, NULL))
		return false;
	*id = number;
	return true;
}

static void fill(struct account *account, uid_t uid, const struct passwd *entry)
{
	*account = (struct account){ .uid = uid, .gid = entry ? entry->pw_gid : uid };
	if (!entry)
		return;
	snprintf(account->name, sizeof(account->name), "%s", entry->pw_name);
	snprintf(account->home, sizeof(account->home), "%s", entry->pw_dir);
}

bool account_of_sudo_user(struct account *account)
{
	id_t uid, gid;

	if (geteuid() || !parse_id(getenv("SUDO_UID"), &uid) || !uid)
		return false;
	fill(account, uid, getpwuid(uid));
	if (parse_id(getenv("SUDO_GID"), &gid))
		account->gid = gid;
	return true;
}

int account_find(const char *user, struct account *account, struct cacheblame_error *err)
{
	const struct passwd *entry = getpwnam(user);
	id_t uid;

	if (entry)
		fill(account, entry->pw_uid, entry);
	else if (parse_id(user, &uid))
		fill(account, uid, getpwuid(uid));
	else
		return with_remedy(err, fail(err, -ENOENT, "there is no user '%s'", user),
				   "give --user a name that `getent passwd` lists, or a number");
	return 0;
}
