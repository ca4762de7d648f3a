// SPDX-License-Identifier: BSD-2-Clause
#include "app/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>

#include "base/duration.h"
#include "base/text.h"

int parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *number,
		 struct cacheblame_error *err)
{
	uint64_t value, unit = 1;
	char *end;

	errno = 0;
	value = strtoull(text, &end, 10);
	if (*end && strchr("kKM", *end))
		unit = *end++ == 'M' ? 1000000 : 1000;
	if (!isdigit((unsigned char)*text) || *end)
		return fail_usage(err, "'%s' is not a whole number", text);
	if (errno || __builtin_mul_overflow(value, unit, &value) || value > max)
		return fail_usage(err, "'%s' is above the limit of %" PRIu64, text, max);
	if (value < min)
		return fail_usage(err, "'%s' is below the least value, %" PRIu64, text, min);
	*number = value;
	return 0;
}

const char *option_choices(const struct option_spec *option, char *text, size_t size)
{
	size_t used = 0, last = option->nr_choices - 1;

	text[0] = '\0';
	for (size_t i = 0; i < option->nr_choices && used < size; i++) {
		const char *joint = i == last ? " or " : ", ";

		if (option->choices[i])
			used += snprintf(text + used, size - used, "%s%s", used ? joint : "",
					 option->choices[i]);
	}
	return text;
}

static int set_choice(const struct option_spec *option, int *field, const char *text,
		      struct cacheblame_error *err)
{
	struct suggestion nearest = { .typed = text };
	char choices[256];
	int result;

	for (size_t i = 0; i < option->nr_choices; i++) {
		if (!option->choices[i])
			continue;
		if (streq(text, option->choices[i])) {
			*field = (int)i;
			return 0;
		}
		suggestion_consider(&nearest, option->choices[i]);
	}
	result = fail_usage(err, "'%s' is not one of %s", text,
			    option_choices(option, choices, sizeof(choices)));
	return *nearest.best ? with_remedy(err, result, "did you mean '%s'?", nearest.best)
			     : result;
}

static int add_text(void *field, const char *text, struct cacheblame_error *err UNUSED)
{
	must_append(&((struct text_list *)field)->list, must(strdup(text)));
	return 0;
}

static int add_id(void *field, const char *text, struct cacheblame_error *err)
{
	struct id_list *ids = field;
	uint64_t id;

	if (text[strspn(text, "0123456789")] || parse_number(text, 1, INT_MAX, &id, NULL))
		return with_remedy(err, fail_usage(err, "'%s' is not a process or thread id", text),
				   "write ids like 117,118; --comm selects processes by name");
	must_append(&ids->list, (int)id);
	return 0;
}

/* As strsep() at commas, but for one in a directory's name, such as /sys/fs/cgroup/cpu,cpuacct. */
static const char *next_item(char **rest)
{
	char *item = *rest, *end = strchrnul(item, ',');

	for (char *further = end; *item == '/' && *further == ',';) {
		char path[PATH_MAX];

		further += 1 + strcspn(further + 1, ",/");
		snprintf(path, sizeof(path), "%.*s", (int)(further - item), item);
		if (access(path, F_OK) == 0)
			end = further = strchrnul(further, ',');
	}
	*rest = *end ? end + 1 : NULL;
	*end = '\0';
	return item;
}

static int add_each(void *field, const char *text,
		    int (*add)(void *, const char *, struct cacheblame_error *),
		    struct cacheblame_error *err)
{
	CLEANUP(freep) char *copy = must(strdup(text));
	int result = 0;

	for (char *rest = copy; rest && !result;) {
		const char *item = next_item(&rest);

		result = *item ? add(field, item, err)
			       : fail_usage(err, "'%s' has an empty item", text);
	}
	return result;
}

static void join(char **field, const char *text)
{
	CLEANUP(freep) char *earlier = *field;

	*field = must_format("%s%s%s", earlier ?: "", earlier ? "," : "", text);
}

static int set_percent(const struct option_spec *option, double *field, const char *text,
		       struct cacheblame_error *err)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || end != text + strspn(text, "0123456789.") || (*end && !streq(end, "%")))
		return fail_usage(err, "'%s' is not a percentage", text);
	if (option->max && value > (double)option->max)
		return fail_usage(err, "'%s' is above the limit of %" PRIu64 "%%", text,
				  option->max);
	*field = value;
	return 0;
}

static int set_duration(const struct option_spec *option, uint64_t *field, const char *text,
			struct cacheblame_error *err)
{
	bool seconds = option->type == OPTION_SECONDS;
	int result = duration_parse(text, seconds ? NS_PER_S : NS_PER_MS, field, err);

	if (result || *field >= option->min)
		return result;
	result = fail_usage(err, "'%s' is shorter than the least time, %s", text,
			    duration_text(option->min));
	if (seconds || !*field || text[strspn(text, "0123456789.")])
		return result;
	return with_remedy(err, result, "a bare number is milliseconds; for seconds, write %ss",
			   text);
}

int option_set(const struct option_spec *option, void *field, const char *text,
	       struct cacheblame_error *err)
{
	if (option->argument && !*text)
		return fail_usage(err, "the value is empty");
	switch (option->type) {
	case OPTION_FLAG:
		*(bool *)field = true;
		return 0;
	case OPTION_PRESET:
		*(int *)field = option->value;
		return 0;
	case OPTION_CHOICE:
		return set_choice(option, field, text, err);
	case OPTION_TEXT:
		*(const char **)field = text;
		return 0;
	case OPTION_TEXTS:
		return add_text(field, text, err);
	case OPTION_LIST:
		return add_each(field, text, add_text, err);
	case OPTION_JOINED:
		join(field, text);
		return 0;
	case OPTION_IDS:
		return add_each(field, text, add_id, err);
	case OPTION_NUMBER:
		return parse_number(text, option->min, option->max ? option->max : INT64_MAX, field,
				    err);
	case OPTION_PERCENT:
		return set_percent(option, field, text, err);
	case OPTION_SECONDS:
	case OPTION_MILLISECONDS:
		return set_duration(option, field, text, err);
	default:
		return option->parse(field, text, err);
	}
}

void option_clear(const struct option_spec *option, void *field)
{
	if (option->type == OPTION_TEXTS || option->type == OPTION_LIST) {
		struct text_list *texts = field;

		array_for_each(text, &texts->list)
			free(*text);
		array_free(&texts->list);
	} else if (option->type == OPTION_IDS) {
		array_free(&((struct id_list *)field)->list);
	} else if (option->type == OPTION_JOINED) {
		free(take(*(char **)field));
	}
}
