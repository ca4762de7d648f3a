/* SPDX-License-Identifier: BSD-2-Clause */
/* libevent's loop, with callbacks that take only their context, and that can follow a poll_source.
 */
#pragma once

#include "app/poll_source.h"
#include "base/clock.h"

struct event_base;
struct watch;

typedef void watch_fn(void *context);

struct event_base *loop_new(void);

/* Each calls `call` again and again, until it is freed, which `call` may do. NULL on failure. */
struct watch *watch_readable(struct event_base *loop, int fd, watch_fn *call, void *context);
struct watch *watch_signal(struct event_base *loop, int signal, watch_fn *call, void *context);
struct watch *watch_every(struct event_base *loop, uint64_t ns, watch_fn *call, void *context);
/* Dispatches `source` before each call. */
struct watch *watch_source(struct event_base *loop, struct poll_source *source, watch_fn *call,
			   void *context);
/* Accepts NULL. */
void watch_free(struct watch *watch);
