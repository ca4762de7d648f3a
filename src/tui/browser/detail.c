// SPDX-License-Identifier: BSD-2-Clause
#include "tui/browser/detail.h"

#include "app/caller.h"
#include "base/text.h"
#include "output/report/view.h"
#include "output/table/table.h"

#define STACKS_SHOWN 5
/* Rows of source before and after the heaviest line. */
#define CONTEXT_ROWS 7
#define SOURCE_ROW_SIZE 512
#define SOURCE_SIZE_LIMIT (64 << 20)
#define TAB_WIDTH 4

/* A dict key without padding. */
struct source_key {
	const char *source;
	const char *function;
	const char *program;
	uint64_t line;
};

struct weighed_stack {
	const struct stack *stack;
	uint64_t weight;
};

struct evidence {
	const struct detail *detail;
	DICT(struct source_key, uint64_t) lines;
	DICT(const struct stack *, struct weighed_stack) stacks;
};

static bool is_at(const struct hotspot_key *key, struct place place)
{
	return place.line->function == key->function &&
	       place.location->mapping->path == key->file &&
	       (!key->line || (place.line->line == key->line && place.line->source == key->source));
}

/* Leaves `place` at the detail's frame, or for a wait at the leaf. */
static bool belongs(const struct detail *detail, const struct site *site, size_t *frame,
		    struct place *place)
{
	const struct stack *stack = site->key.stack;

	if (detail->wait_caller) {
		struct wait_caller_key key = wait_caller_of(&site->key);

		return memcmp(&key, detail->wait_caller, sizeof(key)) == 0 &&
		       place_next(stack, frame, place);
	}
	while (place_next(stack, frame, place)) {
		if (is_at(detail->hotspot, *place))
			return true;
	}
	return false;
}

/* The misses of memcpy() or of the kernel are shown at the line that called them. */
static void add_line(struct evidence *evidence, const struct stack *stack, size_t frame,
		     struct place place, uint64_t weight)
{
	struct source_key key;

	while (!place_is_own(place) || !place.line->source || !place.line->line) {
		if (!place_next(stack, &frame, &place))
			return;
	}
	key = (struct source_key){ place.line->source, place.line->function,
				   place.location->mapping->path, place.line->line };
	*must(dict_get(&evidence->lines, &key)) += weight;
}

static void gather(struct evidence *evidence)
{
	const struct weighted_stacks *weighted = evidence->detail->weighted;

	for (struct site site = {}; weighted_stacks_next(weighted, &site);) {
		const struct stack *stack = site.key.stack;
		uint64_t weight = site.sums[weighted->primary].weight;
		struct weighed_stack *sum;
		struct place place = {};
		size_t frame = 0;

		if (!belongs(evidence->detail, &site, &frame, &place))
			continue;
		add_line(evidence, stack, frame, place, weight);
		sum = must(dict_get(&evidence->stacks, &stack));
		*sum = (struct weighed_stack){ stack, sum->weight + weight };
	}
}

static const char *share_text(const struct detail *detail, uint64_t weight,
			      char text[CELL_TEXT_SIZE])
{
	const struct weighted_stacks *weighted = detail->weighted;
	struct stack_sum sum = { .weight = weight, .state = FIGURE_SAMPLED };

	if (detail->wait_caller)
		sum.state = weighted_stacks_state(weighted, weighted->primary,
						  &detail->wait_caller->owner);
	return cell_format(cell_weight_share(weighted, weighted->primary, sum), text);
}

/* Returns false at the end. What does not fit is skipped. */
static bool read_row(FILE *file, char row[SOURCE_ROW_SIZE], size_t *budget)
{
	size_t used = 0;
	int byte = EOF;

	while (*budget && (byte = getc_unlocked(file)) != EOF && byte != '\n') {
		size_t count = byte == '\t' ? TAB_WIDTH - used % TAB_WIDTH : byte != '\r';

		for (--*budget; count && used + 1 < SOURCE_ROW_SIZE; count--)
			row[used++] = (char)(byte == '\t' ? ' ' : byte);
	}
	row[used] = '\0';
	return byte == '\n' || used;
}

static void print_source_row(const struct output *out, const struct evidence *evidence,
			     struct source_key key, bool heaviest, const char *row)
{
	const uint64_t *weight = dict_find(&evidence->lines, &key);
	char text[CELL_TEXT_SIZE];
	struct output styled = *out;

	styled.styled = heaviest;
	print_title(&styled, "%7s %c %5u  %s",
		    weight ? share_text(evidence->detail, *weight, text) : "", heaviest ? '>' : ' ',
		    (unsigned int)key.line, row);
}

