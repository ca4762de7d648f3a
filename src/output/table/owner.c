// SPDX-License-Identifier: BSD-2-Clause
#include "output/table/owner.h"

#include <ctype.h>

#include "collect/cgroup/title.h"

#define TITLE_SIZE 32

/* What is no task lacks a pid by nature, and not for want of knowing it. */
static struct cell of_task(const struct owner *owner, struct cell cell)
{
	return cell.type == CELL_ABSENT && owner->kind != CACHEBLAME_KIND_TASK ? cell_blank()
									       : cell;
}

struct cell owner_kind_cell(const struct cell_source *source)
{
	return cell_text(owner_kind_names[((const struct owner *)source->row)->kind]);
}

static struct cell host(const struct cell_source *source)
{
	return of_task(source->row, cell_text(((const struct owner *)source->row)->host));
}

static struct cell pid(const struct cell_source *source)
{
	return of_task(source->row, cell_id(((const struct owner *)source->row)->pid));
}

struct cell owner_start_cell(const struct cell_source *source)
{
	return cell_start(((const struct owner *)source->row)->start_ns);
}

struct cell owner_comm_cell(const struct cell_source *source)
{
	return cell_comm(source->row);
}

/* A container's path is mostly ids, so it goes by its title. */
struct cell table_cgroup_cell(struct table *table, const struct owner *owner)
{
	char title[CGROUP_TITLE_SIZE];
	const char *label = cgroup_label_for_people(owner->cgroup, table->aliases, title);

	return label == title ? table_text(table, "%s", title)
			      : cell_text(label ?: kind_label(owner->kind));
}

static struct cell alias(const struct cell_source *source)
{
	const char *const *path =
		(const void *)((const char *)source->row + source->column->offset);
	struct cgroup_labels labels;
	const char *name = labels.at[source->arg];

	cgroup_labels_parse(*path, source->table->aliases, &labels);
	return *name ? table_text(source->table, "%s", name) : cell_absent();
}

void table_alias_columns(struct table *table, struct column column)
{
	column.cell = alias;
	column.json = NO_JSON;
	column.since = SINCE_ALIASES;
	for (column.arg = FIRST_ALIAS_LABEL; column.arg < CGROUP_LABELS; column.arg++) {
		column.key = cgroup_label_names[column.arg];
		table_add_column(table, column);
	}
}

static struct cell cgroup(const struct cell_source *source)
{
	return table_cgroup_cell(source->table, source->row);
}

static void add(struct table *table, const struct owner_columns *columns, struct column column)
{
	column.of = columns->role;
	column.part = columns->owner;
	column.json = NO_JSON;
	table_add_column(table, column);
}

#define ADD(...) add(table, columns, (struct column){ .title = __VA_ARGS__ })

static void add_cgroup_keys(struct table *table, const struct owner_columns *columns)
{
	ADD(NULL, "cgroup", MEMBER_CELL(struct owner, cgroup));
	table_alias_columns(table, (struct column){ .of = columns->role,
						    .part = columns->owner,
						    .offset = offsetof(struct owner, cgroup) });
}

static const char *title_of(const char *role, const char *suffix, char title[TITLE_SIZE])
{
	snprintf(title, TITLE_SIZE, "%s%s", role, suffix);
	for (char *at = title; *at; at++)
		*at = (char)toupper(*at);
	return title;
}

void table_owner_columns(struct table *table, const struct owner_columns *columns)
{
	bool by_cgroup = columns->by == CACHEBLAME_BY_CGROUP;
	char title[TITLE_SIZE];

	title_of(columns->role ?: by_cgroup ? "cgroup" : "comm", "", title);
	ADD(NULL, "kind", owner_kind_cell);
	if (by_cgroup) {
		add_cgroup_keys(table, columns);
		ADD(title, NULL, cgroup, .fit = FIT_CUT_START, .label = true);
		return;
	}
	if (columns->by == CACHEBLAME_BY_PROCESS) {
		if (columns->hosts)
			ADD("HOST", "host", host, .fit = FIT_CUT_END);
		ADD("PID", "pid", pid);
		ADD(NULL, "start_ns", owner_start_cell, .alias = "start");
	}
	ADD(title, "comm", owner_comm_cell, .alias = "name", .fit = FIT_CUT_END, .label = true);
}

void table_cgroup_column(struct table *table, const struct owner_columns *columns)
{
	char title[TITLE_SIZE];

	if (columns->by != CACHEBLAME_BY_PROCESS)
		return;
	add_cgroup_keys(table, columns);
	ADD(columns->role ? title_of(columns->role, " cgroup", title) : "CGROUP", NULL, cgroup,
	    .importance = IMPORTANCE_LOW);
}
