/* SPDX-License-Identifier: BSD-2-Clause */
/* The names that operators know a cgroup by: what its path tells, and the aliases of that. */
#pragma once

#include "collect/cgroup/aliases.h"

#define HEX_DIGITS "0123456789abcdef"
#define CONTAINER_ID_LENGTH 64
/* A shorter start of an id may well be meant as a name, such as "db". */
#define SHORTEST_SURE_ID 4

enum cgroup_label {
	LABEL_UNIT,	    /* the innermost systemd unit that is not inside a container */
	LABEL_CONTAINER_ID, /* 64 hex digits; the innermost, where containers nest */
	LABEL_RUNTIME, /* docker, containerd, cri-o, podman or lxc, where the path says which */
	LABEL_POD_UID,
	LABEL_QOS_CLASS, /* guaranteed, burstable or besteffort */
	LABEL_NAMESPACE,
	LABEL_POD,
	LABEL_CONTAINER,
	CGROUP_LABELS,
};

/* The labels from here on are names, which mostly come from aliases. */
#define FIRST_ALIAS_LABEL LABEL_NAMESPACE

/* The keys in JSON, CSV, metrics and profiles. */
extern const char *const cgroup_label_names[CGROUP_LABELS];

/* What is not known is empty. Names are raw, untrusted bytes. */
struct cgroup_labels {
	char at[CGROUP_LABELS][NAME_MAX + 1];
	const char *below; /* the rest of the path, after the innermost pod or container */
};

/* `path` and `aliases` may be NULL. Returns whether the path told anything. */
bool cgroup_labels_parse(const char *path, const struct aliases *aliases,
			 struct cgroup_labels *labels);

/* Whether `text` holds the id of a container that starts with `prefix`. */
bool has_container_id(const char *text, const char *prefix);
