// SPDX-License-Identifier: BSD-2-Clause
#include "profile/fields.h"

#include "base/clock.h"
#include "symbols/fields/resolver.h"
#include "symbols/symbolizer.h"

/* clang-format off */
const struct gap_words field_gaps[] = {
	[GAP_NOT_RECORDED] = { "not-recorded", "the profile holds no field for this code" },
	[GAP_NO_ADDRESS] = { "no-address", "no instruction was sampled" },
	[GAP_KERNEL] = { "kernel", "in the kernel" },
	[GAP_NO_DEBUG_INFO] = { "no-debug-info", "the code has no debug information" },
	[GAP_SPLIT_DWARF] = { "split-dwarf", "the variables of split DWARF are not read" },
	[GAP_UNDECODED] = { "undecoded", "the instruction could not be decoded" },
	[GAP_NO_ACCESS] = { "no-access", "fetching an instruction that accesses no data" },
	[GAP_STACK] = { "stack", "on the stack" },
	[GAP_THREAD_LOCAL] = { "thread-local", "thread-local data" },
	[GAP_BLOCK] = { "block", "a block copy, fill or comparison" },
	[GAP_UNTYPED] = { "untyped", "no variable gives the pointer a type" },
	[GAP_UNNAMED_GLOBAL] = { "unnamed-global", "a constant, or a global without a type" },
	[GAP_OUTSIDE] = { "outside-type", "outside the members of the pointer's type" },
	[GAP_INDEXED] = { "indexed", "the offset could be that of several members" },
	[GAP_TOO_COSTLY] = { "too-costly", "the function or its file is too large to analyse" },
};
/* clang-format on */

bool event_concerns_data(const struct event_info *event)
{
	return event->level != LEVEL_L1I && event->level != LEVEL_ITLB &&
	       event->role != ROLE_INSTRUCTIONS && event->role != ROLE_CYCLES &&
	       !event->nanoseconds && !strcasestr(event->name, "branch") &&
	       strncasecmp(event->name, "br_", strlen("br_")) != 0 &&
	       (event->source != SOURCE_SOFTWARE || event->role == ROLE_MISS ||
		strstr(event->name, "faults"));
}

const struct data_layout *profile_layout(struct profile *profile, const struct data_layout *layout)
{
	struct string_set *pool = &profile->snapshot->strings;
	size_t size = data_layout_bytes(layout->nr_members);
	CLEANUP(freep) struct data_layout *copy = malloc(size);

	if (!copy)
		return NULL;
	memcpy(copy, layout, size);
	for (size_t i = 0; i < copy->nr_members; i++) {
		copy->members[i].name = dict_intern(pool, copy->members[i].name);
		if (!copy->members[i].name)
			return NULL;
	}
	copy->name = dict_intern(pool, copy->name);
	return copy->name ? dict_intern_sized(&profile->layouts, copy, size) : NULL;
}

int profile_set_field(struct profile *profile, const struct location *location,
		      struct data_field field)
{
	struct data_field *kept = dict_get(&profile->fields, &location);

	if (!kept)
		return -ENOMEM;
	*kept = field;
	kept->via = field.via ? dict_intern(&profile->snapshot->strings, field.via) : NULL;
	return field.via && !kept->via ? -ENOMEM : 0;
}

struct data_field profile_field(const struct profile *profile, const struct stack *stack)
{
	const struct location *leaf = stack_depth(stack) ? stack->frames[0] : NULL;
	const struct data_field *field = leaf ? dict_find(&profile->fields, &leaf) : NULL;

	if (field)
		return *field;
	/* A placeholder, such as "[overflow]", is named as its mapping is. */
	if (!leaf || leaf->lines[0].function == leaf->mapping->path)
		return (struct data_field){ .gap = GAP_NO_ADDRESS };
	return (struct data_field){ .gap = leaf->kernel ? GAP_KERNEL : GAP_NOT_RECORDED };
}

