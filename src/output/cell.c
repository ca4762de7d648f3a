// SPDX-License-Identifier: BSD-2-Clause
#include "output/cell.h"

#include <inttypes.h>
#include <math.h>

#include "base/duration.h"

#define NUMBER_SIZE 32
#define MOST_DECIMALS 12

struct cell cell_number(double value)
{
	return isfinite(value) ? (struct cell){ .type = CELL_NUMBER, .real = value }
			       : cell_absent();
}

struct cell cell_share(double part, double whole)
{
	if (whole == 0 || !isfinite(part / whole))
		return cell_absent();
	return (struct cell){ .type = CELL_PERCENT, .real = part / whole };
}

struct cell cell_figure(const struct event_info *event, struct figure figure)
{
	struct cell cell =
		event && event->nanoseconds ? cell_time(figure.value) : cell_count(figure.value);

	cell.coverage = figure.coverage;
	return cell_in_state(cell, figure.state);
}

struct cell cell_ratio(struct figure part, struct figure whole)
{
	return cell_in_state(cell_share((double)part.value, (double)whole.value),
			     state_of_ratio(part.state, whole.state));
}

struct cell cell_in_state(struct cell cell, enum figure_state state)
{
	if (!state_known(state))
		return (struct cell){ .type = CELL_ABSENT, .state = state };
	if (cell.type != CELL_ABSENT)
		cell.state = state;
	return cell;
}

struct cell cell_state_name(enum figure_state state)
{
	return cell_text(figure_state_names[state]);
}

void cell_add(struct cell *sum, struct cell part)
{
	struct cell total = { .type = sum->type == CELL_ABSENT ? part.type : sum->type };

	if (part.type == CELL_BLANK)
		return;
	/* A number that was given no state is exact. */
	if (part.type != CELL_ABSENT && part.state == FIGURE_NONE)
		part.state = FIGURE_EXACT;
	if (total.type == CELL_PERCENT || total.type == CELL_NUMBER)
		total.real = sum->real + part.real;
	else
		total.integer = sum->integer + part.integer;
	*sum = cell_in_state(total, state_of_sum(sum->state, part.state));
}

const char *kind_label(enum cacheblame_kind kind)
{
	static const char *const labels[] = {
		[CACHEBLAME_KIND_IDLE] = "[idle]",
		[CACHEBLAME_KIND_OVERFLOW] = "[overflow]",
		[CACHEBLAME_KIND_MIGRATION] = "[migration]",
		[CACHEBLAME_KIND_THROTTLE] = "[throttle]",
	};

	return labels[kind];
}

struct cell cell_comm(const struct owner *owner)
{
	if (owner->kind != CACHEBLAME_KIND_TASK)
		return cell_text(kind_label(owner->kind));
	return cell_text(owner->thread_comm ? owner->thread_comm : owner->comm);
}

static void format_count(uint64_t count, char text[NUMBER_SIZE])
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*text++ = ',';
		*text++ = digits[i];
	}
	*text = '\0';
}

/* Rounded down, since it may be a lower bound. */
static void format_bytes(uint64_t bytes, char text[NUMBER_SIZE])
{
	int power = bytes ? (63 - __builtin_clzll(bytes)) / 10 : 0;

	if (power)
		snprintf(text, NUMBER_SIZE, "%.1f %ciB",
			 floor(ldexp(10 * (double)bytes, -10 * power)) / 10, " KMGTPE"[power]);
	else
		snprintf(text, NUMBER_SIZE, "%d B", (int)bytes);
}

/*
 * What is small but not nothing never shows as 0. Behind a sign or a mark it gets more decimals,
 * since "-<0.1%" is a riddle.
 */
static void format_real(double value, int decimals, const char *unit, bool marked,
			char text[NUMBER_SIZE])
{
	double least = pow(10, -decimals);
	bool small = value != 0 && fabs(value) < least / 2;

	if (small && (marked || value < 0))
		snprintf(text, NUMBER_SIZE, "%.*f%s",
			 MIN((int)ceil(-log10(fabs(value))), MOST_DECIMALS), value, unit);
	else if (small)
		snprintf(text, NUMBER_SIZE, "<%.*f%s", decimals, least, unit);
	else if (fabs(value) >= 1e15)
		snprintf(text, NUMBER_SIZE, "%.3g%s", value, unit);
	else if (!decimals && value > 0)
		format_count(whole_number(value), text);
	else
		snprintf(text, NUMBER_SIZE, "%.*f%s", value == 0 && marked ? 0 : decimals, value,
			 unit);
}

const char *cell_format(struct cell cell, char text[CELL_TEXT_SIZE])
{
	static const char *const marks[FIGURE_STATES] = {
		[FIGURE_SCALED] = "~",
		[FIGURE_ESTIMATE] = "~",
		[FIGURE_LOWER_BOUND] = ">=",
		[FIGURE_UPPER_BOUND] = "<=",
	};
	char number[NUMBER_SIZE] = "", coverage[16] = "";
	bool is_real = cell.type == CELL_PERCENT || cell.type == CELL_NUMBER;
	bool marked = cell.prefix || marks[cell.state];

	/* At least nothing is all that can be said of the unknown. */
	if (cell.state == FIGURE_LOWER_BOUND && (is_real ? cell.real == 0 : !cell.integer))
		return "-";
	switch (cell.type) {
	case CELL_ABSENT:
		return "-";
	case CELL_BLANK:
		return "";
	case CELL_TEXT:
		return cell.text;
	case CELL_ID:
		snprintf(number, sizeof(number), "%" PRIu64, cell.integer);
		break;
	case CELL_COUNT:
		format_count(cell.integer, number);
		break;
	case CELL_BYTES:
		format_bytes(cell.integer, number);
		break;
	case CELL_TIME:
		duration_format(cell.integer, number);
		break;
	case CELL_PERCENT:
		format_real(100 * cell.real, 1, "%", marked, number);
		break;
	case CELL_NUMBER:
		format_real(cell.real, fabs(cell.real) < 100 ? 2 : 0, "", marked, number);
		break;
	}
	/* Rounded down, so that a scaled figure never claims all of the time. */
	if (cell.coverage > 0 && cell.coverage < 1)
		snprintf(coverage, sizeof(coverage), " (%s%d%%)", cell.coverage < 0.01 ? "<" : "",
			 MAX((int)(100 * cell.coverage), 1));
	snprintf(text, CELL_TEXT_SIZE, "%s%s%s%s", cell.prefix ?: "", marks[cell.state] ?: "",
		 number, coverage);
	return text;
}

int cell_compare(struct cell a, struct cell b)
{
	if (a.type != b.type)
		return COMPARE(b.type, a.type);
	switch (a.type) {
	case CELL_TEXT:
		return strcmp(a.text, b.text);
	case CELL_ID:
		return COMPARE(a.integer, b.integer);
	case CELL_COUNT:
	case CELL_BYTES:
	case CELL_TIME:
		return COMPARE(b.integer, a.integer);
	case CELL_PERCENT:
	case CELL_NUMBER:
		return COMPARE(b.real, a.real);
	default:
		return 0;
	}
}
