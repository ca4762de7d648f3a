// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "tests/unit/analysis/scene.h"

#include <math.h>

#include "base/clock.h"
#include "collect/activity_log.h"

#define SLOTS 500
#define SLOTS_BETWEEN_DRAINS 50
#define HOG_MISSES 100000
#define OWN_MISSES_PER_WORK 0.001
#define NS_PER_MISS 100

struct player {
	struct scene scene;
	struct snapshot *snapshot;
	struct activity_log log;
	uint64_t slot;
	bool hog, bystander, surging;
	double coldness;
	struct activity served, caused;
};

static double uniform(struct player *player, double least, double most)
{
	return least + (most - least) * (double)made_random(&player->scene.seed, 1 << 20) / 0x1p20;
}

static void advance(struct player *player, enum presence_pattern pattern, bool *active)
{
	if (pattern == COMES_AND_GOES)
		*active ^= uniform(player, 0, 1) < 0.25;
	else
		*active = pattern == STEADY || (pattern == WITH_SURGES && player->surging);
}

static void charge(struct player *player, struct owner owner, struct activity activity)
{
	const struct activity_record record = { owner,
						activity,
						player->slot,
						MADE_MISSES,
						.unit = player->scene.unit,
						.in_target = owner.pid == SCENE_WEB.pid };
	struct usage *usage;

	assert_int_equal(activity_log_add(&player->log, record), 0);
	if (!record.in_target)
		return;
	usage = snapshot_task(player->snapshot, owner);
	usage->counts[MADE_MISSES].raw += (uint64_t)activity.misses;
	usage->on_cpu_ns += (uint64_t)activity.on_cpu_ns;
}

static void serve(struct player *player)
{
	const struct scene *scene = &player->scene;
	double work = floor(uniform(player, 0.5e6, 2e6)), usual = work * OWN_MISSES_PER_WORK;
	double own =
		usual * uniform(player, 0.7, 1.3) *
		(1 + player->surging * scene->surge + scene->drift * (double)player->slot / SLOTS);
	double caused = floor(usual * scene->harm * player->coldness * uniform(player, 0.7, 1.3));
	struct activity slot = { floor(own) + caused, .work = work };

	slot.on_cpu_ns = floor(work * uniform(player, 0.95, 1.05)) + NS_PER_MISS * slot.misses;
	charge(player, SCENE_WEB, slot);
	activity_add(&player->served, &slot);
	activity_add(&player->caused, &(struct activity){ caused, 0, NS_PER_MISS * caused });
}

static void play_slot(struct player *player)
{
	advance(player, COMES_AND_GOES, &player->surging);
	advance(player, player->scene.hog, &player->hog);
	advance(player, player->scene.bystander, &player->bystander);
	player->coldness = player->hog ? 1 : player->coldness * player->scene.lingers;
	serve(player);
	if (player->hog)
		charge(player, SCENE_HOG,
		       (struct activity){ floor(HOG_MISSES * uniform(player, 0.9, 1.1)), 1e7,
					  2e7 });
	for (int pid = 1000;
	     pid < 1010 && (double)player->slot > (1 - player->scene.crowded) * SLOTS; pid++)
		charge(player, made_process(pid, "crowd", "/crowd"),
		       (struct activity){ 2 * HOG_MISSES, 1e7, 2e7 });
	if (player->bystander)
		charge(player, SCENE_BYSTANDER,
		       (struct activity){ floor(HOG_MISSES * uniform(player, 0.01, 0.03)), 1e6,
					  1e6 });
}

struct profile *scene_play(struct scene scene, struct scene_truth *truth)
{
	struct profile *profile = made_profile();
	struct player player = { .scene = scene, .snapshot = profile->snapshot };

	profile->snapshot->duration_ns = 10 * NS_PER_S;
	activity_log_distrust(&player.log, 0);
	for (player.slot = 1; player.slot <= SLOTS; player.slot++) {
		play_slot(&player);
		if (player.slot % SLOTS_BETWEEN_DRAINS == 0)
			assert_int_equal(activity_log_compare(&player.log, player.slot,
							      player.slot == SLOTS,
							      player.snapshot),
					 0);
		/* Memory stays flat: the log forgets what no window needs. */
		assert_true(player.log.records.len <=
			    13UL * (SLOTS_BETWEEN_DRAINS + 2 * WINDOW_SLOTS));
	}
	activity_log_free(&player.log);
	if (truth)
		*truth =
			(struct scene_truth){ player.caused.misses / player.served.misses,
					      player.caused.on_cpu_ns / (player.served.on_cpu_ns -
									 player.caused.on_cpu_ns) };
	return profile;
}

struct evictor scene_verdict(const struct snapshot *snapshot, enum cacheblame_by by,
			     struct owner neighbour)
{
	CLEANUP(victims_free) struct victims victims = {};

	neighbour = owner_reduce(&neighbour, by);
	assert_int_equal(victims_estimate(&victims, snapshot, MADE_MISSES, by, RELOAD_OF_COUNTS),
			 0);
	assert_int_equal(victims.list.len, 1);
	array_for_each(evictor, &victims.list.at[0]->evictors) {
		if (owner_compare(&evictor->owner, &neighbour) == 0)
			return *evictor;
	}
	return (struct evictor){};
}

void scene_delay(struct snapshot *snapshot, struct owner holder, uint64_t ms)
{
	struct usage *usage = snapshot_task(snapshot, SCENE_WEB);

	snapshot->has_delays = snapshot->has_runqueue = true;
	usage->on_cpu_ns = MAX(usage->on_cpu_ns, NS_PER_S);
	usage->runqueue_ns += ms * NS_PER_MS;
	*snapshot_delay(snapshot, (struct delay_key){ SCENE_WEB, holder }) =
		(struct delay){ ms * NS_PER_MS, ms };
}
