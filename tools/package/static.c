// SPDX-License-Identifier: BSD-2-Clause
/* Linked into the static binary, which must not load the host's libraries: their libc is another.
 */
#include <nss.h>
#include <stddef.h>

void *refuse_to_load(const char *name, int flags) __asm__("__wrap_dlopen");

void *refuse_to_load(const char *name __attribute__((unused)), int flags __attribute__((unused)))
{
	return NULL;
}

__attribute__((constructor)) static void look_users_up_in_files(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
}
