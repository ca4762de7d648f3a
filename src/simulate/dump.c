// SPDX-License-Identifier: BSD-2-Clause
/* The format is in Valgrind's manual, under "Callgrind Format Specification". */
#include "simulate/dump.h"

#define UNKNOWN_OBJECT "???"

struct dump_reader {
	struct dump *dump;
	const struct dump_head *head;
	struct thinning *thinning;
	struct string_set *paths;
	struct dump_counts pool;
	struct dump_place drawn[NR_SIMULATED_EVENTS];
	struct dump_place place;
	struct dump_context *callee;
	bool in_call; /* the next costs are those of a call */
	bool whole;
};

static struct dump_counts read_counts(const struct dump_head *head, const char *text)
{
	struct dump_counts counts;

	sum_columns(text, head->columns, counts.of, NR_SIMULATED_EVENTS);
	return counts;
}

static int add_call(struct dump_reader *reader, const struct dump_counts *counts)
{
	struct dump_call *call;

	reader->in_call = false;
	if (!reader->callee)
		return -EBADMSG;
	/* Callgrind gives a function that calls itself one context for all levels. */
	if (reader->callee == reader->place.context)
		return 0;
	call = array_push(&reader->dump->calls);
	if (call)
		*call = (struct dump_call){ reader->place, reader->callee, .counts = *counts };
	return call ? 0 : -ENOMEM;
}

static int add_count(struct dump *dump, const struct dump_place *place, size_t event,
		     uint64_t count, bool pooled)
{
	struct dump_cost *cost = dump->costs.len ? &dump->costs.at[dump->costs.len - 1] : NULL;

	if (!count)
		return 0;
	if (!cost || pooled || cost->pooled || memcmp(&cost->place, place, sizeof(*place)) != 0)
		cost = array_push(&dump->costs);
	if (!cost)
		return -ENOMEM;
	cost->place = *place;
	cost->pooled = pooled;
	cost->counts.of[event] += count;
	return 0;
}

static int empty_pool(struct dump_reader *reader, size_t event)
{
	uint64_t count = reader->pool.of[event];

	reader->pool.of[event] = 0;
	reader->thinning->was_used |= count > 0;
	return add_count(reader->dump, &reader->drawn[event], event, count, true);
}

static int add_or_pool(struct dump_reader *reader, size_t event, uint64_t count)
{
	uint64_t quantum = reader->thinning->quantum.of[event], *pool = &reader->pool.of[event];

	if (count >= quantum)
		return add_count(reader->dump, &reader->place, event, count, false);
	*pool += count;
	if (erand48(reader->thinning->seed) * (double)*pool < (double)count)
		reader->drawn[event] = reader->place;
	return *pool >= quantum ? empty_pool(reader, event) : 0;
}

/* The address is absolute, or "+N", "-N" or "*" from the last one. */
static int read_costs(struct dump_reader *reader, char *line)
{
	struct dump_counts counts;
	char *rest = line + 1;
	int ret = 0;

	if (*line == '+' || *line == '-')
		reader->place.address += strtoll(line, &rest, 10);
	else if (*line != '*')
		reader->place.address = strtoull(line, &rest, 0);
	if (!reader->place.context)
		return -EBADMSG;
	counts = read_counts(reader->head, rest);
	if (reader->in_call)
		return add_call(reader, &counts);
	dump_counts_add(&reader->dump->total, &counts);
	for (size_t i = 0; !ret && i < NR_SIMULATED_EVENTS; i++)
		ret = counts.of[i] ? add_or_pool(reader, i, counts.of[i]) : 0;
	return ret;
}

/* "(ID) NAME" the first time, and then "(ID)". Returns the name, "", or NULL for neither. */
static const char *read_id(const char *text, uint64_t *id)
{
	char *rest;

	if (*text != '(')
		return NULL;
	*id = strtoull(text + 1, &rest, 10);
	return *rest == ')' ? rest + 1 + (rest[1] == ' ') : NULL;
}

static int read_context(struct dump_reader *reader, const char *text, struct dump_context **context)
{
	uint64_t id;

	if (!read_id(text, &id))
		return -EBADMSG;
	*context = dict_get(&reader->dump->contexts, &id);
	return *context ? 0 : -ENOMEM;
}

