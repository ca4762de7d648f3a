/* SPDX-License-Identifier: BSD-2-Clause */
/* What people call a cgroup: the short forms that the tool prints, and takes back. */
#pragma once

#include "collect/cgroup/labels.h"

#define CGROUP_TITLE_SIZE (3 * (NAME_MAX + 1))

/*
 * For a table: "shop/web-0/nginx", "shop/web-0", "docker db", "web.service", or without names
 * "docker 3f4e5a6b7c8d" and "pod 0a1b2c3d cri-o 3f4e5a6b7c8d". Returns `text`, or NULL if the path
 * tells none of these. `path` and `aliases` may be NULL, here and below.
 */
const char *cgroup_title(const char *path, const struct aliases *aliases,
			 char text[CGROUP_TITLE_SIZE]);
/* For a sentence or a column: the title of a container or a pod, and otherwise the path. */
const char *cgroup_label_for_people(const char *path, const struct aliases *aliases,
				    char text[CGROUP_TITLE_SIZE]);
/* For a command: the name that selects this very cgroup, and otherwise the path. */
const char *cgroup_selector(const char *path, const struct aliases *aliases,
			    char text[CGROUP_TITLE_SIZE]);

/* How a name that was typed compares with one that is known. */
typedef bool name_matches_fn(const char *name, const char *wanted);

/* Whether it is in the pod or container of that title, or of that name alone. */
bool cgroup_is_called(const struct cgroup_labels *labels, const char *wanted,
		      name_matches_fn *matches);
/* Whether it is in the pod whose UID starts with `wanted`, which has eight characters or more. */
bool cgroup_has_pod_uid(const struct cgroup_labels *labels, const char *wanted);
/* Whether it has the length of a pod's or a container's id, as printed or whole. */
bool cgroup_is_as_long_as_id(const char *name);
