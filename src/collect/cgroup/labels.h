/* SPDX-License-Identifier: BSD-2-Clause */
/* The names that operators know a cgroup by, read from its path alone. */
#pragma once

#include <limits.h>

#include "base/util.h"

enum cgroup_label {
	LABEL_UNIT,	    /* the innermost systemd unit that is not inside a container */
	LABEL_CONTAINER_ID, /* 64 hex digits; the innermost, where containers nest */
	LABEL_RUNTIME,	    /* docker, containerd, cri-o or podman, where the path says which */
	LABEL_POD_UID,
	LABEL_QOS_CLASS, /* guaranteed, burstable or besteffort */
	CGROUP_LABELS,
};

/* The keys in JSON, CSV, metrics and profiles. */
extern const char *const cgroup_label_names[CGROUP_LABELS];

/* What the path does not tell is empty. A unit's name is raw, untrusted bytes. */
struct cgroup_labels {
	char at[CGROUP_LABELS][NAME_MAX + 1];
};

/* `path` may be NULL. Returns whether it told anything. */
bool cgroup_labels_parse(const char *path, struct cgroup_labels *labels);

/* Whether `text` holds the id of a container that starts with `prefix`. */
bool has_container_id(const char *text, const char *prefix);

#define CGROUP_TITLE_SIZE (NAME_MAX + 1)

/*
 * For a table: "docker 3f4e5a6b7c8d", "pod 0a1b2c3d cri-o 3f4e5a6b7c8d", "pod 0a1b2c3d" or
 * "web.service". Returns `text`, or NULL if the path tells none of these.
 */
const char *cgroup_title(const char *path, char text[CGROUP_TITLE_SIZE]);
