// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "tests/unit/profile/made_data.h"

#include "base/clock.h"

#define LINE_ADDRESS 0x404000

struct profile *made_data_profile(enum contention contention)
{
	struct event_info events[] = {
		[MADE_LOADS] = { .name = LOADS_EVENT,
				 .addresses = ADDRESSES_OF_LOADS,
				 .contention = contention },
		[MADE_STORES] = { .name = STORES_EVENT, .addresses = ADDRESSES_OF_STORES },
	};
	struct profile *profile;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		events[i].presence = EVENT_NOT_COUNTED;
		events[i].precision = PRECISION_EXACT;
		events[i].subset_of = -1;
		events[i].sampled = true;
	}
	profile = profile_new(snapshot_new(events, ARRAY_SIZE(events)));
	assert_non_null(profile);
	profile->recording.mode = CACHEBLAME_MODE_ON_CPU;
	profile->snapshot->duration_ns = NS_PER_S;
	profile->snapshot->slot_ns = 100 * NS_PER_MS;
	return profile;
}

void made_access(struct profile *profile, struct made_access made)
{
	const struct data_object stats = {
		.name = "stats", .size = 64, .class = DATA_GLOBAL, .huge_percent = -1
	};
	struct data_access access = { made.object ?: profile_object(profile, stats),
				      .source = made.source };
	struct site_key site = { .owner = made_process(100, "server", "/"),
				 .stack = made_stack(profile, "main work", STACK_COMPLETE) };
	struct sample_sum *sum;
	char thread[16], element[32];

	snprintf(thread, sizeof(thread), "worker-%d", made.tid);
	snprintf(element, sizeof(element), "stats.at%d", (int)made.offset);
	if (made.width || made.undecoded)
		access.line = (struct line_access){ 1,
						    LINE_ADDRESS + made.offset,
						    element,
						    made.from_ms * NS_PER_MS,
						    (made.until_ms ?: 1000) * NS_PER_MS,
						    made.samples,
						    made.width,
						    made.is_store };
	site.thread = (struct sample_thread){ .tid = 101 + made.tid, .comm = thread };
	site.access = profile_access(profile, access);
	assert_non_null(site.access);
	sum = &profile_samples(profile, site)[made.is_store];
	sum->samples += made.hit ? 0 : made.samples;
	sum->weight += made.hit ? 0 : made.samples * MADE_PERIOD;
}

void made_increments(struct profile *profile, int tid, uint64_t offset, uint64_t samples)
{
	struct made_access made = { .tid = tid, .samples = samples, .offset = offset, .width = 8 };

	made.source = (struct data_source){ MEMORY_L3, .modified = true };
	made_access(profile, made);
	made.source = (struct data_source){};
	made.is_store = true;
	made_access(profile, made);
}

struct profile *made_data_story(enum contention contention, int huge_percent)
{
	struct profile *profile = made_data_profile(contention);
	const struct data_object table = {
		.name = "[anonymous]",
		.made_by = made_stack(profile, "main make_table", STACK_COMPLETE),
		.size = 1024 * MIB,
		.touched = 100 * MIB,
		.mappings = 1,
		.class = DATA_ANONYMOUS,
		.huge_percent = huge_percent,
	};
	const struct data_object heap = { .name = "[heap]",
					  .class = DATA_HEAP,
					  .huge_percent = -1 };

	for (int tid = 0; contention && tid < 2; tid++)
		made_increments(profile, tid, 8 * (uint64_t)tid, 100);
	made_access(profile,
		    (struct made_access){ profile_object(profile, table), .samples = 600,
					  .source = { MEMORY_REMOTE_RAM, .tlb_miss = true } });
	made_access(profile, (struct made_access){ profile_object(profile, heap), .samples = 200,
						   .source.level = MEMORY_RAM });
	return profile;
}
