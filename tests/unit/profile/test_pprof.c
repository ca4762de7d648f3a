// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <math.h>
#include <pprof.pb-c.h>
#include <zlib.h>

#include "pprof/format.h"
#include "pprof/gzip.h"
#include "pprof/pprof.h"
#include "tests/unit/analysis/scene.h"

#define STORED_PROFILE "tests/unit/profile/version-1.pb.gz"

struct bytes {
	void *at;
	size_t size;
};

static void bytes_free(struct bytes *bytes)
{
	free(bytes->at);
}

static struct bytes file_of(const struct profile *profile)
{
	struct bytes file;

	assert_int_equal(pprof_encode(profile, &file.at, &file.size, NULL), 0);
	return file;
}

static struct bytes message_as(const struct profile *profile, enum type_names names)
{
	CLEANUP(bytes_free) struct bytes file = {};
	struct bytes message;

	assert_int_equal(pprof_encode_as(profile, names, &file.at, &file.size, NULL), 0);
	assert_int_equal(gzip_expand(file.at, file.size, &message.at, &message.size, NULL), 0);
	return message;
}

static struct bytes message_of(const struct profile *profile)
{
	return message_as(profile, NAMES_OWN);
}

static struct profile *decoded(struct bytes file)
{
	struct cacheblame_error err;
	struct profile *profile;

	if (pprof_decode(file.at, file.size, "file", &profile, &err))
		fail_msg("%s", err.message);
	return profile;
}

static void assert_refused(const void *bytes, size_t size, const char *reason)
{
	struct profile *profile = NULL;
	struct cacheblame_error err;

	assert_true(pprof_decode(bytes, size, "odd.pb.gz", &profile, &err) < 0);
	assert_null(profile);
	assert_contains(err.message, "odd.pb.gz");
	assert_contains(err.message, reason);
	assert_string_not_equal(err.remedy, "");
}

static struct owner owner_in(struct profile *profile, struct owner owner)
{
	assert_int_equal(owner_intern(&owner, &profile->snapshot->strings), 0);
	return owner;
}

static struct kept_site site_in(struct profile *profile, struct kept_site key)
{
	struct sample_key sample = *key.sample;
	const struct location *frames[64];

	for (size_t i = 0; i < stack_depth(key.stack); i++) {
		const struct location *from = stack_frame(key.stack, i);
		struct code_name name = { .path = from->mapping->path,
					  .build_id = from->mapping->build_id,
					  .kernel = from->kernel,
					  .named = from->named,
					  .nr_lines = from->nr_lines,
					  .segment = from->mapping->segment };

		memcpy(name.lines, from->lines, from->nr_lines * sizeof(*from->lines));
		frames[i] = profile_location(profile, &name, from->offset);
	}
	sample.owner = owner_in(profile, sample.owner);
	return (struct kept_site){ dict_intern(&profile->sample_keys, &sample),
				   .stack = profile_stack(profile, frames, stack_depth(key.stack),
							  key.stack->end) };
}

/* Looks up each entry of `a` in `b`, by a key that is spelled in `b`'s own pointers. */
#define assert_same_entries(a, b, key_type, value_size, respell)       \
	do {                                                           \
		assert_int_equal(dict_len(a), dict_len(b));            \
		dict_for_each(value, a) {                              \
			key_type key = *dict_key(a, value);            \
			const void *found;                             \
                                                                       \
			respell;                                       \
			found = dict_find(b, &key);                    \
			assert_non_null(found);                        \
			assert_memory_equal(value, found, value_size); \
		}                                                      \
	} while (0)

static void assert_same_tables(const struct snapshot *a, struct profile *in)
{
	struct snapshot *b = in->snapshot;

	assert_same_entries(&a->tasks, &b->tasks, struct owner, usage_size(MADE_EVENTS),
			    key = owner_in(in, key));
	assert_same_entries(&a->cpus, &b->cpus, struct owner, usage_size(MADE_EVENTS),
			    key = owner_in(in, key));
	assert_same_entries(&a->curves, &b->curves, struct curve_key, sizeof(struct curve),
			    key.owner = owner_in(in, key.owner));
	assert_same_entries(&a->votes, &b->votes, struct votes_key, sizeof(struct votes),
			    (key.victim.owner = owner_in(in, key.victim.owner),
			     key.evictor = owner_in(in, key.evictor)));
	assert_same_entries(&a->pressure, &b->pressure, struct pressure_key,
			    sizeof(struct pressure),
			    (key.owner = owner_in(in, key.owner),
			     key.cache = dict_intern(&b->strings, key.cache)));
	assert_same_entries(&a->contrasts, &b->contrasts, struct contrast_key,
			    sizeof(struct contrast),
			    (key.victim = owner_in(in, key.victim),
			     key.neighbour = owner_in(in, key.neighbour)));
	assert_same_entries(
		&a->delays, &b->delays, struct delay_key, sizeof(struct delay),
		(key.victim = owner_in(in, key.victim), key.holder = owner_in(in, key.holder)));
}

