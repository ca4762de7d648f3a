// SPDX-License-Identifier: BSD-2-Clause
/* The columns of a listing that say whose row it is. */
#include <ctype.h>

#include "collect/cgroup/labels.h"
#include "output/report/listing.h"

#define TITLE_SIZE 32

static const char *title_of(const char *role, const char *suffix, char title[TITLE_SIZE])
{
	snprintf(title, TITLE_SIZE, "%s%s", role, suffix);
	for (char *at = title; *at; at++)
		*at = (char)toupper(*at);
	return title;
}

void listing_owner_columns(struct listing *listing, int id, const char *role, enum cacheblame_by by)
{
	bool merged = listing->report->profile->nr_merged;
	char title[TITLE_SIZE];

	listing_column(listing, id, OWNER_KIND, .key = "kind", .of = role);
	if (by == CACHEBLAME_BY_CGROUP) {
		listing_column(listing, id, OWNER_CGROUP, .key = "cgroup", .of = role);
		listing_column(listing, id, OWNER_GROUP,
			       role ? title_of(role, "", title) : "CGROUP", .fit = FIT_CUT_START,
			       .label = true);
		return;
	}
	if (by == CACHEBLAME_BY_PROCESS) {
		if (merged)
			listing_column(listing, id, OWNER_HOST, "HOST", "host", role, FIT_CUT_END);
		listing_column(listing, id, OWNER_PID, "PID", "pid", role);
		listing_column(listing, id, OWNER_START, .key = "start_ns", .of = role);
	}
	listing_column(listing, id, OWNER_COMM, role ? title_of(role, "", title) : "COMM", "comm",
		       role, FIT_CUT_END, .label = true);
}

void listing_cgroup_column(struct listing *listing, int id, const char *role)
{
	char title[TITLE_SIZE];

	listing_column(listing, id, OWNER_CGROUP, .key = "cgroup", .of = role);
	listing_column(listing, id, OWNER_GROUP, role ? title_of(role, " CGROUP", title) : "CGROUP",
		       .fit = FIT_DROP);
}

/* A container's path is mostly ids, so it goes by its title. */
static struct cell group_cell(struct listing *listing, const struct owner *owner)
{
	char title[CGROUP_TITLE_SIZE];
	struct cgroup_labels labels;

	if (cgroup_labels_parse(owner->cgroup, &labels) && *labels.at[LABEL_CONTAINER_ID])
		return listing_text(listing, cgroup_title(owner->cgroup, title));
	return cell_text(owner->cgroup ?: kind_label(owner->kind));
}

static struct cell field_cell(struct listing *listing, const struct owner *owner,
			      enum owner_field field)
{
	switch (field) {
	case OWNER_KIND:
		return cell_text(owner_kind_names[owner->kind]);
	case OWNER_HOST:
		return cell_text(owner->host);
	case OWNER_PID:
		return cell_id(owner->pid);
	case OWNER_START:
		return cell_start(owner->start_ns);
	case OWNER_COMM:
		return cell_comm(owner);
	case OWNER_CGROUP:
		return cell_text(owner->cgroup);
	default:
		return group_cell(listing, owner);
	}
}

/* What is no task lacks a pid by nature, and not for want of knowing it. */
struct cell owner_cell(struct listing *listing, const struct owner *owner, enum owner_field field)
{
	struct cell cell = field_cell(listing, owner, field);

	return cell.type == CELL_ABSENT && owner->kind != CACHEBLAME_KIND_TASK ? cell_blank()
									       : cell;
}
