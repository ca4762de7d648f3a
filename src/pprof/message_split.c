// SPDX-License-Identifier: BSD-2-Clause
#include "pprof/message_split.h"

#include "base/varint.h"

/* Real messages take up to about 12 times their size in memory; crafted ones take 70 times. */
#define MEMORY_FACTOR 24
#define MEMORY_FLOOR (16 * MIB)

#define WIRE_TYPE_BITS 3
#define SAMPLE_TAG (2 << WIRE_TYPE_BITS | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)

struct wire_field {
	const uint8_t *start;
	const uint8_t *payload; /* if it has a length */
	uint64_t tag;
};

/* Moves `*at` past it. False if it is cut short, or no field at all. */
static bool take_field(const uint8_t **at, const uint8_t *end, struct wire_field *field)
{
	uint64_t length = 0;

	*field = (struct wire_field){ .start = *at };
	if (!varint_take(at, end, &field->tag))
		return false;
	switch (field->tag % (1 << WIRE_TYPE_BITS)) {
	case PROTOBUF_C_WIRE_TYPE_VARINT:
		return varint_take(at, end, &length);
	case PROTOBUF_C_WIRE_TYPE_64BIT:
		length = sizeof(uint64_t);
		break;
	case PROTOBUF_C_WIRE_TYPE_32BIT:
		length = sizeof(uint32_t);
		break;
	case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
		if (!varint_take(at, end, &length))
			return false;
		break;
	default:
		return false;
	}
	if (length > (uint64_t)(end - *at))
		return false;
	field->payload = *at;
	*at += length;
	return true;
}

/* The fields that are no samples are a message too. Gives their size, and `into` may be NULL. */
static bool gather_tables(const struct split_message *message, uint8_t *into, size_t *size)
{
	struct wire_field field;

	*size = 0;
	for (const uint8_t *at = message->next; at < message->end;) {
		if (!take_field(&at, message->end, &field))
			return false;
		if (field.tag == SAMPLE_TAG)
			continue;
		if (into)
			memcpy(into + *size, field.start, at - field.start);
		*size += at - field.start;
	}
	return true;
}

static int fail_to_unpack(const struct arena *arena, struct cacheblame_error *err)
{
	if (arena->out_of_memory)
		return fail_no_memory(err);
	if (arena->over_budget)
		return fail(err, -EFBIG,
			    "it needs more than the limit of %d times its size in memory",
			    MEMORY_FACTOR);
	return fail(err, -EBADMSG, "it is not a profile, or is damaged or cut short");
}

int split_message_open(struct split_message *message, const void *bytes, size_t size,
		       struct cacheblame_error *err)
{
	ProtobufCAllocator allocator = arena_allocator(&message->of_tables);
	CLEANUP(freep) uint8_t *tables = NULL;

	*message =
		(struct split_message){ .next = bytes,
					.end = (const uint8_t *)bytes + size,
					.of_tables.budget = MEMORY_FLOOR + MEMORY_FACTOR * size };
	if (!gather_tables(message, NULL, &size))
		return fail_to_unpack(&message->of_tables, err);
	tables = malloc(size + 1);
	if (!tables)
		return fail_no_memory(err);
	gather_tables(message, tables, &size);
	message->tables = pprof__profile__unpack(&allocator, size, tables);
	return message->tables ? 0 : fail_to_unpack(&message->of_tables, err);
}

int split_message_next(struct split_message *message, const Pprof__Sample **sample,
		       struct cacheblame_error *err)
{
	ProtobufCAllocator allocator = arena_allocator(&message->of_sample);
	struct wire_field field;

	*sample = NULL;
	while (take_field(&message->next, message->end, &field)) {
		if (field.tag != SAMPLE_TAG)
			continue;
		arena_reuse(&message->of_sample, message->of_tables.budget);
		*sample = pprof__sample__unpack(&allocator, message->next - field.payload,
						field.payload);
		return *sample ? 0 : fail_to_unpack(&message->of_sample, err);
	}
	return 0;
}

void split_message_free(struct split_message *message)
{
	arena_free(&message->of_tables);
	arena_free(&message->of_sample);
}
