// SPDX-License-Identifier: BSD-2-Clause
#include "events/pmu.h"

#include <ctype.h>
#include <limits.h>

#include "base/cpu_list.h"
#include "base/sysfile.h"

#define TERMS_SIZE 512
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static const char *const config_fields[] = { "config", "config1", "config2" };

struct encoder {
	const char *root;
	const char *pmu;
	struct event_code *code;
	struct cacheblame_error *err;
	char unset[64]; /* a term that a named event leaves to its user */
};

/* What was typed becomes part of a path, so it must not lead anywhere else. */
static bool is_file_name(const char *name)
{
	size_t length = strlen(name);

	return length && length < PMU_NAME_SIZE && name[0] != '.' &&
	       strspn(name, NAME_CHARACTERS) == length;
}

/* Files such as "energy-pkg.scale" describe an event and are none themselves. */
static bool is_event_name(const char *name)
{
	return is_file_name(name) && !strchr(name, '.');
}

static int keep_entry(const struct dirent *entry)
{
	return is_event_name(entry->d_name);
}

static int for_each_entry(const char *path, name_visitor *visit, void *context)
{
	struct dirent **entries;
	int count = scandir(path, &entries, keep_entry, versionsort), ret = 0;

	if (count < 0)
		return errno == ENOMEM ? -ENOMEM : 0;
	for (int i = 0; i < count; i++) {
		if (!ret)
			ret = visit(entries[i]->d_name, context);
		free(entries[i]);
	}
	free(entries);
	return ret;
}

int pmu_for_each(const char *root, name_visitor *visit, void *context)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s" PMU_DIRECTORY, root);
	return for_each_entry(path, visit, context);
}

int pmu_for_each_event(const char *root, const char *pmu, name_visitor *visit, void *context)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s" PMU_DIRECTORY "/%s/events", root, pmu);
	return for_each_entry(path, visit, context);
}

int pmu_type(const char *root, const char *pmu, uint32_t *type)
{
	long value;

	if (!is_file_name(pmu) ||
	    sysfile_read_long(&value, "%s" PMU_DIRECTORY "/%s/type", root, pmu))
		return -ENOENT;
	*type = value;
	return 0;
}

bool pmu_is_uncore(const char *root, const char *pmu)
{
	char text[8];

	return sysfile_read(text, sizeof(text), "%s" PMU_DIRECTORY "/%s/cpumask", root, pmu) !=
	       -ENOENT;
}

static bool read_event(const char *root, const char *pmu, const char *event, char terms[TERMS_SIZE])
{
	return is_event_name(event) &&
	       !sysfile_read(terms, TERMS_SIZE, "%s" PMU_DIRECTORY "/%s/events/%s", root, pmu,
			     event);
}

bool pmu_has_capability(const char *root, const char *pmu, const char *name)
{
	long value = 0;

	sysfile_read_long(&value, "%s" PMU_DIRECTORY "/%s/caps/%s", root, pmu, name);
	return value;
}

bool pmu_has_event(const char *root, const char *pmu, const char *event)
{
	char terms[TERMS_SIZE];

	return read_event(root, pmu, event, terms);
}

static bool parse_number(const char *text, int base, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	return isxdigit((unsigned char)text[0]) && !*end && !errno;
}

bool raw_code_parse(const char *text, uint64_t *config)
{
	return text[0] == 'r' && parse_number(text + 1, 16, config);
}

static uint64_t *config_field(struct event_code *code, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(config_fields); i++) {
		if (streq(name, config_fields[i]))
			return &code->config[i];
	}
	return NULL;
}

/* The bits of a format such as "0-7,32-35", or 0 if it is malformed. */
static uint64_t format_mask(const char *ranges)
{
	struct cpu_list bits;

	return cpu_list_parse(ranges, &bits, NULL) || cpu_list_last(&bits) > 63 ? 0 : bits.words[0];
}

