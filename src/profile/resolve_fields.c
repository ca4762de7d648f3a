// SPDX-License-Identifier: BSD-2-Clause
/* The step that gives a finished profile its fields. */
#include "base/clock.h"
#include "profile/fields.h"
#include "symbols/fields/block_routines.h"
#include "symbols/fields/resolver.h"
#include "symbols/symbolizer.h"

struct sampled_code {
	struct code_address address;
	const struct location *location;
	unsigned int uses;
};

struct field_pass {
	struct profile *profile;
	bool from_pmu;
	bool keeps_resolvers;
	DICT(const struct location *, unsigned int) uses; /* a bit for each that is wanted */
	ARRAY(struct sampled_code) code;
	struct field_resolver *resolver;
	DICT(const struct data_layout *, const struct data_layout *) copies; /* of its layouts */
};

static void leave_file(struct field_pass *pass)
{
	if (pass->keeps_resolvers)
		field_resolver_suspend(take(pass->resolver));
	else
		field_resolver_free(take(pass->resolver));
	dict_free(&pass->copies);
}

static void field_pass_free(struct field_pass *pass)
{
	leave_file(pass);
	dict_free(&pass->uses);
	array_free(&pass->code);
}

static int want(struct field_pass *pass, const struct location *location, unsigned int wanted)
{
	unsigned int *uses = dict_get(&pass->uses, &location);

	if (uses)
		*uses |= wanted;
	return uses ? 0 : -ENOMEM;
}

static int want_stack(struct field_pass *pass, const struct stack *stack)
{
	if (stack->nr_kernel || !stack->nr_user)
		return 0;
	if (stack->nr_user > 1 && is_c_library(stack_frame(stack, 0)->mapping->path) &&
	    stack_frame(stack, 1)->mapping != stack_frame(stack, 0)->mapping &&
	    want(pass, stack_frame(stack, 1), 1 << USE_READ | 1 << USE_WRITTEN | 1 << USE_EITHER))
		return -ENOMEM;
	return want(pass, stack_frame(stack, 0), 1 << USE_OWN);
}

static int find_wanted(struct field_pass *pass)
{
	const struct snapshot *snapshot = pass->profile->snapshot;

	for (size_t event = 0; event < snapshot->nr_events; event++) {
		if (!event_has_fields(&snapshot->events[event]))
			continue;
		pass->from_pmu |= snapshot->events[event].source == SOURCE_HARDWARE;
		dict_for_each_entry(key, sums, &pass->profile->samples) {
			if ((sums[event].weight || key->access) && want_stack(pass, key->stack))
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

static uint64_t built_ns(const struct code_file *file)
{
	const struct timespec *time = file && file->lines ? &file->elf.status.st_mtim : NULL;

	return time && time->tv_sec > 0 ? time->tv_sec * NS_PER_S + time->tv_nsec : 0;
}

static int list_code(struct field_pass *pass, const struct named_code *named)
{
	dict_for_each_entry(address, location, named) {
		const unsigned int *uses = dict_find(&pass->uses, location);

		if (profile_set_built(pass->profile, (*location)->mapping, built_ns(address->file)))
			return -ENOMEM;
		if (!address->file || !uses)
			continue;
		if (array_append(&pass->code, { *address, *location, *uses }))
			return -ENOMEM;
	}
	array_sort(&pass->code, compare_code);
	return 0;
}

static int resolve(struct field_pass *pass, const struct sampled_code *code, enum field_use use)
{
	struct data_field field = field_resolver_find(pass->resolver, code->address.offset, use);

	if (field.gap == GAP_NOT_RECORDED)
		return 0;
	if (field.gap && use == USE_OWN)
		field.callers_use =
			field_resolver_callers_use(pass->resolver, code->address.offset);
	if (field.layout) {
		const struct data_layout **copy = dict_get(&pass->copies, &field.layout);

		if (copy && !*copy)
			*copy = profile_layout(pass->profile, field.layout);
		if (!copy || !*copy)
			return -ENOMEM;
		field.layout = *copy;
	}
	return profile_set_field(pass->profile, code->location, use, field);
}

int profile_resolve_fields(struct profile *profile, struct symbolizer *symbolizer,
			   const struct named_code *named)
{
	CLEANUP(field_pass_free)
	struct field_pass pass = { .profile = profile,
				   .keeps_resolvers = symbolizer_keeps_tables(symbolizer) };

	if (find_wanted(&pass) || list_code(&pass, named))
		return -ENOMEM;
	array_for_each(code, &pass.code) {
		if (code == pass.code.at || code->address.file != code[-1].address.file) {
			leave_file(&pass);
			symbolizer_reopen(symbolizer, code->address.file);
			pass.resolver = field_resolver_resume(code->address.file, pass.from_pmu);
		}
		for (enum field_use use = USE_OWN; use < FIELD_USES; use++) {
			if (!pass.resolver || (code->uses >> use & 1 && resolve(&pass, code, use)))
				return -ENOMEM;
		}
	}
	return 0;
}
