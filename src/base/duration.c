// SPDX-License-Identifier: BSD-2-Clause
#include "base/duration.h"

#include <ctype.h>
#include <inttypes.h>

static const struct {
	const char *name;
	uint64_t ns;
} units[] = {
	{ "ns", 1 },
	{ "us", NS_PER_US },
	{ "ms", NS_PER_MS },
	{ "s", NS_PER_S },
	{ "m", 60 * NS_PER_S },
	{ "min", 60 * NS_PER_S },
	{ "h", 3600 * NS_PER_S },
	{ "d", 86400 * NS_PER_S },
};

static uint64_t unit_ns(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (streq(name, units[i].name))
			return units[i].ns;
	}
	return 0;
}

/* Not strtod(), which takes signs, exponents and "nan", and whose point follows the locale. */
static const char *parse_decimal(const char *text, long double *value)
{
	long double digits = 0, scale = 1;
	bool point = false, any = false;

	for (; isdigit((unsigned char)*text) || (*text == '.' && !point); text++) {
		if (*text == '.') {
			point = true;
			continue;
		}
		digits = digits * 10 + (*text - '0');
		scale *= point ? 10 : 1;
		any = true;
	}
	*value = digits / scale;
	return any ? text : NULL;
}

int duration_parse(const char *text, uint64_t bare_unit_ns, uint64_t *ns,
		   struct cacheblame_error *err)
{
	long double value;
	const char *suffix = parse_decimal(text, &value);
	uint64_t unit = 0;

	if (suffix)
		unit = *suffix ? unit_ns(suffix + (*suffix == ' ')) : bare_unit_ns;
	if (!unit)
		return with_remedy(err, fail_usage(err, "'%s' is not a length of time", text),
				   "write it like 2s, 0.5s, 500ms or 5m");
	value *= unit;
	if (!(value <= DURATION_LIMIT_NS))
		return fail_usage(err, "'%s' is longer than the limit of 3650 days", text);
	*ns = (uint64_t)(value + 0.5L);
	return 0;
}

const char *duration_format(uint64_t ns, char text[DURATION_TEXT_SIZE])
{
	static const char *const names[] = { "us", "ms", "s" };
	double value = (double)ns / 1000;
	size_t unit = 0;

	if (ns < 1000) {
		snprintf(text, DURATION_TEXT_SIZE, "%" PRIu64 "%s", ns, ns ? " ns" : "");
		return text;
	}
	for (; unit + 1 < ARRAY_SIZE(names) && value >= 999.5; unit++)
		value /= 1000;
	snprintf(text, DURATION_TEXT_SIZE, "%.*f %s", (value < 9.995) + (value < 99.95), value,
		 names[unit]);
	return text;
}
