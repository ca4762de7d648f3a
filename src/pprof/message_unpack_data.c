// SPDX-License-Identifier: BSD-2-Clause
/* The memory behind the samples of a message. A class or level of a later release is unknown. */
#include "pprof/unpacker.h"

/* Far above any that a recording reaches, and low enough for every sum of them. */
#define SIGHTING_LIMIT UINT32_MAX

int unpack_object(struct unpacker *unpacker, const Pprof__Object *message)
{
	struct data_object object = {
		.address = message->address,
		.tid = message->tid,
		.size = message->size,
		.touched = message->touched,
		.mappings = message->mappings,
		.class = message->kind < DATA_CLASSES ? message->kind : DATA_UNKNOWN,
		.huge_percent = (int32_t)MIN(message->huge_percent, 101) - 1,
	};
	const struct data_object *kept;
	int ret = unpack_name(unpacker, message->name, &object.name);

	ret = ret ?: unpack_name(unpacker, message->member, &object.member);
	ret = ret ?: unpack_name(unpacker, message->file, &object.file);
	if (message->made_by_end >= STACK_ENDS || object.touched > object.size ||
	    MAX(object.size, object.mappings) > INT64_MAX)
		return -EBADMSG;
	if (!ret && message->n_made_by)
		ret = unpack_stack(unpacker, message->made_by, message->n_made_by,
				   message->made_by_end, &object.made_by);
	if (ret)
		return ret;
	kept = profile_object(unpacker->profile, object);
	return kept ? array_append(&unpacker->objects, kept) : -ENOMEM;
}

int unpack_data(struct unpacker *unpacker, const Pprof__Data *message,
		const struct data_access **access)
{
	struct data_access read = {
		.line = { message->memory, message->position, NULL, message->first_ns,
			  message->last_ns, MIN(message->sightings, SIGHTING_LIMIT), message->width,
			  message->writes != 0 },
		.latency = message->latency,
		.source = { message->level < MEMORY_LEVELS ? message->level : MEMORY_UNKNOWN,
			    message->modified, message->tlb_miss, message->locked },
	};
	int ret = unpack_name(unpacker, message->element, &read.line.element);

	if (ret)
		return ret;
	if (!message->object || message->object > unpacker->objects.len)
		return -EBADMSG;
	read.object = unpacker->objects.at[message->object - 1];
	*access = profile_access(unpacker->profile, read);
	return *access ? 0 : -ENOMEM;
}
