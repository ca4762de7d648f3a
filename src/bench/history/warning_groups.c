// SPDX-License-Identifier: BSD-2-Clause
#include "bench/history/warning_groups.h"

#include <stdarg.h>

#include "events/planner.h"

#define SUBJECT_SIZE 200

struct warning_group {
	struct warning warning;
	char first[SUBJECT_SIZE];
	struct name_list others;
};

/* Warnings of one code are alike if they have the same `gist`. */
static void add(struct warning_groups *groups, const char *subject, const struct warning *warning,
		const char *gist)
{
	CLEANUP(freep) char *key = must_format("%s %s", warning->code, gist);
	struct warning_group *group = must(dict_get(groups, key));
	char name[SUBJECT_SIZE];

	snprintf(name, sizeof(name), "%s", subject);
	if (*group->warning.message) {
		name_list_add(&group->others, name);
		return;
	}
	group->warning = *warning;
	memcpy(group->first, name, sizeof(name));
}

void warning_groups_add(struct warning_groups *groups, const char *subject, const char *code,
			const char *format, ...)
{
	struct warning warning;
	va_list args;

	snprintf(warning.code, sizeof(warning.code), "%s", code);
	va_start(args, format);
	vsnprintf(warning.message, sizeof(warning.message), format, args);
	va_end(args);
	add(groups, subject, &warning, warning.message);
}

/* Without what differs from one invocation to the next: the machine's load, or the only command. */
static const char *gist_of(const struct bench *bench, const struct warning *warning)
{
	const char *rest = bench->results.len == 1
				   ? after_prefix(warning->message, bench->results.at->command)
				   : NULL;

	if (streq(warning->code, "busy"))
		return "";
	return rest && *rest == ' ' ? rest : warning->message;
}

void warning_groups_recall(struct warning_groups *groups, const struct bench *bench)
{
	char subject[32];

	snprintf(subject, sizeof(subject), "result %lld", (long long)bench->id);
	array_for_each(warning, &bench->warnings.list)
		add(groups, subject, warning, gist_of(bench, warning));
}

void warning_groups_flush(struct warning_groups *groups, struct warnings *into)
{
	dict_for_each(group, groups) {
		must_warn(into, group->warning.code, "in %s%s%s: %s", group->first,
			  group->others.count ? ", and likewise in " : "",
			  name_list_text(&group->others), group->warning.message);
	}
	dict_free(groups);
}
