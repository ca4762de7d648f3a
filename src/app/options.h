/* SPDX-License-Identifier: BSD-2-Clause */
/* Options as data. Parsing, --help and the shells' completions all read these tables. */
#pragma once

#include "base/error.h"
#include "output/must.h"

/* Named after what the user writes; the comment gives the type of the field. */
enum option_type {
	OPTION_FLAG,	     /* bool */
	OPTION_PRESET,	     /* an enum, set to `value` by an option without an argument */
	OPTION_CHOICE,	     /* an enum, set to the index in `choices` */
	OPTION_TEXT,	     /* const char *, never empty */
	OPTION_TEXTS,	     /* struct text_list; each use adds one */
	OPTION_LIST,	     /* struct text_list; each use adds what stands between its commas */
	OPTION_JOINED,	     /* char *; each use adds to it, after a comma */
	OPTION_IDS,	     /* struct id_list; as OPTION_LIST, of positive numbers */
	OPTION_NUMBER,	     /* uint64_t, from `min` to `max` */
	OPTION_PERCENT,	     /* double, from 0 to `max`; a final % is allowed */
	OPTION_SECONDS,	     /* uint64_t nanoseconds, `min` or more; a bare number is seconds */
	OPTION_MILLISECONDS, /* likewise; a bare number is milliseconds */
	OPTION_CUSTOM,	     /* whatever `parse` takes */
};

/* What a shell should offer for the argument, beyond `choices`. */
enum completion {
	COMPLETE_NOTHING,
	COMPLETE_FILE,
	COMPLETE_DIRECTORY,
	COMPLETE_COMMAND,
	COMPLETE_EVENT,
	COMPLETE_PID,
	COMPLETE_CGROUP,
	COMPLETE_USER,
};

struct text_list {
	ARRAY(char *) list;
};

struct id_list {
	ARRAY(int) list;
};

struct option_spec {
	const char *name;	    /* without the dashes; NULL if there is only a letter */
	const char *alias;	    /* another long name, such as perf's */
	const char *argument;	    /* as --help shows it; NULL if the option takes none */
	const char *help;	    /* --help adds the choices to it */
	size_t offset;		    /* of its field in the group's struct */
	const char *const *choices; /* may have NULL holes */
	size_t nr_choices;
	uint64_t min;
	uint64_t max; /* 0 for no limit */
	int (*parse)(void *field, const char *text, struct cacheblame_error *err);
	enum option_type type;
	enum completion completion;
	int value;
	char letter;
};

/*
 * These give an option its field and its type, and do not compile unless the two agree. The field
 * is a member of the struct that the file has defined as SETTINGS.
 */
/* clang-format off */
#define FIELD_OF(kind, pointer, member) \
	.type = (kind), \
	.offset = _Generic(&((SETTINGS *)0)->member, __typeof__(pointer): offsetof(SETTINGS, member))
#define SETS_FLAG(member) FIELD_OF(OPTION_FLAG, bool *, member)
#define SETS_TEXT(member) FIELD_OF(OPTION_TEXT, const char **, member)
#define SETS_TEXTS(member) FIELD_OF(OPTION_TEXTS, struct text_list *, member)
#define SETS_LIST(member) FIELD_OF(OPTION_LIST, struct text_list *, member)
#define SETS_JOINED(member) FIELD_OF(OPTION_JOINED, char **, member)
#define SETS_IDS(member) FIELD_OF(OPTION_IDS, struct id_list *, member)
#define SETS_PERCENT(member, most) \
	FIELD_OF(OPTION_PERCENT, double *, member), .max = (most)
#define SETS_SECONDS(member, least) \
	FIELD_OF(OPTION_SECONDS, uint64_t *, member), .min = (least)
#define SETS_MILLISECONDS(member, least) \
	FIELD_OF(OPTION_MILLISECONDS, uint64_t *, member), .min = (least)
#define SETS_NUMBER(member, least, most) \
	FIELD_OF(OPTION_NUMBER, uint64_t *, member), .min = (least), .max = (most)
/* Any enum will do for these two. */
#define SETS_PRESET(member, to) \
	.type = OPTION_PRESET, .offset = offsetof(SETTINGS, member), .value = (to)
#define SETS_CHOICE(member, names) .offset = offsetof(SETTINGS, member), CHOICES(names)
/* clang-format on */

#define UNBOUNDED 0
#define CHOICES(names) .type = OPTION_CHOICE, .choices = (names), .nr_choices = ARRAY_SIZE(names)

/* Options that fill one struct. In --help, consecutive groups of one title share a section. */
struct option_group {
	const char *title;
	const struct option_spec *options;
	size_t nr_options;
};

#define OPTION_GROUP(title, options)                    \
	{                                               \
		(title), (options), ARRAY_SIZE(options) \
	}

/* Parses `text`, which is NULL for an option without an argument, into `field`. */
int option_set(const struct option_spec *option, void *field, const char *text,
	       struct cacheblame_error *err);
/* Frees what option_set() allocated. */
void option_clear(const struct option_spec *option, void *field);
/* "a, b or c". Returns `text`. */
const char *option_choices(const struct option_spec *option, char *text, size_t size);
/* A whole number from `min` to `max`, which may end in k or M (times 1000 and 1000000). */
int parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *number,
		 struct cacheblame_error *err);