static int read_object(struct dump_reader *reader, const char *text, bool is_current)
{
	uint64_t id;
	const char *name = read_id(text, &id), **object;

	if (!name)
		return -EBADMSG;
	object = dict_get(&reader->dump->objects, &id);
	if (!object)
		return -ENOMEM;
	if (*name && !streq(name, UNKNOWN_OBJECT)) {
		*object = dict_intern(reader->paths, name);
		if (!*object)
			return -ENOMEM;
	}
	if (is_current)
		reader->place.object = *object;
	return 0;
}

static int read_body(struct dump_reader *reader, char *line)
{
	if (*line && strchr("+-*0123456789", *line))
		return read_costs(reader, line);
	if (after_prefix(line, "fn="))
		return read_context(reader, strchr(line, '=') + 1, &reader->place.context);
	if (after_prefix(line, "cfn="))
		return read_context(reader, strchr(line, '=') + 1, &reader->callee);
	if (after_prefix(line, "ob=") || after_prefix(line, "cob="))
		return read_object(reader, strchr(line, '=') + 1, *line == 'o');
	if (after_prefix(line, "calls="))
		reader->in_call = true;
	if (after_prefix(line, "totals:")) {
		struct dump_counts total = read_counts(reader->head, after_prefix(line, "totals:"));

		reader->whole = !memcmp(&total, &reader->dump->total, sizeof(total));
	}
	return 0;
}

static void read_program(struct dump_head *head, char *command)
{
	command += strspn(command, " ");
	command[strcspn(command, " ")] = '\0';
	snprintf(head->program, sizeof(head->program), "%s", basename(command));
}

static int find_columns(struct dump_head *head, const char *names,
			const struct simulated_events *events)
{
	for (size_t i = 0; i < events->len; i++) {
		head->columns[i] = simulated_event_columns(&events->at[i], names);
		if (!head->columns[i])
			return -EBADMSG;
	}
	return 0;
}

static bool next_line(FILE *file, char **line, size_t *size)
{
	ssize_t length = getline(line, size, file);

	if (length > 0 && (*line)[length - 1] == '\n')
		(*line)[length - 1] = '\0';
	return length > 0;
}

int dump_read_head(struct dump_head *head, FILE *file, const struct simulated_events *events)
{
	CLEANUP(freep) char *line = NULL;
	bool past_command = false; /* whose arguments may hold line breaks, and so anything */
	size_t size = 0;

	*head = (struct dump_head){};
	while (next_line(file, &line, &size)) {
		const char *range = after_prefix(line, "desc: Timerange: Basic block ");
		const char *function = after_prefix(line, "desc: Trigger: --dump-before=");
		char *rest;

		if (after_prefix(line, "cmd:") && !*head->program)
			read_program(head, strchr(line, ':') + 1);
		if (range) {
			head->began = strtoull(range, &rest, 10);
			head->ended = strtoull(rest + strspn(rest, " -"), NULL, 10);
			past_command = true;
		}
		if (!past_command)
			continue;
		head->before_fork |= function && !strstr(function, "exec");
		if (after_prefix(line, "events:") &&
		    find_columns(head, strchr(line, ':') + 1, events))
			break;
		if (after_prefix(line, "summary:") && head->columns[0]) {
			head->summary = read_counts(head, strchr(line, ':') + 1);
			return 0;
		}
	}
	return -EBADMSG;
}

int dump_read(struct dump *dump, FILE *file, const struct dump_head *head,
	      struct thinning *thinning, struct string_set *paths)
{
	struct dump_reader reader = {
		.dump = dump, .head = head, .thinning = thinning, .paths = paths
	};
	CLEANUP(freep) char *line = NULL;
	size_t size = 0;
	int ret = 0;

	while (!ret && !reader.whole && next_line(file, &line, &size))
		ret = read_body(&reader, line);
	for (size_t i = 0; !ret && i < NR_SIMULATED_EVENTS; i++)
		ret = empty_pool(&reader, i);
	array_for_each(call, &dump->calls) {
		call->next = call->callee->calls;
		call->callee->calls = call;
	}
	return ret ?: reader.whole ? 0 : -EBADMSG;
}

void dump_free(struct dump *dump)
{
	array_free(&dump->costs);
	dict_free(&dump->contexts);
	array_free(&dump->calls);
	dict_free(&dump->objects);
}
