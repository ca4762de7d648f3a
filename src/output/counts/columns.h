/* SPDX-License-Identifier: BSD-2-Clause */
/* The one table of columns, behind stat's table, its CSV, --sort and the live view. */
#pragma once

#include "base/error.h"
#include "output/counts/tally.h"
#include "output/sheet.h"

enum column_id {
	COLUMN_KIND,
	COLUMN_HOST,
	COLUMN_CPU,
	COLUMN_PID,
	COLUMN_START,
	COLUMN_TID,
	COLUMN_COMM,
	COLUMN_CGROUP,
	COLUMN_CGROUP_TITLE,
	COLUMN_CGROUP_LABEL,
	COLUMN_COUNT,
	COLUMN_COVERAGE,
	COLUMN_SHARE,
	COLUMN_OWN,
	COLUMN_SUBTREE,
	COLUMN_MISS_RATIO,
	COLUMN_MPKI,
	COLUMN_IPC,
	COLUMN_ON_CPU,
	COLUMN_OFF_CPU,
	COLUMN_RUNQUEUE,
	COLUMN_SWITCHES,
	COLUMN_INTERRUPTS,
	COLUMN_INTERRUPT_STATE,
	COLUMN_RELOAD,
	COLUMN_RELOAD_SHARE,
	COLUMN_AFTER_SLEEP,
	COLUMN_AFTER_PREEMPTION,
	COLUMN_AFTER_MIGRATION,
	COLUMN_RELOAD_STATE,
	COLUMN_RELOAD_SAMPLES,
	COLUMN_EVICTOR,
	COLUMN_EVICTOR_PID,
	COLUMN_EVICTOR_SHARE,
	COLUMN_IDS,
};

/* When a table has no room for all, the columns that matter least go first. */
enum importance {
	IMPORTANCE_KEY, /* says whose row it is */
	IMPORTANCE_ESSENTIAL,
	IMPORTANCE_HIGH,
	IMPORTANCE_MEDIUM,
	IMPORTANCE_LOW,
	IMPORTANCE_EXTRA,
};

struct column_spec;

/* A column as it applies to one list of events. */
struct column {
	enum column_id id;
	const struct column_spec *spec;
	int event;		 /* the one that it shows, or -1 */
	int divisor;		 /* the event that a ratio divides it by, or -1 */
	int beside;		 /* the event that it stays with: for accesses, their misses */
	enum cgroup_label label; /* of COLUMN_CGROUP_LABEL */
	bool of_subtree;	 /* by cgroup: includes the descendants */
	enum importance importance;
	enum fit fit;
	char title[128]; /* empty for a column that only CSV has */
	char key[160];	 /* in CSV, and for --sort */
};

struct columns_request {
	const struct event *events;
	size_t nr_events;
	enum cacheblame_by by;
	bool reload[EVENT_LIMIT];     /* the events that get columns of reload */
	bool interrupts[EVENT_LIMIT]; /* and those that get the share of interrupts */
	bool hosts;		      /* the rows come from several machines */
	bool titles;		      /* some cgroup has a better name than its path */
	/* A table leaves out absent events, and by cgroup its figures are those of subtrees. */
	bool table;
	/* Intervals share one header, so a counter that sticks in one must not move a column. */
	bool series;
};

/* A zeroed one is empty. Free it with array_free(). */
struct columns {
	ARRAY(struct column) list;
};

int columns_make(struct columns *columns, const struct columns_request *request);
struct columns_request columns_request_for(const struct tally *tally, bool table);
/* By key, by title, or by a plain word such as "misses" or "ratio". Case does not matter. */
int columns_find(const struct columns *columns, const char *name, const struct column **column,
		 struct cacheblame_error *err);
/* The first column of that kind for `event`, or for any event if that is -1. May be NULL. */
const struct column *columns_get(const struct columns *columns, enum column_id id, int event);

/* Its text is borrowed from the tally. */
struct cell column_cell(const struct column *column, const struct tally *tally,
			const struct tally_row *row);
/* One line that says what the column holds. */
const char *column_help(const struct column *column);

static inline bool column_is_reload(const struct column *column)
{
	return column->id >= COLUMN_RELOAD;
}