static void assert_same(const struct profile *a, struct profile *b)
{
	const struct snapshot *one = a->snapshot, *other = b->snapshot;

	assert_memory_equal(&a->recording.mode, &b->recording.mode,
			    offsetof(struct recording, target));
	assert_string_equal(a->recording.target, b->recording.target);
	assert_string_equal(a->recording.host, b->recording.host);
	assert_memory_equal(one, other, offsetof(struct snapshot, events));
	assert_memory_equal(&one->cost_counting_ns, &other->cost_counting_ns,
			    offsetof(struct snapshot, warnings) -
				    offsetof(struct snapshot, cost_counting_ns));
	assert_memory_equal(one->events, other->events, MADE_EVENTS * sizeof(struct event_info));
	for (size_t i = 0; i < MADE_EVENTS; i++)
		assert_memory_equal(&one->sampling[i], &other->sampling[i],
				    offsetof(struct sampling, has_blame) + 1);
	assert_int_equal(one->warnings.list.len, other->warnings.list.len);
	array_for_each(warning, &one->warnings.list)
		assert_memory_equal(warning,
				    &other->warnings.list.at[warning - one->warnings.list.at],
				    sizeof(*warning));
	assert_same_tables(one, b);
	assert_same_entries(&a->samples, &b->samples, struct kept_site,
			    MADE_EVENTS * sizeof(struct sample_sum), key = site_in(b, key));
	assert_same_entries(&a->waits, &b->waits, struct kept_site,
			    sizeof(struct wait_sum) + sizeof(struct curve), key = site_in(b, key));
}

TEST(any_profile_comes_back_as_it_was_gzipped_or_not)
{
	for (uint64_t seed = 0; seed < 40; seed++) {
		CLEANUP(profile_freep) struct profile *made = made_random_profile(seed, 3 * seed);
		CLEANUP(bytes_free) struct bytes file = seed % 2 ? file_of(made) : message_of(made);
		CLEANUP(profile_freep) struct profile *read = decoded(file);

		assert_same(made, read);
	}
}

TEST(contrasts_delays_and_the_topology_come_back_as_they_were)
{
	CLEANUP(profile_freep)
	struct profile *made =
		scene_play((struct scene){ 1, COMES_AND_GOES, STEADY, .harm = 4 }, NULL);
	CLEANUP(profile_freep) struct profile *read = NULL;
	CLEANUP(bytes_free) struct bytes file = {};

	scene_delay(made->snapshot, SCENE_HOG, 300);
	scene_delay(made->snapshot, owner_of_kind(CACHEBLAME_KIND_THROTTLE), 100);
	made->snapshot->topology = (struct topology){ "0-7", .has_resctrl = true };
	file = file_of(made);
	read = decoded(file);
	dict_for_each(contrast, &made->snapshot->contrasts) {
		for (int i = 0; i < CONTRAST_SUMS; i++)
			contrast->sums[i] = round(contrast->sums[i]);
	}
	assert_same(made, read);
}

TEST(the_stored_profile_of_version_1_still_opens_whole)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(profile_freep) struct profile *stored = NULL;

	assert_int_equal(pprof_read(STORED_PROFILE, &stored, NULL), 0);
	/* Quantities that came after it are absent, and not 0. */
	story->snapshot->unrecorded = (1U << NR_QUANTITIES) - (1U << FIXED_QUANTITIES);
	assert_same(story, stored);
}

TEST(a_file_labels_its_samples_with_their_unit)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(bytes_free) struct bytes message = message_of(story);
	/* As an entry of the string table, and not as the end of a path. */
	static const char unit[] = "\x32\x0bweb.service";

	assert_non_null(memmem(message.at, message.size, unit, strlen(unit)));
}

TEST(a_kernel_frame_is_stored_at_its_own_address_within_its_mapping)
{
	const struct code_name name = { .path = "[kernel]", .kernel = true, .nr_lines = 1 };
	const uint64_t address = 0xffffffff81000123;
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	const struct location *frame = profile_location(profile, &name, address);
	CLEANUP(bytes_free) struct bytes bytes = {};
	Pprof__Profile *message;

	made_samples(profile, made_process(1, "one", "/"),
		     profile_stack(profile, &frame, 1, STACK_COMPLETE), MADE_MISSES, 1);
	bytes = message_of(profile);
	message = pprof__profile__unpack(NULL, bytes.size, bytes.at);
	assert_int_equal(message->location[0]->address, address);
	assert_in_range(address, message->mapping[0]->memory_start,
			message->mapping[0]->memory_limit);
	pprof__profile__free_unpacked(message, NULL);
}

