// SPDX-License-Identifier: BSD-2-Clause
#include "simulate/model.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "base/append.h"
#include "base/size.h"

#define KIB UINT64_C(1024)
#define SIZE_LIMIT (1024 * MIB)
#define SIZE_TEXT_SIZE 32
#define COLUMN_LIMIT 64
#define FIRST_LEVEL_WAYS 8
#define LAST_LEVEL_WAYS 16
/* Valgrind searches a set way by way. */
#define WAYS_LIMIT 128

static const struct {
	const char *name;
	const char *columns; /* Valgrind's, which add up to the event */
	enum cache_level level;
	enum event_role role;
	const char *meaning;
} known_events[NR_SIMULATED_EVENTS] = {
	{ "instructions", "Ir", LEVEL_NONE, ROLE_INSTRUCTIONS, "instructions executed" },
	{ "L1-dcache-load-misses", "D1mr", LEVEL_L1D, ROLE_MISS, "loads" },
	{ "L1-dcache-store-misses", "D1mw", LEVEL_L1D, ROLE_MISS, "stores" },
	{ "L1-icache-load-misses", "I1mr", LEVEL_L1I, ROLE_MISS, "fetches" },
	{ "cache-misses", "ILmr+DLmr+DLmw", LEVEL_LLC, ROLE_MISS, "loads, stores and fetches" },
	{ "LLC-load-misses", "DLmr", LEVEL_LLC, ROLE_MISS, "loads" },
	{ "branch-misses", "Bcm+Bim", LEVEL_NONE, ROLE_MISS,
	  "branches that a simple predictor missed" },
};

static const char *size_text(uint64_t size, char text[SIZE_TEXT_SIZE])
{
	uint64_t unit = size % KIB ? 1 : size % MIB ? KIB : MIB;

	snprintf(text, SIZE_TEXT_SIZE, "%" PRIu64 " %s", size / unit,
		 unit == MIB   ? "MiB"
		 : unit == KIB ? "KiB"
			       : "B");
	return text;
}

int cache_size_parse(void *size, const char *text, struct cacheblame_error *err)
{
	uint64_t bytes;
	int ret = size_parse(text, &bytes, err);

	if (ret)
		return ret;
	if (!bytes || bytes > SIZE_LIMIT)
		return fail_usage(err, "'%s' is not between 1 byte and 1024M", text);
	*(uint64_t *)size = bytes;
	return 0;
}

/* Valgrind needs a power of two of sets, so other sizes get more ways than `least_ways`. */
static int cache_option(char *word, size_t length, const char *cache, uint64_t size, uint64_t line,
			uint64_t least_ways, struct cacheblame_error *err)
{
	uint64_t ways = size / line;
	char text[SIZE_TEXT_SIZE];

	while (ways % 2 == 0 && ways >= 2 * least_ways)
		ways /= 2;
	if (size % line || ways < least_ways || ways > WAYS_LIMIT)
		return with_remedy(
			err,
			fail_usage(err, "a cache of %s cannot be simulated", size_text(size, text)),
			"give a power of two times %" PRIu64 " to %d lines, such as 48K or 30M",
			least_ways, WAYS_LIMIT);
	snprintf(word, length, "--%s=%" PRIu64 ",%" PRIu64 ",%" PRIu64, cache, size, ways, line);
	return 0;
}

int cache_model_options(const struct cache_model *model, struct cache_options *options,
			struct cacheblame_error *err)
{
	size_t length = sizeof(options->words[0]);

	/* No line may be shorter than the widest register. */
	if (model->line < 32 || model->line > 256 || !powerof2(model->line))
		return fail_usage(err, "a simulated line has 32, 64, 128 or 256 bytes");
	if (model->last_level <= model->first_level)
		return fail_usage(err, "the last level must be larger than the first");
	return cache_option(options->words[0], length, "I1", model->first_level, model->line, FIRST_LEVEL_WAYS, err)
	    ?: cache_option(options->words[1], length, "D1", model->first_level, model->line, FIRST_LEVEL_WAYS, err)
	    ?: cache_option(options->words[2], length, "LL", model->last_level, model->line, LAST_LEVEL_WAYS, err);
}

