// SPDX-License-Identifier: BSD-2-Clause
#include "session/traces.h"

#include "base/varint.h"

#define HEAD_SIZE sizeof(struct kept_trace)

_Static_assert(offsetof(struct trace, frames) == HEAD_SIZE, "both forms open alike");

struct trace *trace_new(void)
{
	return malloc(sizeof(struct trace) + LONGEST_TRACE * sizeof(struct code_address));
}

static const uint32_t *number_of(struct traces *traces, const struct code_address *address)
{
	uint32_t *number = dict_find(&traces->numbers, address);

	if (number)
		return number;
	while (traces->first_free < traces->addresses.len &&
	       traces->addresses.at[traces->first_free])
		traces->first_free++;
	if (traces->first_free == traces->addresses.len && !array_push(&traces->addresses))
		return NULL;
	number = dict_get(&traces->numbers, address);
	if (!number)
		return NULL;
	*number = traces->first_free;
	traces->addresses.at[*number] = dict_key(&traces->numbers, number);
	return number;
}

const struct kept_trace *traces_keep(struct traces *traces, const struct trace *trace)
{
	size_t depth = (size_t)trace->nr_kernel + trace->nr_user, before = dict_len(&traces->kept);
	union {
		struct kept_trace head;
		uint8_t bytes[HEAD_SIZE + (size_t)LONGEST_TRACE * VARINT32_LIMIT];
	} packed;
	uint8_t *end = mempcpy(packed.bytes, trace, HEAD_SIZE);
	const enum trace_use *use;

	for (size_t i = 0; i < depth; i++) {
		const uint32_t *number = number_of(traces, &trace->frames[i]);

		if (!number)
			return NULL;
		end = varint_put(end, *number);
	}
	use = dict_get(&traces->kept, &packed.head, end - packed.bytes, sizeof(*use));
	traces->nr_frames += dict_len(&traces->kept) > before ? depth : 0;
	return dict_key(&traces->kept, use);
}

static const uint8_t *end_of(const struct traces *traces, const struct kept_trace *kept)
{
	return (const uint8_t *)kept + dict_key_size(dict_value(&traces->kept, kept));
}

struct trace *traces_expand(const struct traces *traces, const struct kept_trace *kept,
			    struct trace *into)
{
	const uint8_t *at = kept->numbers, *end = end_of(traces, kept);
	uint64_t number;

	memcpy(into, kept, HEAD_SIZE);
	for (struct code_address *frame = into->frames; varint_take(&at, end, &number); frame++)
		*frame = *traces->addresses.at[number];
	return into;
}

void traces_mark(struct traces *traces, const struct kept_trace *kept, enum trace_use use)
{
	enum trace_use *known = kept ? dict_value(&traces->kept, kept) : NULL;

	if (known)
		*known = MAX(*known, use);
}

/* Without memory for this, the addresses stay until the next sweep. */
static void sweep_addresses(struct traces *traces)
{
	CLEANUP(freep) bool *used = calloc(traces->addresses.len + 1, sizeof(*used));
	uint64_t number;

	if (!used)
		return;
	dict_for_each_key(kept, &traces->kept) {
		for (const uint8_t *at = kept->numbers, *end = end_of(traces, kept);
		     varint_take(&at, end, &number);)
			used[number] = true;
	}
	dict_for_each(known, &traces->numbers) {
		if (used[*known])
			continue;
		traces->addresses.at[*known] = NULL;
		dict_remove(&traces->numbers, known);
	}
	traces->first_free = 0;
}

void traces_sweep(struct traces *traces)
{
	dict_for_each_entry(kept, use, &traces->kept) {
		if (*use == TRACE_UNUSED) {
			traces->nr_frames -= (size_t)kept->nr_kernel + kept->nr_user;
			dict_remove(&traces->kept, use);
		} else if (*use == TRACE_USED) {
			*use = TRACE_UNUSED;
		}
	}
	sweep_addresses(traces);
}

void traces_free(struct traces *traces)
{
	dict_free(&traces->kept);
	dict_free(&traces->numbers);
	array_free(&traces->addresses);
}
