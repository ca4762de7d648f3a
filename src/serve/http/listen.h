/* SPDX-License-Identifier: BSD-2-Clause */
/* The listening socket. */
#pragma once

#include "base/error.h"

struct listener {
	int fd;
	char address[80]; /* in numbers, with the port that was given out if 0 was asked for */
	bool loopback;
};

/* `text` is ADDRESS:PORT, [IPV6]:PORT, or :PORT for every address. No name is looked up. */
int listener_open(struct listener *listener, const char *text, struct cacheblame_error *err);
