// SPDX-License-Identifier: BSD-2-Clause
/* The input is an -e list, for an Alder Lake that has Skylake's vendor names. */
#include "tests/fuzz/fuzz.h"

#include "events/event_list.h"
#include "tests/unit/events/fake_machine.h"

static const struct machine *alder_lake(void)
{
	static struct machine machine;

	if (!machine.nr_kinds) {
		setenv("LIBPFM_FORCE_PMU", "skl", 1);
		require(machine_read(fake_hybrid_intel(0x97), &machine, NULL) == 0);
	}
	return &machine;
}

static void check_event(const struct event_list *list, size_t index)
{
	const struct event_spec *spec = &list->specs[index];
	const struct event_info *event = &spec->event;

	require(event->name[0] && spec->modifiers.precise <= 3);
	if (event->presence == EVENT_PRESENT)
		require(event_spec_kinds(spec) && event->encoding[0] && event->meaning[0]);
	else
		require(event->reason[0]);
	if (event->subset_of >= 0)
		require(event->role == ROLE_MISS &&
			list->specs[event->subset_of].event.role == ROLE_ACCESS);
	for (size_t i = 0; i < index; i++)
		require(!streq(list->specs[i].event.name, event->name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(freep) char *text = strndup(size ? (const char *)data : "", size);
	CLEANUP(event_list_freep) struct event_list *list = NULL;
	struct cacheblame_error err = {};
	/* Only now and then, since a message may take a slow search for the nearest name. */
	bool wants_message = size % 64 == 3;
	int ret = event_list_parse_for(alder_lake(), text, &list, wants_message ? &err : NULL);

	if (ret) {
		require(ret == -EINVAL && !list);
		require(!wants_message || (err.bad_usage && err.message[0]));
		return 0;
	}
	require(list->nr_specs > 0 && list->nr_specs <= EVENT_LIMIT);
	for (size_t i = 0; i < list->nr_specs; i++)
		check_event(list, i);
	return 0;
}
