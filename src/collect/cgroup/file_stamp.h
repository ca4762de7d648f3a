/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether a file or a folder needs reading again. */
#pragma once

#include "base/util.h"

/* A zeroed one is that of a file which is not there. */
struct file_stamp {
	uint64_t inode;
	uint64_t changed_ns;
	bool fresh; /* so that a second change might leave the time as it is */
};

/* Brings the stamp up to date, and returns whether the file may have changed. */
bool file_stamp_renew(struct file_stamp *stamp, const char *path);
