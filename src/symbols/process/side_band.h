/* SPDX-License-Identifier: BSD-2-Clause */
/* The kernel's notices of mappings, execs, forks and exits on every CPU, in the order of time. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "symbols/process/proc.h"

enum side_band_kind {
	NOTICE_MAP,
	NOTICE_EXEC,	    /* the path is the new name of the process */
	NOTICE_FORK,	    /* of a process; threads are left out */
	NOTICE_EXIT,	    /* of a process's first thread */
	NOTICE_KERNEL_CODE, /* such as a BPF program, added or removed; the path is its name */
};

struct notice {
	enum side_band_kind kind;
	uint64_t time_ns;
	int pid;
	int tid;
	int parent;
	struct mapped_range range;
};

/* Some notices of this span of time are missing. Empty if `until_ns` is 0. */
struct gap {
	uint64_t from_ns;
	uint64_t until_ns;
};

struct side_band {
	int epoll_fd;
	int family;
	bool with_data;	 /* mappings that are not executable too */
	pid_t mapped_in; /* a fork does not copy the rings */
	ARRAY(struct ring) rings;
	ARRAY(struct pending_record) pending;
	struct gap gap;	    /* for the reader to clear */
	uint64_t overflows; /* times that a ring was found full */
	uint64_t threads;   /* that were started, of which no notice tells */
	uint64_t lost;	    /* records, as far as the kernel has told */
};

#define ALL_PROCESSES (-1)
/* In place of a family: small rings, for NOTICE_KERNEL_CODE alone. */
#define KERNEL_CODE_ONLY (-2)

/*
 * `family` is ALL_PROCESSES, or a pid with the descendants that it starts from now on. The latter
 * takes no privileges, and its reader must take the events of `epoll_fd`. Call side_band_close()
 * even after a failure.
 */
int side_band_open(struct side_band *band, int family, bool with_data,
		   struct cacheblame_error *err);
void side_band_close(struct side_band *band);
/* For a CPU that came online at some time after `since_ns`. */
int side_band_watch_cpu(struct side_band *band, int cpu, uint64_t since_ns,
			struct cacheblame_error *err);
/* For KERNEL_CODE_ONLY. False if a CPU has come or gone since it was opened. */
bool side_band_covers_every_cpu(const struct side_band *band);
/* Hands over every notice up to now, until `apply` fails. */
int side_band_read(struct side_band *band, int (*apply)(void *context, const struct notice *notice),
		   void *context);
