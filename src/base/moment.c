// SPDX-License-Identifier: BSD-2-Clause
#include "base/moment.h"

#include <ctype.h>

#include "base/append.h"

#define DAY_S INT64_C(86400)
#define LONGEST_NIGHT_NS (NS_PER_S * 3600 * 20)
/* Nanoseconds since the epoch fit 63 bits until 2262. */
#define LAST_SECOND INT64_C(9000000000)
#define FORMS \
	"write it like 03:00, 'yesterday 03:00', '2026-03-01 03:00', 2026-03-01T03:00:00Z or '2h ago'"

enum moment_form {
	MOMENT_FIXED, /* `ns` is all of it */
	MOMENT_DATED,
	MOMENT_DAYS_AGO,
	MOMENT_TIME_OF_DAY,
};

struct typed_time {
	const char *text;
	enum moment_form form;
	struct tm fields;
	int days_ago;
	uint64_t ns;
	bool has_zone;
	int east_s; /* of UTC */
};

/* These move `*at` past what they have read, if they succeed. */

static bool read_word(const char **at, const char *word)
{
	bool found = strncasecmp(*at, word, strlen(word)) == 0;

	*at += found ? strlen(word) : 0;
	return found;
}

static bool read_digits(const char **at, int least, int most, int *value)
{
	int count = 0, sum = 0;

	while (count < most && isdigit((unsigned char)(*at)[count]))
		sum = sum * 10 + (*at)[count++] - '0';
	if (count < least)
		return false;
	*at += count;
	*value = sum;
	return true;
}

static uint64_t read_fraction(const char **at)
{
	uint64_t ns = 0, unit = NS_PER_S;

	if (**at != '.' || !isdigit((unsigned char)(*at)[1]))
		return 0;
	for ((*at)++; isdigit((unsigned char)**at); (*at)++)
		ns += (**at - '0') * (unit /= 10);
	return ns;
}

/* "@1767063600.5". The links of a dashboard have milliseconds, and no "@". */
static bool parse_epoch(const char *text, struct typed_time *moment)
{
	bool marked = read_word(&text, "@");
	size_t length = strspn(text, "0123456789");
	uint64_t number = strtoull(text, NULL, 10);

	text += length;
	if (!marked && length == 13 && !*text && number / 1000 < LAST_SECOND) {
		moment->ns = number * NS_PER_MS;
		return true;
	}
	moment->ns = number * NS_PER_S + read_fraction(&text);
	return !*text && (marked ? length > 0 : length == 10) && number < LAST_SECOND;
}

