/* SPDX-License-Identifier: BSD-2-Clause */
/* Work that any of the tool's event loops can wait for: a shell's, the screen's or the server's. */
#pragma once

#include "base/util.h"

#define NEVER UINT64_MAX

struct poll_source {
	int fd;		 /* it is dispatched when this is readable, unless it is -1 */
	uint64_t due_ns; /* and at this time, or NEVER */
	/* May change the two above. Returns whether there is something new to show. */
	bool (*dispatch)(void *context);
	void *context;
};
