// SPDX-License-Identifier: BSD-2-Clause
/* The function that has the most weight, told from the program's own code outward. */
#include <inttypes.h>

#include "analysis/finders.h"

/* Below this share of a function's weight, the libraries that it calls are not worth a word. */
#define LEAST_LIBRARIES 0.25
#define NAME_LENGTH 200

static void say_name(struct finding *finding, const struct hotspot *function)
{
	finding_say(finding, "%s%.*s%s", function->key->kernel ? "the kernel's " : "", NAME_LENGTH,
		    function->key->function,
		    strlen(function->key->function) > NAME_LENGTH ? ".." : "");
}

static void say_line(struct finding *finding, const char *lead, const struct source_line *line)
{
	if (line->source && line->line)
		finding_say(finding, "%s%.100s:%" PRIu32, lead, basename(line->source), line->line);
}

static int percent_of(uint64_t weight, const struct stack_value *value)
{
	return finding_percent((double)weight / (double)value->whole.weight);
}

static const char *verb(const struct stack_value *value)
{
	return value->is_time ? "is" : "are";
}

static void say_own_function(struct finding *finding, const struct hotspot *own, uint64_t weight,
			     const struct stack_value *value)
{
	const struct own_path *path = own->library_call;

	finding_say(finding, "%d%% of %s %s in ", percent_of(weight, value), value->name,
		    verb(value));
	say_name(finding, own);
	finding_say(finding, " and the %s code that it calls: %d%% in ",
		    path->leaf->key->kernel ? "system" : "library",
		    percent_of(path->weight, value));
	say_name(finding, path->leaf);
	say_line(finding, ", from ", path->line);
	finding_say(finding, ".");
}

static void say_function(struct finding *finding, const struct hotspot *function, uint64_t weight,
			 const struct stack_value *value)
{
	const struct own_path *path = function->own_caller;

	finding_say(finding, "%d%% of %s %s in ", percent_of(weight, value), value->name,
		    verb(value));
	say_name(finding, function);
	if (path && percent_of(path->weight, value)) {
		finding_say(finding, ": %d%% from ", percent_of(path->weight, value));
		say_name(finding, path->own);
		say_line(finding, " at ", path->line);
	}
	finding_say(finding, ".");
}

static uint64_t with_libraries(const struct hotspot *function, size_t primary)
{
	return function->self[primary].weight + function->library_weight;
}

int find_function(struct findings *findings, const struct weighted_stacks *weighted,
		  const struct hotspots *functions)
{
	size_t primary = weighted->primary;
	const struct stack_value *value = &weighted->values[primary];
	const struct hotspot *top = NULL;
	struct finding *finding;
	bool by_libraries;
	uint64_t weight;

	/* At a tie the program's own function wins, since that is the one to change. */
	array_for_each(function, &functions->list) {
		if (!top || with_libraries(*function, primary) + !!(*function)->library_weight >
				    with_libraries(top, primary) + !!top->library_weight)
			top = *function;
	}
	if (!top || !top->named || !value->whole.weight)
		return 0;
	weight = with_libraries(top, primary);
	by_libraries = (double)top->library_weight > LEAST_LIBRARIES * (double)weight;
	if (!by_libraries)
		weight = top->self[primary].weight;
	if ((by_libraries ? top->total : top->self)[primary].samples < LEAST_SAMPLES ||
	    (double)weight < LEAST_FUNCTION * (double)value->whole.weight)
		return 0;
	finding = finding_add(findings, FINDING_FUNCTION, NULL);
	if (!finding)
		return -ENOMEM;
	finding->share = (double)weight / (double)value->whole.weight;
	(by_libraries ? say_own_function : say_function)(finding, top, weight, value);
	return 0;
}