TEST(portable_names_stay_distinct_where_events_differ_in_punctuation_alone)
{
	static const char *const expected[] = { "llc_u", "llc_u_samples", "llc_u_2" };
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(bytes_free) struct bytes bytes = {};
	Pprof__Profile *message;

	strcpy(profile->snapshot->events[MADE_MISSES].name, "llc:u");
	strcpy(profile->snapshot->events[MADE_ACCESSES].name, "llc-u");
	bytes = message_as(profile, NAMES_PORTABLE);
	message = pprof__profile__unpack(NULL, bytes.size, bytes.at);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		ProtobufCBinaryData name = message->string_table[message->sample_type[i]->type];

		assert_int_equal(name.len, strlen(expected[i]));
		assert_memory_equal(name.data, expected[i], name.len);
	}
	pprof__profile__free_unpacked(message, NULL);
}

TEST(a_file_that_is_cut_short_anywhere_is_refused)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(bytes_free) struct bytes file = file_of(story);
	CLEANUP(bytes_free) struct bytes message = message_of(story);
	/* The last field only names the default sample type. */
	size_t last_field = 2;

	assert_refused(file.at, 0, "empty");
	for (size_t size = 2; size < file.size; size++)
		assert_refused(file.at, size, "cut short");
	for (size_t size = 1; size < message.size - last_field; size++)
		assert_refused(message.at, size, "damaged");
}

TEST(a_flipped_bit_in_a_gzipped_file_is_refused_or_harmless)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(bytes_free) struct bytes file = file_of(story);
	unsigned char *bytes = file.at;
	size_t refused = 0;

	for (size_t i = 0; i < file.size; i++) {
		CLEANUP(profile_freep) struct profile *read = NULL;

		bytes[i] ^= 1 << i % 8;
		if (pprof_decode(bytes, file.size, "file", &read, NULL))
			refused++;
		else
			assert_same(story, read);
		bytes[i] ^= 1 << i % 8;
	}
	assert_true(refused >= file.size - 16);
}

TEST(other_kinds_of_file_are_named)
{
	/* One sample type, "cpu" in "nanoseconds", and its strings. */
	static const char foreign[] = "\x0a\x04\x08\x01\x10\x02\x32\x00\x32\x03"
				      "cpu\x32\x0bnanoseconds";

	assert_refused("PERFILE2\x68", 9, "a perf.data file");
	assert_refused("{\"schema\": 1}", 13, "JSON");
	assert_refused("main;work 12\n", 13, "not a profile");
	assert_refused(foreign, sizeof(foreign) - 1, "another tool's pprof file (cpu)");
}

/* The story, with `from` in its comment replaced by `to`, or with `edit` done to the message. */
static struct bytes edited(const char *from, const char *to, void (*edit)(Pprof__Profile *))
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(bytes_free) struct bytes original = message_of(story);
	Pprof__Profile *message = pprof__profile__unpack(NULL, original.size, original.at);
	ProtobufCBinaryData *notes = &message->string_table[message->comment[0]];
	CLEANUP(freep) char *text = strndup((char *)notes->data, notes->len);
	const char *at = strstr(text, from);
	struct bytes result;

	assert_non_null(at);
	free(notes->data);
	notes->len = asprintf((char **)&notes->data, "%.*s%s%s", (int)(at - text), text, to,
			      at + strlen(from));
	if (edit)
		edit(message);
	result.at = malloc(pprof__profile__get_packed_size(message));
	result.size = pprof__profile__pack(message, result.at);
	pprof__profile__free_unpacked(message, NULL);
	return result;
}