/* Spreads `value` over the bits that `format` gives, lowest first. */
static int deposit(struct encoder *encoder, const char *term, char *format, uint64_t value)
{
	uint64_t *field = config_field(encoder->code, strsep(&format, ":"));
	uint64_t mask = format ? format_mask(format) : 0;
	int width = __builtin_popcountll(mask);

	if (!field || !mask)
		return fail(encoder->err, -EOPNOTSUPP, "the term '%s' of %s is not supported", term,
			    encoder->pmu);
	if (width < 64 && value >> width)
		return fail_usage(encoder->err, "the term '%s' of %s takes at most %#llx", term,
				  encoder->pmu, (1ULL << width) - 1);
	*field &= ~mask;
	for (; mask; mask &= mask - 1, value >>= 1) {
		if (value & 1)
			*field |= mask & -mask;
	}
	return 0;
}

static int refuse_term(struct encoder *encoder, const char *term)
{
	struct cacheblame_error *err = encoder->err;

	return with_remedy(err, fail_usage(err, "%s has no term or event '%s'", encoder->pmu, term),
			   "try: ls " PMU_DIRECTORY "/%s/format " PMU_DIRECTORY "/%s/events",
			   encoder->pmu, encoder->pmu);
}

static bool has_factor(const struct encoder *encoder, const char *event)
{
	char factor[64];

	return !sysfile_read(factor, sizeof(factor), "%s" PMU_DIRECTORY "/%s/events/%s.scale",
			     encoder->root, encoder->pmu, event) &&
	       !streq(factor, "1");
}

static int apply_terms(struct encoder *encoder, char *terms, bool from_sysfs);

static int apply_term(struct encoder *encoder, char *text, bool from_sysfs)
{
	const char *term = strsep(&text, "=");
	uint64_t *field = config_field(encoder->code, term), value = 1;
	char found[TERMS_SIZE];

	if (text && from_sysfs && streq(text, "?")) {
		snprintf(encoder->unset, sizeof(encoder->unset), "%s", term);
		return 0;
	}
	if (text && !parse_number(text, strncasecmp(text, "0x", 2) ? 10 : 16, &value))
		return fail_usage(encoder->err, "the term '%s' takes a number, not '%s'", term,
				  text);
	if (streq(term, encoder->unset))
		encoder->unset[0] = '\0';

	if (field) {
		*field = value;
		return 0;
	}
	if (is_file_name(term) &&
	    !sysfile_read(found, sizeof(found), "%s" PMU_DIRECTORY "/%s/format/%s", encoder->root,
			  encoder->pmu, term))
		return deposit(encoder, term, found, value);
	if (!text && !from_sysfs && read_event(encoder->root, encoder->pmu, term, found)) {
		encoder->code->has_factor = has_factor(encoder, term);
		return apply_terms(encoder, found, true);
	}
	if (!text && raw_code_parse(term, &value)) {
		encoder->code->config[0] = value;
		return 0;
	}
	return refuse_term(encoder, term);
}

static int apply_terms(struct encoder *encoder, char *terms, bool from_sysfs)
{
	int ret = 0;

	while (terms && !ret) {
		char *term = strsep(&terms, ",");

		ret = apply_term(encoder, term + strspn(term, " "), from_sysfs);
	}
	return ret;
}

int pmu_encode(const char *root, const char *pmu, const char *terms, struct event_code *code,
	       struct cacheblame_error *err)
{
	struct encoder encoder = { .root = root, .pmu = pmu, .code = code, .err = err };
	CLEANUP(freep) char *copy = strdup(terms);
	int ret;

	*code = (struct event_code){};
	if (!copy)
		return fail_no_memory(err);
	if (pmu_type(root, pmu, &code->type))
		return fail(err, -ENOENT, "this machine has no PMU called %s", pmu);
	ret = apply_terms(&encoder, copy, false);
	if (ret)
		return ret;
	if (encoder.unset[0])
		return fail_usage(err, "%s/%s/ needs a value for the term '%s'", pmu, terms,
				  encoder.unset);
	code->exists = true;
	return 0;
}
