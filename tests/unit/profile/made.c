// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "tests/unit/profile/made.h"

#include "base/clock.h"

#define SLICE_AGES 8 /* the ages that a slice of 2.1 ms fills */

struct profile *made_profile(void)
{
	static const struct event_info events[] = {
		[MADE_MISSES] = { .name = "cache-misses",
				  .encoding = "hardware/3",
				  .meaning = "last-level cache misses",
				  .level = LEVEL_LLC,
				  .role = ROLE_MISS,
				  .subset_of = MADE_ACCESSES,
				  .sampled = true },
		[MADE_ACCESSES] = { .name = "cache-references",
				    .encoding = "hardware/2",
				    .meaning = "last-level cache accesses",
				    .level = LEVEL_LLC,
				    .role = ROLE_ACCESS,
				    .subset_of = -1,
				    .sampled = true },
		[MADE_INSTRUCTIONS] = { .name = "instructions",
					.encoding = "hardware/1",
					.meaning = "instructions retired",
					.role = ROLE_INSTRUCTIONS,
					.subset_of = -1 },
	};
	struct profile *profile = profile_new(snapshot_new(events, MADE_EVENTS));
	struct snapshot *snapshot;

	assert_non_null(profile);
	profile->recording = (struct recording){ .mode = CACHEBLAME_MODE_BOTH,
						 .unwind = CACHEBLAME_UNWIND_FP,
						 .target = "a made-up service",
						 .host = "example",
						 .kernel = "6.1",
						 .cpu_model = "none" };
	snapshot = profile->snapshot;
	snapshot->wall_ns = 1700000000 * NS_PER_S;
	snapshot->duration_ns = NS_PER_S;
	snapshot->slot_ns = 100 * NS_PER_MS;
	snapshot->nr_cpus = 8;
	snapshot->has_waits = true;
	snapshot->sampling[MADE_MISSES] =
		(struct sampling){ .period = MADE_PERIOD, .has_reload = true, .has_blame = true };
	snapshot->sampling[MADE_ACCESSES].period = MADE_PERIOD;
	return profile;
}

struct owner made_process(int pid, const char *comm, const char *cgroup)
{
	struct owner owner = owner_of_kind(CACHEBLAME_KIND_TASK);

	owner.pid = pid;
	owner.start_ns = 1000 * (uint64_t)pid;
	owner.comm = comm;
	owner.cgroup = cgroup;
	return owner;
}

static const struct location *made_location(struct profile *profile, char *text)
{
	bool kernel = after_prefix(text, "k:");
	struct code_name name = { .path = kernel ? "[kernel]" : "/usr/bin/service",
				  .build_id = kernel ? "" : "0123abcd",
				  .kernel = kernel,
				  .named = true,
				  .nr_lines = 1 };
	uint64_t offset = 0;

	text += kernel ? 2 : 0;
	for (const char *at = text; *at; at++) {
		name.nr_lines += *at == '+';
		offset = (offset * 31 + (unsigned char)*at) % 0x100000;
	}
	for (size_t i = name.nr_lines; i--;) {
		char *line = strsep(&text, "+");

		name.lines[i].function = strsep(&line, ":");
		name.lines[i].source = line ? "src/service.c" : NULL;
		name.lines[i].line = line ? atoi(line) : 0;
	}
	return profile_location(profile, &name, offset);
}

const struct stack *made_stack(struct profile *profile, const char *frames, enum stack_end end)
{
	const struct location *leaf_first[64];
	size_t at = ARRAY_SIZE(leaf_first);
	char text[512], *rest = text;

	snprintf(text, sizeof(text), "%s", frames);
	while (*frames && rest)
		leaf_first[--at] = made_location(profile, strsep(&rest, " "));
	return profile_stack(profile, &leaf_first[at], ARRAY_SIZE(leaf_first) - at, end);
}

void made_samples(struct profile *profile, struct owner owner, const struct stack *stack,
		  size_t event, uint64_t samples)
{
	struct sample_sum *sum = &profile_samples(
		profile, (struct site_key){ .owner = owner, .stack = stack })[event];
	struct count *count = &snapshot_task(profile->snapshot, owner)->counts[event];

	sum->samples += samples;
	sum->weight += samples * MADE_PERIOD;
	profile->snapshot->sampling[event].samples += samples;
	profile->snapshot->sampling[event].weight += samples * MADE_PERIOD;
	count->raw += samples * MADE_PERIOD;
	count->covered_ns = NS_PER_S;
}

static struct curve_key curve_key_of(const struct site_key *key)
{
	return (struct curve_key){ key->owner, MADE_MISSES,
				   key->preempted | (key->migrated ? WAIT_MIGRATED : 0) };
}

