// SPDX-License-Identifier: BSD-2-Clause
#include "serve/loop.h"

#include <event2/event.h>

#include "output/must.h"

struct watch {
	struct event *event;
	watch_fn *call;
	void *context;
	struct poll_source *source; /* or NULL */
};

struct event_base *loop_new(void)
{
	struct event_config *config = must(event_config_new());
	struct event_base *loop;

	/* Or the time that a profile takes to set up would count towards its length. */
	event_config_set_flag(config, EVENT_BASE_FLAG_NO_CACHE_TIME);
	loop = event_base_new_with_config(config);
	event_config_free(config);
	return loop;
}

static struct timeval to_timeval(uint64_t ns)
{
	return (struct timeval){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S / NS_PER_US) };
}

static void on_event(evutil_socket_t fd, short what, void *context);

/* Waits for what the source now asks for. */
static int follow_source(struct watch *watch)
{
	const struct poll_source *source = watch->source;
	struct timeval left = to_timeval(sub_or_zero(source->due_ns, now_ns()));
	struct event *event = watch->event;

	if (source->fd != event_get_fd(event) || source->due_ns == NEVER) {
		event_del(event);
		event_assign(event, event_get_base(event), source->fd,
			     source->fd < 0 ? 0 : EV_READ | EV_PERSIST, on_event, watch);
	}
	return event_add(event, source->due_ns == NEVER ? NULL : &left);
}

static void on_event(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
	struct watch *watch = context;

	if (watch->source) {
		watch->source->dispatch(watch->source->context);
		if (follow_source(watch))
			event_base_loopbreak(event_get_base(watch->event));
	}
	watch->call(watch->context);
}

static struct watch *watch_new(struct event_base *loop, int fd, short what,
			       const struct timeval *period, struct watch model)
{
	struct watch *watch = must(malloc(sizeof(*watch)));

	*watch = model;
	watch->event = must(event_new(loop, fd, (short)(what | EV_PERSIST), on_event, watch));
	if ((watch->source ? follow_source(watch) : event_add(watch->event, period)) == 0)
		return watch;
	watch_free(watch);
	return NULL;
}

struct watch *watch_readable(struct event_base *loop, int fd, watch_fn *call, void *context)
{
	return watch_new(loop, fd, EV_READ, NULL, (struct watch){ NULL, call, context, NULL });
}

struct watch *watch_signal(struct event_base *loop, int signal, watch_fn *call, void *context)
{
	return watch_new(loop, signal, EV_SIGNAL, NULL,
			 (struct watch){ NULL, call, context, NULL });
}

struct watch *watch_every(struct event_base *loop, uint64_t ns, watch_fn *call, void *context)
{
	struct timeval period = to_timeval(ns);

	return watch_new(loop, -1, 0, &period, (struct watch){ NULL, call, context, NULL });
}

struct watch *watch_source(struct event_base *loop, struct poll_source *source, watch_fn *call,
			   void *context)
{
	return watch_new(loop, -1, 0, NULL, (struct watch){ NULL, call, context, source });
}

void watch_free(struct watch *watch)
{
	if (watch)
		event_free(watch->event);
	free(watch);
}
