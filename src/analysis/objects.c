// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/objects.h"

#include "analysis/own_code.h"

/* Also where it is linked into the program, or the program has no symbols to prefer. */
static bool is_allocator(const char *function)
{
	static const char *const names[] = { "mmap",	     "mmap64",	       "mremap",
					     "mremap_chunk", "sysmalloc",      "sysmalloc_mmap",
					     "malloc",	     "calloc",	       "realloc",
					     "memalign",     "posix_memalign", "aligned_alloc" };
	size_t length = strcspn(function, ".");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strlen(names[i]) == length && !strncmp(function, names[i], length))
			return true;
	}
	return after_prefix(function, "__libc_") ? strstr(function, "alloc")
						 : after_prefix(function, "operator new");
}

/* The program's own nearest function, or else the library's that asked for memory. */
static const char *maker_of(const struct stack *stack)
{
	const char *in_library = NULL;

	for (size_t i = 0; i < stack_depth(stack); i++) {
		const struct location *frame = stack_frame(stack, i);
		const char *function = frame->lines[frame->nr_lines - 1].function;

		if (is_allocator(function))
			in_library = NULL;
		else if (own_line_of(frame) >= 0)
			return function;
		else if (i && !in_library)
			in_library = function;
	}
	return in_library;
}

const char *object_label(const struct data_object *object, char text[OBJECT_LABEL_SIZE])
{
	const char *maker = object->made_by ? maker_of(object->made_by) : NULL;

	if (maker)
		snprintf(text, OBJECT_LABEL_SIZE, "[mapped by %.500s]", maker);
	else
		snprintf(text, OBJECT_LABEL_SIZE, "%.400s%.200s", object->name,
			 object->member ?: "");
	return text;
}

static void add_to_split(struct memory_split *split, const struct data_access *access,
			 struct stack_sum sum)
{
	const struct data_source source = access ? access->source : (struct data_source){};
	const struct sample_sum part = { sum.samples, sum.weight };

	split->by_level[source.level] += sum.weight;
	if (source.modified)
		sample_sum_add(&split->modified, part);
	if (source.tlb_miss)
		sample_sum_add(&split->tlb_misses, part);
	if (memory_is_remote(source.level))
		sample_sum_add(&split->remote, part);
	if (access && access->latency) {
		split->timed_weight += sum.weight;
		split->cycles += (double)access->latency * (double)sum.weight;
	}
}

/* The same object in another recording, or another member of it, has measures of its own. */
static void take_measures(struct data_object *into, const struct data_object *from)
{
	into->size = MAX(into->size, from->size);
	into->touched = MAX(into->touched, from->touched);
	into->mappings = MAX(into->mappings, from->mappings);
	into->huge_percent = MAX(into->huge_percent, from->huge_percent);
}

static bool has_addressed_weight(const struct weighted_stacks *weighted, const struct site *site)
{
	for (size_t i = 0; i < weighted->nr_values; i++) {
		if (site->sums[i].weight && value_has_addresses(weighted, i))
			return true;
	}
	return false;
}

static int add_site(struct object_sums *objects, const struct weighted_stacks *weighted,
		    const struct site *site, bool by_member)
{
	static const struct data_object none = { .name = "[no address]", .huge_percent = -1 };
	const struct data_access *access = site->key.access;
	const struct data_object *object = access ? access->object : &none;
	struct object_sum_key key = { site->key.owner, *object };
	struct object_sum *sum;

	key.object.member = by_member ? object->member : NULL;
	key.object.size = key.object.touched = key.object.mappings = 0;
	key.object.huge_percent = -1;
	sum = dict_get_sized(&objects->by_key, &key,
			     sizeof(*sum) + weighted->nr_values * sizeof(*sum->sums));
	if (!sum)
		return -ENOMEM;
	if (!sum->object.name) {
		sum->owner = key.owner;
		sum->object = key.object;
	}
	take_measures(&sum->object, object);
	weighted_stacks_add(weighted, sum->sums, site->sums);
	add_to_split(&sum->split, access, site->sums[weighted->primary]);
	return 0;
}

static int compare_objects(const void *first, const void *second, void *weighted)
{
	const struct object_sum *a = *(void *const *)first, *b = *(void *const *)second;
	size_t primary = ((const struct weighted_stacks *)weighted)->primary;
	int order = COMPARE(b->sums[primary].weight, a->sums[primary].weight)
			    ?: owner_compare(&a->owner, &b->owner);

	return order ?: strcmp(a->object.name, b->object.name) ?: strcmp(a->object.member ?: "", b->object.member ?: "");
}

/* Several stacks may map memory through one function. */
static int number_namesakes(struct object_sums *objects)
{
	struct maker_key {
		struct owner owner;
		const char *function;
	};
	DICT(struct maker_key, uint32_t) seen = {};
	int ret = 0;

	for (size_t i = 0; !ret && i < objects->list.len; i++) {
		struct object_sum *sum = (struct object_sum *)objects->list.at[i];
		const struct stack *stack = sum->object.made_by;
		struct maker_key key = { sum->owner, stack ? maker_of(stack) : NULL };
		uint32_t *count = key.function ? dict_get(&seen, &key) : NULL;

		if (count)
			sum->namesakes_before = (*count)++;
		else if (key.function)
			ret = -ENOMEM;
	}
	dict_free(&seen);
	return ret;
}

int object_sums_build(struct object_sums *objects, const struct weighted_stacks *weighted,
		      bool by_member)
{
	*objects = (struct object_sums){};
	if (!value_has_addresses(weighted, weighted->primary))
		return 0;
	for (struct site site = {}; weighted_stacks_next(weighted, &site);) {
		if (has_addressed_weight(weighted, &site) &&
		    add_site(objects, weighted, &site, by_member))
			return -ENOMEM;
	}
	dict_for_each(sum, &objects->by_key) {
		if (array_append(&objects->list, sum))
			return -ENOMEM;
	}
	array_sort_with(&objects->list, compare_objects, (void *)weighted);
	return number_namesakes(objects);
}

void object_sums_free(struct object_sums *objects)
{
	array_free(&objects->list);
	dict_free(&objects->by_key);
}