void made_waits(struct profile *profile, struct made_waits waits)
{
	struct usage *usage = snapshot_task(profile->snapshot, waits.key.owner);
	struct wait_sum *wait = profile_wait(profile, waits.key);
	uint64_t slice_ns = age_bucket_start_ns(SLICE_AGES);
	struct curve curve = {};

	for (int age = 0; age < SLICE_AGES; age++) {
		curve.time_ns[age] =
			waits.waits * (age_bucket_start_ns(age + 1) - age_bucket_start_ns(age));
		curve.misses[age] = MADE_STEADY * curve.time_ns[age] / slice_ns +
				    (age ? 0 : waits.waits * waits.reload);
		curve.samples[age] = curve.misses[age] / MADE_PERIOD;
	}
	if (profile_nr_curves(profile)) {
		curve_add(snapshot_curve(profile->snapshot, curve_key_of(&waits.key)), &curve);
		curve_add(&wait->curves[0], &curve);
	}
	wait->samples += waits.waits;
	wait->waits += waits.waits;
	wait->off_cpu_ns += waits.waits * NS_PER_MS;
	usage->switches += waits.waits;
	usage->off_cpu_ns += waits.waits * NS_PER_MS;
	usage->on_cpu_ns += waits.waits * slice_ns;
}

static void add_pressure(struct profile *profile, struct owner owner, bool in_target,
			 uint64_t misses, int nr_slots)
{
	for (int slot = 0; slot < nr_slots; slot++) {
		const struct pressure_key key = { owner, "0-7", slot * profile->snapshot->slot_ns,
						  MADE_MISSES, in_target };

		*snapshot_pressure(profile->snapshot, key) =
			(struct pressure){ misses / nr_slots, misses / nr_slots / MADE_PERIOD };
	}
}

static void add_web(struct profile *profile, struct owner web, struct owner batch,
		    struct owner logger)
{
	const struct stack *lookup =
		made_stack(profile, "main:5 serve:21 find:40+lookup:12", STACK_COMPLETE);
	const struct stack *parse = made_stack(profile, "main:5 serve:20 parse:31", STACK_COMPLETE);
	const struct site_key preempted = {
		.owner = web,
		.stack = made_stack(profile, "main:5 serve:21 k:irq_exit k:schedule",
				    STACK_COMPLETE),
		.preempted = true
	};
	const struct site_key slept = {
		.owner = web,
		.stack = made_stack(profile, "main:4 poll k:do_poll k:schedule", STACK_COMPLETE)
	};

	made_samples(profile, web, lookup, MADE_MISSES, 30720);
	made_samples(profile, web, lookup, MADE_ACCESSES, 61440);
	made_samples(profile, web, parse, MADE_MISSES, 15360);
	made_samples(profile, web, parse, MADE_ACCESSES, 153600);
	made_samples(profile, web,
		     made_stack(profile, "read k:vfs_read k:copy_to_user", STACK_BROKEN_CHAIN),
		     MADE_MISSES, 5120);
	made_waits(profile, (struct made_waits){ preempted, 1000, 256 });
	made_waits(profile, (struct made_waits){ slept, 1000, 0 });
	snapshot_votes(profile->snapshot, (struct votes_key){ curve_key_of(&preempted), batch })
		->misses[0] = 9000;
	snapshot_votes(profile->snapshot, (struct votes_key){ curve_key_of(&preempted), logger })
		->misses[0] = 1000;
}

struct profile *made_story(void)
{
	const struct owner web = made_process(100, "web", "/services/web.service");
	const struct owner batch = made_process(200, "batch", "/jobs/batch");
	const struct owner logger = made_process(300, "logger", "/services/logger.service");
	struct profile *profile = made_profile();
	const struct site_key idling = { .owner = logger,
					 .stack = made_stack(profile, "k:pipe_read k:schedule",
							     STACK_STILL_WAITING) };
	struct curve *running = snapshot_curve(
		profile->snapshot, (struct curve_key){ batch, MADE_MISSES, WAIT_UNSEEN });

	add_web(profile, web, batch, logger);
	made_samples(profile, batch, made_stack(profile, "main:5 scan:70", STACK_COMPLETE),
		     MADE_MISSES, 100000);
	running->time_ns[AGE_BUCKETS - 1] = NS_PER_S / 2;
	running->misses[AGE_BUCKETS - 1] = 1000000;
	running->samples[AGE_BUCKETS - 1] = 100000;
	made_samples(profile, logger, made_stack(profile, "main:5 flush", STACK_COMPLETE),
		     MADE_MISSES, 3);
	made_waits(profile, (struct made_waits){ idling, 1, 0 });
	add_pressure(profile, web, true, 512000, 10);
	add_pressure(profile, batch, false, 1000000, 5);
	return profile;
}

uint64_t made_random(uint64_t *seed, uint64_t below)
{
	*seed = *seed * 6364136223846793005 + 1442695040888963407;
	return (*seed >> 16) % below;
}