int profile_set_built(struct profile *profile, const struct mapping *mapping, uint64_t built_ns)
{
	uint64_t *kept = built_ns ? dict_get(&profile->built, &mapping) : NULL;

	if (kept)
		*kept = MIN(*kept ?: UINT64_MAX, built_ns);
	return built_ns && !kept ? -ENOMEM : 0;
}

uint64_t profile_built(const struct profile *profile, const struct mapping *mapping)
{
	const uint64_t *built_ns = dict_find(&profile->built, &mapping);

	return built_ns ? *built_ns : 0;
}

struct sampled_code {
	struct code_address address;
	const struct location *location;
};

struct field_pass {
	struct profile *profile;
	SET(const struct location *) leaves;
	ARRAY(struct sampled_code) code;
	struct field_resolver *resolver;
	DICT(const struct data_layout *, const struct data_layout *) copies; /* of its layouts */
};

static void field_pass_free(struct field_pass *pass)
{
	field_resolver_free(pass->resolver);
	dict_free(&pass->copies);
	dict_free(&pass->leaves);
	array_free(&pass->code);
}

static int find_leaves(struct field_pass *pass)
{
	const struct snapshot *snapshot = pass->profile->snapshot;

	for (size_t event = 0; event < snapshot->nr_events; event++) {
		if (!event_has_fields(&snapshot->events[event]))
			continue;
		dict_for_each_entry(key, sums, &pass->profile->samples) {
			if (sums[event].weight && key->stack->nr_user && !key->stack->nr_kernel &&
			    !dict_get(&pass->leaves, &key->stack->frames[0]))
				return -ENOMEM;
		}
	}
	return 0;
}

static int compare_code(const void *first, const void *second)
{
	const struct code_address *a = first, *b = second;

	return COMPARE((uintptr_t)a->file, (uintptr_t)b->file) ?: COMPARE(a->offset, b->offset);
}

static int list_code(struct field_pass *pass, const struct named_code *named)
{
	dict_for_each_entry(address, location, named) {
		const struct timespec *built = address->file && address->file->lines
						       ? &address->file->elf.status.st_mtim
						       : &(struct timespec){};
		struct sampled_code *code;

		if (profile_set_built(pass->profile, (*location)->mapping,
				      built->tv_sec * NS_PER_S + built->tv_nsec))
			return -ENOMEM;
		if (!address->file || !dict_find(&pass->leaves, location))
			continue;
		code = array_push(&pass->code);
		if (!code)
			return -ENOMEM;
		*code = (struct sampled_code){ *address, *location };
	}
	array_sort(&pass->code, compare_code);
	return 0;
}

static int resolve(struct field_pass *pass, const struct sampled_code *code)
{
	struct data_field field = field_resolver_find(pass->resolver, code->address.offset);

	if (field.layout) {
		const struct data_layout **copy = dict_get(&pass->copies, &field.layout);

		if (copy && !*copy)
			*copy = profile_layout(pass->profile, field.layout);
		if (!copy || !*copy)
			return -ENOMEM;
		field.layout = *copy;
	}
	return profile_set_field(pass->profile, code->location, field);
}

int profile_resolve_fields(struct profile *profile, struct symbolizer *symbolizer,
			   const struct named_code *named)
{
	CLEANUP(field_pass_free) struct field_pass pass = { .profile = profile };

	if (find_leaves(&pass) || list_code(&pass, named))
		return -ENOMEM;
	array_for_each(code, &pass.code) {
		if (code == pass.code.at || code->address.file != code[-1].address.file) {
			field_resolver_free(pass.resolver);
			dict_free(&pass.copies);
			symbolizer_reopen(symbolizer, code->address.file);
			pass.resolver = field_resolver_new(code->address.file);
		}
		if (!pass.resolver || resolve(&pass, code))
			return -ENOMEM;
	}
	return 0;
}
