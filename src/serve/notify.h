/* SPDX-License-Identifier: BSD-2-Clause */
/* systemd's notification protocol: a datagram, which is not worth a library in a static binary. */
#pragma once

#include "base/util.h"

/* Does nothing unless a service manager listens. */
PRINTF_LIKE(1) void notify(const char *format, ...);
/* How long the manager waits for "WATCHDOG=1"; 0 if it does not. */
uint64_t notify_watchdog_ns(void);