static uint64_t read_unit(const char **at)
{
	static const struct {
		const char *name;
		uint64_t seconds;
	} units[] = {
		{ "second", 1 },  { "sec", 1 },	    { "minute", 60 },	   { "min", 60 },
		{ "hour", 3600 }, { "day", DAY_S }, { "week", 7 * DAY_S },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (read_word(at, units[i].name)) {
			read_word(at, "s");
			return units[i].seconds * NS_PER_S;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (**at == units[i].name[0]) {
			(*at)++;
			return units[i].seconds * NS_PER_S;
		}
	}
	return 0;
}

/* "now", "90s", "-1h30m", "now-2d" or "2 hours ago". */
static bool parse_relative(const char *text, uint64_t now, struct typed_time *moment)
{
	double ago_ns = 0;
	int whole;

	moment->ns = now;
	if (read_word(&text, "now") && !*text)
		return true;
	read_word(&text, "-");
	do {
		double count, unit;

		if (!read_digits(&text, 1, 9, &whole))
			return false;
		count = whole + (double)read_fraction(&text) / NS_PER_S;
		read_word(&text, " ");
		unit = (double)read_unit(&text);
		if (unit <= 0)
			return false;
		ago_ns += count * unit;
		read_word(&text, " ");
	} while (isdigit((unsigned char)*text));
	read_word(&text, "ago");
	moment->ns = sub_or_zero(now, whole_number(ago_ns));
	return !*text;
}

static bool read_date(const char **at, struct tm *fields)
{
	const char *text = *at;

	if (!read_digits(&text, 4, 4, &fields->tm_year) || !read_word(&text, "-") ||
	    !read_digits(&text, 1, 2, &fields->tm_mon) || !read_word(&text, "-") ||
	    !read_digits(&text, 1, 2, &fields->tm_mday))
		return false;
	fields->tm_year -= 1900;
	fields->tm_mon--;
	*at = text;
	return true;
}

static bool read_time_of_day(const char **at, struct typed_time *moment)
{
	struct tm *fields = &moment->fields;
	const char *text = *at;

	if (!read_digits(&text, 1, 2, &fields->tm_hour) || !read_word(&text, ":") ||
	    !read_digits(&text, 2, 2, &fields->tm_min))
		return false;
	if (read_word(&text, ":")) {
		if (!read_digits(&text, 2, 2, &fields->tm_sec))
			return false;
		moment->ns = read_fraction(&text);
	}
	*at = text;
	return fields->tm_hour < 24 && fields->tm_min < 60 && fields->tm_sec < 60;
}

static bool parse_zone(const char *text, struct typed_time *moment)
{
	int hours, minutes = 0, sign;

	moment->has_zone = *text;
	read_word(&text, " ");
	if (!moment->has_zone || read_word(&text, "Z") || read_word(&text, "UTC") ||
	    read_word(&text, "GMT"))
		return !*text;
	sign = read_word(&text, "-") ? -1 : read_word(&text, "+");
	if (!sign || !read_digits(&text, 2, 2, &hours))
		return false;
	if (*text && (read_word(&text, ":"), !read_digits(&text, 2, 2, &minutes)))
		return false;
	moment->east_s = sign * (hours * 3600 + minutes * 60);
	return !*text && hours < 24 && minutes < 60;
}

static bool parse_calendar(const char *text, struct typed_time *moment)
{
	*moment = (struct typed_time){ .text = text, .form = MOMENT_DAYS_AGO };
	if (read_word(&text, "yesterday"))
		moment->days_ago = 1;
	else if (read_date(&text, &moment->fields))
		moment->form = MOMENT_DATED;
	else if (!read_word(&text, "today"))
		moment->form = MOMENT_TIME_OF_DAY;

	if (moment->form != MOMENT_TIME_OF_DAY) {
		if (parse_zone(text, moment))
			return true;
		if (!read_word(&text, " ") && !read_word(&text, "T"))
			return false;
	}
	return read_time_of_day(&text, moment) && parse_zone(text, moment);
}

static int parse(const char *text, uint64_t now, struct typed_time *moment,
		 struct cacheblame_error *err)
{
	*moment = (struct typed_time){ .text = text };
	if (!text || parse_epoch(text, moment) || parse_relative(text, now, moment) ||
	    parse_calendar(text, moment))
		return 0;
	return with_remedy(err, fail_usage(err, "'%.80s' is not a time", text), FORMS);
}

static struct tm fields_at(const struct typed_time *moment, time_t seconds)
{
	struct tm fields = {};

	seconds += moment->east_s;
	(moment->has_zone ? gmtime_r : localtime_r)(&seconds, &fields);
	return fields;
}

/* The moment's time of day, `days` after the date that it is in its zone at `ns`. */
static struct tm on_day_of(const struct typed_time *moment, uint64_t ns, int days)
{
	struct tm fields = fields_at(moment, (time_t)(ns / NS_PER_S));

	fields.tm_mday += days;
	fields.tm_hour = moment->fields.tm_hour;
	fields.tm_min = moment->fields.tm_min;
	fields.tm_sec = moment->fields.tm_sec;
	timegm(&fields);
	return fields;
}

static time_t seconds_of(const struct typed_time *moment, struct tm fields, int summer_time)
{
	fields.tm_isdst = summer_time;
	return moment->has_zone ? timegm(&fields) - moment->east_s : mktime(&fields);
}

/* mktime() makes something of any fields, so only the way back shows whether they exist. */
static bool is_at(const struct typed_time *moment, const struct tm *fields, time_t seconds)
{
	struct tm real = fields_at(moment, seconds);

	return real.tm_year == fields->tm_year && real.tm_mon == fields->tm_mon &&
	       real.tm_mday == fields->tm_mday && real.tm_hour == fields->tm_hour &&
	       real.tm_min == fields->tm_min;
}

static int place(const struct typed_time *moment, struct tm fields, uint64_t *ns,
		 struct cacheblame_error *err)
{
	time_t winter = seconds_of(moment, fields, 0), summer = seconds_of(moment, fields, 1);
	bool in_winter = is_at(moment, &fields, winter), in_summer = is_at(moment, &fields, summer);
	time_t seconds = in_winter ? winter : summer;

	if (!in_winter && !in_summer)
		return fail_usage(
			err, "there is no '%s': the calendar lacks it, or the clocks skipped it",
			moment->text);
	if (seconds < 0 || seconds >= LAST_SECOND)
		return fail_usage(err, "'%s' is not between 1970 and 2255", moment->text);
	if (in_winter && in_summer && winter != summer)
		return with_remedy(
			err,
			fail_usage(err, "the clocks went back, so it was '%s' twice", moment->text),
			"give '%s' or '%s'", moment_text(summer * NS_PER_S),
			moment_text(winter * NS_PER_S));
	*ns = seconds * NS_PER_S + moment->ns;
	return 0;
}

/* A time of day alone goes `direction` days from `anchor`, if it is on the wrong side of that. */
static int resolve(const struct typed_time *moment, uint64_t now, uint64_t anchor, int direction,
		   uint64_t *ns, struct cacheblame_error *err)
{
	struct tm fields = moment->fields;
	int ret = 0;

	if (moment->form == MOMENT_DAYS_AGO) {
		fields = on_day_of(moment, now, -moment->days_ago);
	} else if (moment->form == MOMENT_TIME_OF_DAY) {
		uint64_t same_day;

		fields = on_day_of(moment, anchor, 0);
		same_day = seconds_of(moment, fields, -1) * NS_PER_S + moment->ns;
		if (COMPARE(anchor, same_day) == direction)
			fields = on_day_of(moment, anchor, direction);
	}
	*ns = moment->ns;
	if (moment->form != MOMENT_FIXED)
		ret = place(moment, fields, ns, err);
	/* The epoch itself must not read as an open end. */
	*ns = moment->text ? MAX(*ns, 1) : 0;
	return ret;
}

int time_range_parse(const char *since, const char *until, uint64_t now, struct time_range *range,
		     struct cacheblame_error *err)
{
	struct typed_time start, end;
	int ret = parse(since, now, &start, err) ?: parse(until, now, &end, err);

	if (ret)
		return ret;
	tzset();
	*range = (struct time_range){};
	if (since && end.form == MOMENT_TIME_OF_DAY)
		ret = resolve(&start, now, now, -1, &range->since_ns, err)
			      ?: resolve(&end, now, range->since_ns, 1, &range->until_ns, err);
	else
		ret = resolve(&end, now, now, -1, &range->until_ns, err)
			      ?: resolve(&start, now, MIN(range->until_ns ?: now, now), -1,
					 &range->since_ns, err);
	if (ret || !since || !until)
		return ret;
	if (range->until_ns <= range->since_ns)
		return fail_usage(err, "the range ends at %s, which is not after its start at %s",
				  moment_text(range->until_ns), moment_text(range->since_ns));
	/* From 23:50 to 00:10 is a short range over midnight, but from 03:10 to 03:00 is a slip. */
	if (end.form == MOMENT_TIME_OF_DAY &&
	    range->until_ns - range->since_ns > LONGEST_NIGHT_NS &&
	    fields_at(&end, (time_t)(range->since_ns / NS_PER_S)).tm_mday !=
		    fields_at(&end, (time_t)(range->until_ns / NS_PER_S)).tm_mday)
		return with_remedy(err,
				   fail_usage(err, "the range ends at %s, before its start at %s",
					      until, since),
				   "for a range of nearly a day, give the date of its end");
	return 0;
}

static const char *format_local(uint64_t ns, const char *format, char text[MOMENT_TEXT_SIZE])
{
	struct tm fields = fields_at(&(struct typed_time){}, (time_t)(ns / NS_PER_S));
	long minutes = labs(fields.tm_gmtoff) / 60;

	if (format)
		strftime(text, MOMENT_TEXT_SIZE, format, &fields);
	else if (minutes)
		snprintf(text, MOMENT_TEXT_SIZE, "%c%02ld:%02ld", fields.tm_gmtoff < 0 ? '-' : '+',
			 minutes / 60, minutes % 60);
	else
		snprintf(text, MOMENT_TEXT_SIZE, "UTC");
	return text;
}

#define part_of(ns, format) format_local((ns), (format), (char[MOMENT_TEXT_SIZE]){ 0 })
#define zone_of(ns) part_of((ns), NULL)

const char *moment_format(uint64_t ns, char text[MOMENT_TEXT_SIZE])
{
	format_local(ns, "%F %T ", text);
	append(text, MOMENT_TEXT_SIZE, "%s", zone_of(ns));
	return text;
}

const char *time_range_format(struct time_range range, char text[2 * MOMENT_TEXT_SIZE])
{
	uint64_t since = range.since_ns, until = range.until_ns;
	bool same_zone = streq(zone_of(since), zone_of(until));
	bool same_day = same_zone && streq(part_of(since, "%F"), part_of(until, "%F"));

	snprintf(text, 2 * MOMENT_TEXT_SIZE, "%.40s to %.40s %.16s",
		 same_zone ? part_of(since, "%F %T") : moment_text(since),
		 same_day ? part_of(until, "%T") : part_of(until, "%F %T"), zone_of(until));
	return text;
}
