// SPDX-License-Identifier: BSD-2-Clause
#include "profile/fields.h"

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
	[GAP_BLOCK] = { "block", "a copy, fill or comparison of unknown data" },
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

const struct data_layout *layout_intern(struct layout_set *layouts, struct string_set *pool,
					const struct data_layout *layout)
{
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
	return copy->name ? dict_intern_sized(layouts, copy, size) : NULL;
}

const struct data_layout *profile_layout(struct profile *profile, const struct data_layout *layout)
{
	return layout_intern(&profile->layouts, &profile->snapshot->strings, layout);
}

int profile_set_field(struct profile *profile, const struct location *location, enum field_use use,
		      struct data_field field)
{
	struct data_field(*uses)[FIELD_USES] = dict_get(&profile->fields, &location);
	const char *via = field.via ? dict_intern(&profile->snapshot->strings, field.via) : NULL;

	if (!uses || (field.via && !via))
		return -ENOMEM;
	field.via = via;
	(*uses)[use] = field;
	return 0;
}

const struct data_field *profile_field_at(const struct profile *profile,
					  const struct location *location, enum field_use use)
{
	struct data_field(*uses)[FIELD_USES] = dict_find(&profile->fields, &location);

	return uses && ((*uses)[use].layout || (*uses)[use].gap) ? &(*uses)[use] : NULL;
}

const struct location *profile_field_place(const struct profile *profile, const struct stack *stack)
{
	const struct location *leaf = stack_depth(stack) ? stack_frame(stack, 0) : NULL;
	const struct data_field *own = profile_field_at(profile, leaf, USE_OWN);

	return own && own->callers_use && stack_depth(stack) > 1 &&
			       profile_field_at(profile, stack_frame(stack, 1), own->callers_use)
		       ? stack_frame(stack, 1)
		       : leaf;
}

struct data_field profile_field(const struct profile *profile, const struct stack *stack)
{
	const struct location *leaf = stack_depth(stack) ? stack_frame(stack, 0) : NULL;
	const struct data_field *field = profile_field_at(profile, leaf, USE_OWN);

	if (field && field->callers_use && stack_depth(stack) > 1)
		field = profile_field_at(profile, stack_frame(stack, 1), field->callers_use)
				?: field;
	if (field)
		return field->gap ? (struct data_field){ .gap = field->gap } : *field;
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
