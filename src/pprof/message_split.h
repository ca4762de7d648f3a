/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A pprof message as its tables, and its samples one at a time. Unpacked all at once, the samples
 * would take ten times their size.
 */
#pragma once

#include <pprof.pb-c.h>

#include "base/error.h"
#include "pprof/arena.h"

struct split_message {
	const Pprof__Profile *tables; /* all but the samples */
	const uint8_t *next;	      /* of the fields that are still to be searched for samples */
	const uint8_t *end;
	struct arena of_tables;
	struct arena of_sample;
};

/* Borrows `bytes`. Call split_message_free() even after a failure. */
int split_message_open(struct split_message *message, const void *bytes, size_t size,
		       struct cacheblame_error *err);
/* `*sample` lasts until the next call, and is NULL after the last one. */
int split_message_next(struct split_message *message, const Pprof__Sample **sample,
		       struct cacheblame_error *err);
void split_message_free(struct split_message *message);
