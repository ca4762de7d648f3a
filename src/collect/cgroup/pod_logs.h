/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Kubernetes' names, from what the kubelet calls its logs. No log is opened.
 *
 *	pods/NAMESPACE_POD_UID/CONTAINER/
 *	containers/POD_NAMESPACE_CONTAINER-ID.log
 */
#pragma once

#include "collect/cgroup/aliases.h"
#include "collect/cgroup/file_stamp.h"

/* A zeroed one is empty. */
struct pod_logs {
	struct aliases pods;		       /* by UID */
	DICT(char, struct container_log) logs; /* by the container's id, or what is left of it */
	struct file_stamp pods_stamp;
	struct file_stamp logs_stamp;
	int failure; /* the negative errno of listing pods/, or 0 */
};

/* Lists what has changed in `directory`. Returns 1 if anything may have, 0 or -ENOMEM. */
int pod_logs_read(struct pod_logs *logs, const char *directory);
/* Names the pod and, unless `id` is empty, its container, as far as the logs tell. */
int pod_logs_name(const struct pod_logs *logs, const char *uid, const char *id,
		  struct aliases *aliases);
/* Whether the pod has containers, and each of them has been started and so has a log. */
bool pod_logs_are_whole(const struct pod_logs *logs, const char *directory, const char *uid);
void pod_logs_free(struct pod_logs *logs);