TEST(a_comment_that_makes_no_sense_is_refused_by_its_part)
{
	static const char *const cases[][3] = {
		{ "\"cacheblame\":2", "\"cacheblame\":3,,,", "format version 3" },
		{ "\"subset_of\":1", "\"subset_of\":3", "events" },
		{ "\"subset_of\":1", "\"subset_of\":0", "events" },
		{ "\"cache-references\"", "\"cache-misses\"", "events" },
		{ "\"level\":\"LLC\"", "\"level\":7", "events" },
		{ "\"mode\":\"both\"", "\"mode\":\"all\"", "settings" },
		{ "\"duration_ns\":", "\"duration_ns\":-", "settings" },
		{ "\"tasks\":[", "\"tasks\":[[99],", "tasks" },
		{ "\"curves\":[", "\"curves\":[[0,3],", "curves" },
		{ "\"curves\":[", "\"curves\":[[0,0,5],", "curves" },
		{ "\"votes\":[", "\"votes\":[[0,0,0,99],", "votes" },
		{ "\"pressure\":[", "\"pressure\":[[0,0,1],", "pressure" },
		{ "\"contrasts\":[", "\"contrasts\":[[0,99]", "contrasts" },
		{ "\"delays\":[", "\"delays\":[[0,99]", "delays" },
		{ "\"wait_curves\":[", "\"wait_curves\":[[],", "damaged" },
		{ "\"owners\":[", "\"owners\":", "not valid JSON" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(bytes_free) struct bytes file = edited(cases[i][0], cases[i][1], NULL);

		assert_refused(file.at, file.size, cases[i][2]);
	}
}

TEST(keys_that_a_later_release_adds_are_passed_over)
{
	CLEANUP(bytes_free)
	struct bytes file = edited("\"lost\":{", "\"new\":[1],\"lost\":{\"x\":1,", NULL);
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(profile_freep) struct profile *read = decoded(file);

	assert_same(story, read);
}

static void scale_a_sample(Pprof__Profile *message)
{
	message->sample[0]->value[0] += 10;
}

static void lose_a_location(Pprof__Profile *message)
{
	message->sample[0]->location_id[0] = 9999;
}

static void lose_a_string(Pprof__Profile *message)
{
	message->function[0]->name = -1;
}

TEST(samples_that_were_changed_or_point_nowhere_are_refused)
{
	CLEANUP(bytes_free) struct bytes scaled = edited("#", "#", scale_a_sample);
	CLEANUP(bytes_free) struct bytes no_location = edited("#", "#", lose_a_location);
	CLEANUP(bytes_free) struct bytes no_string = edited("#", "#", lose_a_string);

	assert_refused(scaled.at, scaled.size, "another tool changed it");
	assert_refused(no_location.at, no_location.size, "that it lacks");
	assert_refused(no_string.at, no_string.size, "that it lacks");
}

/* Empty locations, two bytes each. */
static struct bytes empty_locations(size_t size)
{
	unsigned char *bytes = calloc(size, 1);

	for (size_t i = 0; i < size; i += 2)
		bytes[i] = 0x22;
	return (struct bytes){ bytes, size };
}

TEST(bombs_are_refused_with_the_limit)
{
	CLEANUP(bytes_free) struct bytes plain = empty_locations(33 * MIB);
	CLEANUP(freep) unsigned char *packed = malloc(MIB);
	z_stream stream = {
		.next_in = plain.at, .avail_in = plain.size, .next_out = packed, .avail_out = MIB
	};

	assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY), Z_OK);
	assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
	deflateEnd(&stream);
	assert_refused(packed, stream.total_out, "expands past 32 MiB");
	assert_refused(plain.at, 2 * MIB, "24 times its size");
}

TEST(what_we_compress_is_never_taken_for_a_bomb)
{
	CLEANUP(bytes_free) struct bytes plain = empty_locations(33 * MIB);
	CLEANUP(bytes_free) struct bytes packed = {}, back = {};

	assert_int_equal(gzip_compress(plain.at, plain.size, &packed.at, &packed.size), 0);
	assert_int_equal(gzip_expand(packed.at, packed.size, &back.at, &back.size, NULL), 0);
	assert_int_equal(back.size, plain.size);
	assert_true(memcmp(back.at, plain.at, plain.size) == 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_profile_comes_back_as_it_was_gzipped_or_not),
		cmocka_unit_test(contrasts_delays_and_the_topology_come_back_as_they_were),
		cmocka_unit_test(the_stored_profile_of_version_1_still_opens_whole),
		cmocka_unit_test(a_file_labels_its_samples_with_their_unit),
		cmocka_unit_test(a_kernel_frame_is_stored_at_its_own_address_within_its_mapping),
		cmocka_unit_test(
			portable_names_stay_distinct_where_events_differ_in_punctuation_alone),
		cmocka_unit_test(a_file_that_is_cut_short_anywhere_is_refused),
		cmocka_unit_test(a_flipped_bit_in_a_gzipped_file_is_refused_or_harmless),
		cmocka_unit_test(other_kinds_of_file_are_named),
		cmocka_unit_test(a_comment_that_makes_no_sense_is_refused_by_its_part),
		cmocka_unit_test(keys_that_a_later_release_adds_are_passed_over),
		cmocka_unit_test(samples_that_were_changed_or_point_nowhere_are_refused),
		cmocka_unit_test(bombs_are_refused_with_the_limit),
		cmocka_unit_test(what_we_compress_is_never_taken_for_a_bomb),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
