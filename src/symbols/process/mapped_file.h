/* SPDX-License-Identifier: BSD-2-Clause */
/* Opens the very file that a process mapped, whatever its path names by now. */
#pragma once

#include <sys/stat.h>

#include "symbols/process/address_space.h"
#include "symbols/process/root.h"

enum effort {
	EFFORT_QUICK, /* in case a sample comes */
	EFFORT_FULL,  /* a sample has come */
};

struct file_search {
	const struct mapping_span *span;
	struct root *root; /* NULL if it is not known */
	int tid;	   /* 0 if /proc cannot help */
	enum effort effort;
};

/* Returns a descriptor or -errno. Sets `root` to the one where its debug files may be sought. */
int mapped_file_open(const struct file_search *search, struct root *own_root, struct root **root);
/* Whether a time stamp of a file is later than a time of now_ns(). */
bool file_time_is_after(struct timespec stamp, uint64_t time_ns);
/* Whether the kernel reports the same device and inode for different files there. */
bool inodes_are_ambiguous(int fd);
