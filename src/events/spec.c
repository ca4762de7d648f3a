// SPDX-License-Identifier: BSD-2-Clause
#include "events/spec.h"

#include <inttypes.h>
#include <stdarg.h>

#include "base/append.h"

#define MODIFIER_LETTERS "ukhGHpPW"
/* Where a generic event's config names the PMU of a hybrid machine. */
#define PMU_TYPE_SHIFT 32

int event_modifiers_parse(const char *letters, struct event_modifiers *modifiers,
			  struct cacheblame_error *err)
{
	if (!letters[0] || letters[strspn(letters, MODIFIER_LETTERS)])
		return with_remedy(
			err, fail_usage(err, "':%s' is not a modifier", letters),
			"write :u (user mode), :k (kernel), :h (hypervisor), :G (guests), "
			":H (host), :p to :ppp or :P (precise samples)");
	/* W asks for a group that is split when it does not fit, as every group here is. */
	for (const char *at = letters; *at; at++) {
		modifiers->user |= *at == 'u';
		modifiers->kernel |= *at == 'k';
		modifiers->hypervisor |= *at == 'h';
		modifiers->guest |= *at == 'G';
		modifiers->host |= *at == 'H';
		modifiers->most_precise |= *at == 'P';
		if (*at == 'p' && ++modifiers->precise > 3)
			return fail_usage(err, "':%s' asks for more precision than :ppp", letters);
	}
	return 0;
}

int event_modifiers_cut(char *text, struct event_modifiers *modifiers, struct cacheblame_error *err)
{
	char *slash = strrchr(text, '/'), *colon;
	int ret = 0;

	if (slash && slash != strchr(text, '/')) {
		if (slash[1])
			ret = event_modifiers_parse(slash + 1 + (slash[1] == ':'), modifiers, err);
		slash[1] = '\0';
		return ret;
	}
	/* Other letters after a colon may be a vendor event's unit mask. */
	while (!ret && (colon = strrchr(text, ':')) &&
	       !colon[1 + strspn(colon + 1, MODIFIER_LETTERS)]) {
		ret = event_modifiers_parse(colon + 1, modifiers, err);
		*colon = '\0';
	}
	return ret;
}

static void describe_code(const char *pmu, const struct event_code *code, char *text, size_t size)
{
	static const char *const generic[] = {
		[PERF_TYPE_HARDWARE] = "hardware",
		[PERF_TYPE_SOFTWARE] = "software",
		[PERF_TYPE_HW_CACHE] = "cache",
	};

	if (code->type < ARRAY_SIZE(generic) && generic[code->type])
		append(text, size, "%s", generic[code->type]);
	else
		append(text, size, "%s", pmu);
	append(text, size, ":0x%" PRIx64, code->config[0]);
	for (size_t i = 1; i < ARRAY_SIZE(code->config); i++) {
		if (code->config[i])
			append(text, size, ",config%zu=0x%" PRIx64, i, code->config[i]);
	}
}

static bool same_code(const struct event_code *a, const struct event_code *b)
{
	return a->exists == b->exists && a->type == b->type &&
	       !memcmp(a->config, b->config, sizeof(a->config));
}

void event_spec_describe(const struct machine *machine, struct event_spec *spec)
{
	const struct event_modifiers *has = &spec->modifiers;
	char *text = spec->event.encoding, letters[8];
	size_t size = sizeof(spec->event.encoding);
	bool uniform = true;

	for (int kind = 1; kind < machine->nr_kinds; kind++)
		uniform &= same_code(&spec->codes[kind], &spec->codes[0]);
	snprintf(letters, sizeof(letters), ":%s%s%s%s%s", has->user ? "u" : "",
		 has->kernel ? "k" : "", has->hypervisor ? "h" : "", has->guest ? "G" : "",
		 has->host ? "H" : "");

	text[0] = '\0';
	for (int kind = 0; kind < (uniform ? 1 : machine->nr_kinds); kind++) {
		const struct event_code *code = &spec->codes[kind];
		const struct cpu_kind *cpus = &machine->kinds[kind];

		if (!code->exists)
			continue;
		append(text, size, "%s", text[0] ? " " : "");
		if (!uniform && code->type != cpus->type)
			append(text, size, "%s:", cpus->pmu);
		describe_code(spec->pmu[0] ? spec->pmu : cpus->pmu, code, text, size);
		append(text, size, "%s", letters[1] ? letters : "");
	}
}

void event_spec_set_absent(struct event_spec *spec, enum event_presence presence,
			   const char *reason_format, ...)
{
	va_list args;

	spec->event.presence = presence;
	spec->event.sampled = false;
	va_start(args, reason_format);
	vsnprintf(spec->event.reason, sizeof(spec->event.reason), reason_format, args);
	va_end(args);
}

unsigned int event_spec_kinds(const struct event_spec *spec)
{
	unsigned int kinds = 0;

	for (int kind = 0; kind < CPU_KIND_LIMIT; kind++)
		kinds |= (unsigned int)spec->codes[kind].exists << kind;
	return kinds;
}

bool event_spec_is_precise(const struct event_spec *spec)
{
	for (int kind = 0; kind < CPU_KIND_LIMIT; kind++) {
		if (spec->precise[kind])
			return true;
	}
	return false;
}

bool event_specs_pair(const struct event_spec *a, const struct event_spec *b)
{
	const struct event_modifiers *x = &a->modifiers, *y = &b->modifiers;

	return a->def && b->def && a->def->partner && streq(a->def->partner, b->def->name) &&
	       event_spec_kinds(a) == event_spec_kinds(b) && x->user == y->user &&
	       x->kernel == y->kernel && x->hypervisor == y->hypervisor && x->host == y->host &&
	       x->guest == y->guest;
}

bool event_spec_is_subset(const struct machine *machine, const struct event_spec *miss,
			  const struct event_spec *access)
{
	if (!event_specs_pair(miss, access))
		return false;
	for (int kind = 0; kind < machine->nr_kinds; kind++) {
		if (miss->codes[kind].exists &&
		    !(miss->def->subset_on & machine->kinds[kind].model.family))
			return false;
	}
	return true;
}

int event_spec_attr(const struct machine *machine, const struct event_spec *spec, int kind,
		    bool per_task, struct perf_event_attr *attr)
{
	const struct event_modifiers *has = &spec->modifiers;
	const struct event_code *code = &spec->codes[kind];
	const struct cpu_kind *cpus = &machine->kinds[kind];
	bool some_levels = has->user || has->kernel || has->hypervisor;

	if (!code->exists)
		return -ENOENT;
	*attr = (struct perf_event_attr){
		.size = sizeof(*attr),
		.type = code->type,
		.config = code->config[0],
		.config1 = code->config[1],
		.config2 = code->config[2],
		.exclude_user = some_levels && !has->user,
		.exclude_kernel = some_levels && !has->kernel,
		.exclude_hv = some_levels && !has->hypervisor,
		.exclude_host = has->guest && !has->host,
		.exclude_guest = has->host && !has->guest,
	};
	if (spec->traced)
		attr->config1 = (uintptr_t)(spec->def ? spec->def->filter : spec->path);
	/* Arm's driver refuses this in 6.1, and needs it only where no CPU implies the PMU. */
	if (machine->nr_kinds > 1 && (per_task || cpus->model.family != FAMILY_ARM) &&
	    (code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE))
		attr->config |= (uint64_t)cpus->type << PMU_TYPE_SHIFT;
	return 0;
}