/* From few seeds, so that names repeat. Never empty. */
static const char *random_name(struct profile *profile, uint64_t seed)
{
	static const char *const pieces[] = { "a",  "\\",      "\\x41", ";",	    "\n", "\"",
					      "=1", "\033[2J", "\xff",	"\xc3\xa9", " ",  "," };
	char name[64] = "";

	for (uint64_t used = 0, left = 1 + made_random(&seed, 5); left; left--) {
		if (made_random(&seed, 3))
			used += snprintf(name + used, sizeof(name) - used, "%s",
					 pieces[made_random(&seed, ARRAY_SIZE(pieces))]);
		else
			name[used++] = (char)(1 + made_random(&seed, 255));
	}
	return dict_intern(&profile->snapshot->strings, name);
}

static const struct location *random_location(struct profile *profile, uint64_t seed, bool kernel)
{
	struct code_name name = { .path = random_name(profile, made_random(&seed, 3)),
				  .build_id = made_random(&seed, 2) ? "ab12" : "",
				  .kernel = kernel,
				  .named = made_random(&seed, 4),
				  .nr_lines = 1 + made_random(&seed, 3) };

	for (size_t i = 0; i < name.nr_lines; i++) {
		struct source_line *line = &name.lines[i];

		line->function = random_name(profile, made_random(&seed, 40));
		line->system_name = made_random(&seed, 2) ? random_name(profile, seed) : NULL;
		line->source = made_random(&seed, 2) ? random_name(profile, seed) : NULL;
		line->line = made_random(&seed, 2) ? made_random(&seed, 1ULL << 32) : 0;
		line->column = made_random(&seed, 3);
		line->home = made_random(&seed, 2) ? line->source : random_name(profile, seed + 1);
		line->home_line = made_random(&seed, 3);
		line->ordinal = made_random(&seed, 3);
	}
	if (!kernel && made_random(&seed, 2))
		name.segment = (struct code_segment){ 0x401000, 0x500000, 0x1000 };
	return profile_location(profile, &name, seed);
}

static struct site_key random_site(struct profile *profile, uint64_t *seed)
{
	size_t nr_kernel = made_random(seed, 3), depth = nr_kernel + made_random(seed, 8);
	int pid = (int)made_random(seed, 8) - 1;
	struct site_key key = { .owner = owner_of_kind(CACHEBLAME_KIND_TASK) };
	const struct location *frames[16];

	for (size_t i = 0; i < depth; i++)
		frames[i] = random_location(profile, made_random(seed, 30), i < nr_kernel);
	key.stack = profile_stack(profile, frames, depth, made_random(seed, STACK_ENDS));
	if (pid >= 0)
		key.owner = made_process(pid, pid == 1 ? "" : random_name(profile, pid),
					 pid == 2 ? NULL : random_name(profile, pid % 2));
	else
		key.owner.kind = made_random(seed, CACHEBLAME_KIND_MIGRATION);
	return key;
}

struct profile *made_random_profile(uint64_t seed, size_t nr_sites)
{
	struct profile *profile = made_profile();
	struct snapshot *snapshot = profile->snapshot;

	for (size_t i = 0; i < nr_sites; i++) {
		struct site_key key = random_site(profile, &seed);
		struct owner on_cpu = key.owner;

		made_samples(profile, key.owner, key.stack, made_random(&seed, 2),
			     1 + made_random(&seed, 1000));
		if (made_random(&seed, 2))
			continue;
		key.preempted = made_random(&seed, 2);
		key.migrated = made_random(&seed, 2);
		made_waits(profile, (struct made_waits){ key, 1 + made_random(&seed, 9),
							 made_random(&seed, 300) });
		snapshot_votes(snapshot, (struct votes_key){ curve_key_of(&key),
							     random_site(profile, &seed).owner })
			->misses[made_random(&seed, 2) * (AGE_BUCKETS - 1)] += 100;
		add_pressure(profile, key.owner, made_random(&seed, 2), 900, 3);
		on_cpu.cpu = (int)made_random(&seed, 2);
		snapshot_cpu(snapshot, on_cpu)->counts[MADE_INSTRUCTIONS].uncovered_ns += 7;
		/* The first two must agree with the samples and the waits. */
		for (int quantity = QUANTITY_RUNQUEUE; quantity < NR_QUANTITIES; quantity++) {
			snapshot_task(snapshot, key.owner)->quantities[quantity] += 1 + quantity;
			snapshot_cpu(snapshot, on_cpu)->quantities[quantity] += 100 + quantity;
		}
	}
	snprintf(profile->recording.target, sizeof(profile->recording.target), "%s",
		 random_name(profile, seed));
	snapshot->lost[made_random(&seed, LOSS_KINDS)] = 5;
	snapshot->cost_loader_ns = made_random(&seed, 1000);
	assert_int_equal(
		warnings_add(&snapshot->warnings, "made", "%s", random_name(profile, seed)), 0);
	return profile;
}
