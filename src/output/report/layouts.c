// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/layouts.h"

#include <inttypes.h>

#include "output/heading.h"
#include "output/report/weights.h"

/* A type is drawn if it has this share of the weight. */
#define LEAST_DRAWN 0.02
#define DRAWN_IN_TEXT 3
#define DRAWN_IN_JSON 12
/* A member gets a letter if it has this share of its type's weight. */
#define LEAST_LETTERED 0.01
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define COLD '.'
#define PADDING '_'

struct drawing {
	const struct output *out;
	const struct layout_sum *sum;
	char marks[MEMBER_LIMIT];
};

static bool is_drawn(const struct weighted_stacks *weighted, const struct layout_sum *sum)
{
	return (double)sum->all.weight >=
	       LEAST_DRAWN * (double)weighted->values[weighted->primary].shown.weight;
}

/* Fills `bytes`, and returns how many lines from this one on look the same. */
static uint64_t draw_line(const struct drawing *drawing, uint64_t start,
			  char bytes[CACHE_LINE_BYTES + 1])
{
	const struct data_layout *layout = drawing->sum->layout;
	uint64_t end = MIN(start + CACHE_LINE_BYTES, layout->size), same_until = layout->size;

	memset(bytes, 0, CACHE_LINE_BYTES + 1);
	memset(bytes, PADDING, end - start);
	for (size_t i = 0; i < layout->nr_members; i++) {
		uint64_t from = layout->members[i].offset, to = from + layout->members[i].size;

		if (to > start)
			same_until = MIN(same_until, from > start ? from : to);
		for (uint64_t at = MAX(from, start); at < MIN(to, end); at++)
			bytes[at - start] = drawing->marks[i];
	}
	return MAX((same_until - start) / CACHE_LINE_BYTES, 1);
}

/* Lines that look alike are drawn once, and so are neighbours without a hot member. */
static void print_lines(const struct drawing *drawing)
{
	uint64_t size = drawing->sum->layout->size;
	int digits = snprintf(NULL, 0, "%" PRIu64, size - 1);
	char bytes[CACHE_LINE_BYTES + 1], next[CACHE_LINE_BYTES + 1];

	for (uint64_t start = 0, count; start < size; start += count * CACHE_LINE_BYTES) {
		count = draw_line(drawing, start, bytes);
		while (start + count * CACHE_LINE_BYTES < size) {
			uint64_t more = draw_line(drawing, start + count * CACHE_LINE_BYTES, next);

			if (strpbrk(bytes, LETTERS) ? !streq(bytes, next)
						    : !!strpbrk(next, LETTERS))
				break;
			count += more;
		}
		for (uint64_t i = 0; i < (count > 3 ? 1 : count); i++) {
			draw_line(drawing, start + i * CACHE_LINE_BYTES, bytes);
			fprintf(drawing->out->file, "  %*" PRIu64 " |%s|\n", digits,
				start + i * CACHE_LINE_BYTES, bytes);
		}
		if (count > 3)
			fprintf(drawing->out->file, "  %*s  and %s more lines %s\n", digits, "",
				count_text(count - 1),
				strpbrk(bytes, LETTERS) ? "like it" : "without a hot member");
	}
}

static int print_layout(const struct output *out, const struct weighted_stacks *weighted,
			const struct layout_sum *sum)
{
	const struct data_layout *layout = sum->layout;
	uint64_t nr_lines = howmany(layout->size, CACHE_LINE_BYTES);
	CLEANUP(table_free) struct table table = { .indent = 2 };
	struct drawing drawing = { .out = out, .sum = sum };
	const char *letter = LETTERS;
	char share[CELL_TEXT_SIZE];

	table_column(&table, "");
	table_column(&table, "SHARE");
	table_column(&table, "OFFSET");
	table_column(&table, "SIZE");
	table_column(&table, "MEMBER", .fit = FIT_CUT_START);
	for (size_t i = 0; i < layout->nr_members; i++) {
		drawing.marks[i] = COLD;
		if (!*letter ||
		    (double)sum->members[i].weight < LEAST_LETTERED * (double)sum->all.weight)
			continue;
		drawing.marks[i] = *letter++;
		table_putf(&table, "%c", drawing.marks[i]);
		table_put(&table, cell_weight_share(weighted, weighted->primary, sum->members[i]));
		table_put(&table, cell_id((int64_t)layout->members[i].offset));
		table_put(&table, cell_id((int64_t)layout->members[i].size));
		table_put(&table, cell_text(layout->members[i].name));
	}
	fputc('\n', out->file);
	print_title(out, "%s: %s bytes in %s cache line%s, with %s", layout->name,
		    count_text(layout->size), count_text(nr_lines), nr_lines == 1 ? "" : "s",
		    cell_format(cell_weight_share(weighted, weighted->primary, sum->all), share));
	print_lines(&drawing);
	return table_write(&table, out);
}

int print_layouts(const struct output *out, const struct weighted_stacks *weighted,
		  const struct field_sums *fields)
{
	size_t count = 0;
	int ret = 0;

	while (!ret && count < MIN(fields->layouts.len, DRAWN_IN_TEXT) &&
	       is_drawn(weighted, fields->layouts.at[count]))
		ret = print_layout(out, weighted, fields->layouts.at[count++]);
	if (!count)
		return 0;
	fputc('\n', out->file);
	print_paragraph(
		out, "",
		"Each character is a byte: %c of a member with little or no weight, and %c of padding. The lines are those of an object that starts on one.",
		COLD, PADDING);
	return ret;
}

static void put_weight(json_t **object, const struct weighted_stacks *weighted,
		       struct stack_sum sum)
{
	json_put(object, "weight", count_to_json(sum.weight));
	json_put(object, "share",
		 real_to_json((double)sum.weight /
			      (double)weighted->values[weighted->primary].whole.weight));
}

static json_t *layout_to_json(const struct weighted_stacks *weighted, const struct layout_sum *sum)
{
	const struct data_layout *layout = sum->layout;
	json_t *members = json_array();
	json_t *object = json_pack("{sososi}", "type", name_to_json(layout->name), "size",
				   count_to_json(layout->size), "line_size", CACHE_LINE_BYTES);

	for (size_t i = 0; i < layout->nr_members; i++) {
		json_t *member =
			json_pack("{sososo}", "field", name_to_json(layout->members[i].name),
				  "offset", count_to_json(layout->members[i].offset), "size",
				  count_to_json(layout->members[i].size));

		put_weight(&member, weighted, sum->members[i]);
		json_push(&members, member);
	}
	put_weight(&object, weighted, sum->all);
	json_put(&object, "members", members);
	return object;
}

json_t *layouts_to_json(const struct weighted_stacks *weighted, const struct field_sums *fields)
{
	json_t *list = json_array();

	for (size_t i = 0; i < MIN(fields->layouts.len, DRAWN_IN_JSON); i++) {
		if (is_drawn(weighted, fields->layouts.at[i]))
			json_push(&list, layout_to_json(weighted, fields->layouts.at[i]));
	}
	return list;
}
