// SPDX-License-Identifier: BSD-2-Clause
/* The format is in Valgrind's manual, under "Callgrind Format Specification". */
#include "simulate/dump.h"

#define UNKNOWN_OBJECT "???"

struct dump_reader {
	struct dump *dump;
	const struct simulated_events *events;
	struct string_set *paths;
	uint64_t columns[NR_SIMULATED_EVENTS];
	struct dump_place place;
	struct dump_context *callee;
	bool in_call; /* the next costs are those of a call */
	bool past_command;
	bool in_body;
	bool whole;
};

static struct dump_counts read_counts(const struct dump_reader *reader, const char *text)
{
	struct dump_counts counts = {};

	for (size_t i = 0; i < reader->events->len; i++)
		counts.of[i] = sum_of_columns(text, reader->columns[i]);
	return counts;
}

static int add_call(struct dump_reader *reader, const struct dump_counts *counts)
{
	const struct dump_call_key key = { reader->place, reader->callee };
	struct dump_call *call;

	reader->in_call = false;
	if (!key.to)
		return -EBADMSG;
	/* Callgrind gives a function that calls itself one context for all levels. */
	if (key.to == key.from.context)
		return 0;
	call = dict_get(&reader->dump->calls, &key);
	if (!call)
		return -ENOMEM;
	if (!call->place.context) {
		*call = (struct dump_call){ .place = key.from, .next = key.to->calls };
		key.to->calls = call;
	}
	dump_counts_add(&call->counts, counts);
	return 0;
}

/* The address is absolute, or "+N", "-N" or "*" from the last one. */
static int read_costs(struct dump_reader *reader, char *line)
{
	struct dump_counts counts;
	struct dump_cost *cost;
	char *rest = line + 1;

	if (*line == '+' || *line == '-')
		reader->place.address += strtoll(line, &rest, 10);
	else if (*line != '*')
		reader->place.address = strtoull(line, &rest, 0);
	if (!reader->place.context)
		return -EBADMSG;
	counts = read_counts(reader, rest);
	if (reader->in_call)
		return add_call(reader, &counts);
	cost = array_push(&reader->dump->costs);
	if (!cost)
		return -ENOMEM;
	*cost = (struct dump_cost){ reader->place, counts };
	dump_counts_add(&reader->dump->total, &counts);
	return 0;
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
		struct dump_counts total = read_counts(reader, after_prefix(line, "totals:"));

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

static int read_columns(struct dump_reader *reader, const char *names)
{
	for (size_t i = 0; i < reader->events->len; i++) {
		reader->columns[i] = simulated_event_columns(&reader->events->at[i], names);
		if (!reader->columns[i])
			return -EBADMSG;
	}
	reader->in_body = true;
	return 0;
}

/* The command's arguments may hold line breaks, so what follows it may be anything. */
static int read_head(struct dump_reader *reader, char *line)
{
	struct dump_head *head = &reader->dump->head;
	const char *range = after_prefix(line, "desc: Timerange: Basic block ");
	const char *function = after_prefix(line, "desc: Trigger: --dump-before=");
	char *rest;

	if (after_prefix(line, "cmd:") && !*head->program)
		read_program(head, strchr(line, ':') + 1);
	if (range) {
		head->began = strtoull(range, &rest, 10);
		head->ended = strtoull(rest + strspn(rest, " -"), NULL, 10);
		reader->past_command = true;
	}
	if (function)
		head->trigger = strstr(function, "exec") ? DUMP_BEFORE_EXEC : DUMP_BEFORE_FORK;
	if (reader->past_command && after_prefix(line, "events:"))
		return read_columns(reader, after_prefix(line, "events:"));
	return 0;
}

int dump_read(struct dump *dump, FILE *file, const struct simulated_events *events,
	      struct string_set *paths)
{
	struct dump_reader reader = { .dump = dump, .events = events, .paths = paths };
	CLEANUP(freep) char *line = NULL;
	size_t size = 0;
	ssize_t length;
	int ret = 0;

	while (!ret && !reader.whole && (length = getline(&line, &size, file)) > 0) {
		line[length - (line[length - 1] == '\n')] = '\0';
		ret = reader.in_body ? read_body(&reader, line) : read_head(&reader, line);
	}
	return ret ?: reader.whole ? 0 : -EBADMSG;
}

void dump_free(struct dump *dump)
{
	array_free(&dump->costs);
	dict_free(&dump->contexts);
	dict_free(&dump->calls);
	dict_free(&dump->objects);
}