/* A relative path started where the compiler ran, which is most often above the program. */
static int open_source(const struct source_key *key, char path[PATH_MAX], FILE **file)
{
	const char *program = key->program, *end = program + strlen(program);

	while (*key->source != '/' && (end = memrchr(program, '/', end - program))) {
		snprintf(path, PATH_MAX, "%.*s/%s", (int)(end - program), program, key->source);
		if (caller_open(path, file) == 0)
			return 0;
	}
	snprintf(path, PATH_MAX, "%s", key->source);
	return caller_open(path, file);
}

static int print_source(const struct output *out, const struct evidence *evidence,
			const struct source_key *heaviest)
{
	size_t brief = evidence->detail->brief_rows, budget = SOURCE_SIZE_LIMIT;
	size_t context = brief ? sub_or_zero(brief, 2) / 2 : CONTEXT_ROWS;
	CLEANUP(fclosep) FILE *file = NULL;
	struct source_key key = *heaviest;
	char row[SOURCE_ROW_SIZE], path[PATH_MAX];
	int result = open_source(&key, path, &file);

	if (result)
		return result;
	print_title(out, "%s, in %s:%u", key.function, brief ? basename(path) : path,
		    (unsigned int)key.line);
	for (key.line = 1; key.line <= heaviest->line + context && read_row(file, row, &budget);
	     key.line++) {
		if (key.line + context >= heaviest->line)
			print_source_row(out, evidence, key, key.line == heaviest->line, row);
	}
	if (key.line <= heaviest->line)
		print_paragraph(out, "", "The file has no such line; it may have changed.");
	return 0;
}

/* Returns whether it showed source code. */
static bool print_heaviest_line(const struct output *out, const struct evidence *evidence)
{
	const struct source_key *key;
	const uint64_t *heaviest = NULL;
	int result;

	dict_for_each(weight, &evidence->lines) {
		if (!heaviest || *weight > *heaviest)
			heaviest = weight;
	}
	if (!heaviest) {
		if (!evidence->detail->brief_rows)
			print_paragraph(out, "",
					"No source line is known; build with -g, or "
					"install the program's debug files.");
		return false;
	}
	key = dict_key(&evidence->lines, heaviest);
	result = print_source(out, evidence, key);
	if (result && !evidence->detail->brief_rows)
		print_paragraph(out, "", "The heaviest line is %s:%u, which cannot be read: %s.",
				key->source, (unsigned int)key->line, strerror(-result));
	return !result;
}

static void print_stack(const struct output *out, const struct detail *detail,
			const struct weighed_stack *sum)
{
	const struct stack *stack = sum->stack;
	CLEANUP(table_free) struct table table = { .indent = 2 };
	char text[NAME_MAX + 16];
	struct place place = {};

	print_title(out, "%s of %s, leaf first", share_text(detail, sum->weight, text),
		    detail->weighted->values[detail->weighted->primary].name);
	for (int i = 0; i < 3; i++)
		table_column(&table, "", NULL, .fit = i ? FIT_CUT_START : FIT_CUT_END);
	for (size_t frame = 0; place_next(stack, &frame, &place);) {
		/* Every wait has much the same kernel frames, and they would fill a few rows. */
		if (detail->brief_rows && detail->wait_caller && place.location->kernel &&
		    stack->nr_user)
			continue;
		table_put(&table, cell_text(place.line->function));
		table_put(&table, cell_text(source_label(place.line->source, place.line->line, text,
							 sizeof(text))
						    ?: ""));
		table_put(&table, cell_text(basename(place.location->mapping->path)));
	}
	table_write(&table, out);
	if (stack_marker(stack))
		print_paragraph(out, "  ", "%s %s", stack_marker(stack),
				stack_endings[stack->end].reason ?: "");
}

static void print_stacks(const struct output *out, struct evidence *evidence, size_t count)
{
	for (size_t i = 0; i < count && dict_len(&evidence->stacks); i++) {
		struct weighed_stack *heaviest = dict_first(&evidence->stacks);

		dict_for_each(sum, &evidence->stacks) {
			if (sum->weight > heaviest->weight)
				heaviest = sum;
		}
		if (!evidence->detail->brief_rows)
			fputc('\n', out->file);
		print_stack(out, evidence->detail, heaviest);
		dict_remove(&evidence->stacks, heaviest);
	}
}

void detail_print(const struct output *out, const void *context)
{
	struct evidence evidence = { .detail = context };
	bool brief = evidence.detail->brief_rows;

	gather(&evidence);
	if (!print_heaviest_line(out, &evidence) || !brief)
		print_stacks(out, &evidence, brief ? 1 : STACKS_SHOWN);
	if (!brief && dict_len(&evidence.stacks))
		fprintf(out->file, "\nand %zu lighter stacks\n", dict_len(&evidence.stacks));
	dict_free(&evidence.lines);
	dict_free(&evidence.stacks);
}
