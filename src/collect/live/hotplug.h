/* SPDX-License-Identifier: BSD-2-Clause */
/* The kernel's announcements of CPUs that come and go. */
#pragma once

#include "base/cpu_list.h"

/* A non-blocking socket, or -1 where there is none to be had. */
int hotplug_listen(void);
/* Adds the CPUs that went offline or came online since the last call. */
void hotplug_read(int socket, struct cpu_list *changed);