/* It names all of the model that moves the count, since `diff` and merging go by it. */
static void describe_cache(struct event_info *event, const struct cache_model *model)
{
	static const struct cache_model usual = { USUAL_CACHES };
	bool last = event->level == LEVEL_LLC;
	char *meaning = event->meaning, size[SIZE_TEXT_SIZE];
	size_t room = sizeof(event->meaning);

	size_text(last ? model->last_level : model->first_level, size);
	append(meaning, room, " that missed %s %s %s", *size == '8' ? "an" : "a", size,
	       last			   ? "last level"
	       : event->level == LEVEL_L1D ? "L1D"
					   : "L1I");
	if (last && !model->no_prefetch)
		append(meaning, room, " with a prefetcher");
	if (last && model->first_level != usual.first_level)
		append(meaning, room, ", behind %s", size_text(model->first_level, size));
	if (model->line != usual.line)
		append(meaning, room, ", in lines of %s", size_text(model->line, size));
}

static void add_event(struct simulated_events *events, size_t index, const char *tool,
		      const struct cache_model *model)
{
	struct event_info *event;

	for (size_t i = 0; i < events->len; i++) {
		if (streq(events->at[i].name, known_events[index].name))
			return;
	}
	event = &events->at[events->len++];
	*event = (struct event_info){ .source = SOURCE_SIMULATED,
				      .level = known_events[index].level,
				      .role = known_events[index].role };
	append(event->name, sizeof(event->name), "%s", known_events[index].name);
	append(event->encoding, sizeof(event->encoding), "%s:%s", tool,
	       known_events[index].columns);
	append(event->meaning, sizeof(event->meaning), "%s", known_events[index].meaning);
	if (event->level != LEVEL_NONE)
		describe_cache(event, model);
}

/* All that is simulated is in user mode, so :u changes nothing. */
static int find_event(const char *name, struct cacheblame_error *err)
{
	char known[256] = "";

	for (int i = 0; i < NR_SIMULATED_EVENTS; i++) {
		const char *rest = after_prefix(name, known_events[i].name);

		if (rest && (!*rest || streq(rest, ":u")))
			return i;
		append(known, sizeof(known), "%s%s", i ? ", " : "", known_events[i].name);
	}
	return with_remedy(err, fail_usage(err, "--simulate has no event '%.100s'", name),
			   "it has %s", known);
}

int simulated_events_choose(struct simulated_events *events, const char *names, const char *tool,
			    const struct cache_model *model, struct cacheblame_error *err)
{
	CLEANUP(freep) char *list = names ? strdup(names) : NULL;

	events->len = 0;
	if (names && !list)
		return fail_no_memory(err);
	for (size_t i = 0; !names && i < NR_SIMULATED_EVENTS; i++)
		add_event(events, i, tool, model);
	for (char *rest = list; rest;) {
		int index = find_event(strsep(&rest, ","), err);

		if (index < 0)
			return index;
		add_event(events, index, tool, model);
	}
	return 0;
}

static uint64_t find_column(const char *columns, const char *name, size_t length)
{
	for (int place = 0; place < COLUMN_LIMIT; place++) {
		size_t word;

		columns += strspn(columns, " ");
		word = strcspn(columns, " \n");
		if (word == length && !strncmp(columns, name, length))
			return UINT64_C(1) << place;
		columns += word;
	}
	return 0;
}

uint64_t simulated_event_columns(const struct event_info *event, const char *columns)
{
	uint64_t all = 0;

	for (const char *name = strchr(event->encoding, ':'); *name;) {
		size_t length = strcspn(++name, "+");
		uint64_t one = find_column(columns, name, length);

		if (!one)
			return 0;
		all |= one;
		name += length;
	}
	return all;
}

void sum_columns(const char *text, const uint64_t *columns, uint64_t *sums, size_t nr_sums)
{
	memset(sums, 0, nr_sums * sizeof(*sums));
	for (uint64_t column = 1; column && *text == ' '; column <<= 1) {
		uint64_t number = 0;

		for (text++; *text >= '0' && *text <= '9'; text++)
			number = 10 * number + (*text - '0');
		for (size_t i = 0; number && i < nr_sums; i++)
			sums[i] += columns[i] & column ? number : 0;
	}
}
