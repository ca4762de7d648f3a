// SPDX-License-Identifier: BSD-2-Clause
#include "collect/live/spare_programs.h"

#include "collect/live/libbpf_log.h"
#include "collect/live/skeleton.h"

#define ZEROES_PER_CALL (256 << 10)

static int clear_array(const struct bpf_map *map)
{
	uint32_t length = bpf_map__max_entries(map), size = bpf_map__value_size(map);
	uint32_t batch = MIN(howmany(ZEROES_PER_CALL, size), length);
	CLEANUP(freep) uint32_t *keys = calloc(batch, sizeof(*keys));
	CLEANUP(freep) void *zeroes = calloc(batch, size);
	int ret = keys && zeroes ? 0 : -ENOMEM;

	for (uint32_t first = 0; !ret && first < length; first += batch) {
		uint32_t count = MIN(batch, length - first);

		for (uint32_t i = 0; i < count; i++)
			keys[i] = first + i;
		ret = bpf_map_update_batch(bpf_map__fd(map), keys, zeroes, &count, NULL);
	}
	return ret;
}

static int delete_entry(const void *key, const void *value UNUSED, void *map)
{
	return bpf_map_delete_elem(*(int *)map, key);
}

static int skip_record(void *context UNUSED, void *record UNUSED, size_t size UNUSED)
{
	return 0;
}

static int clear_ring(int map)
{
	struct ring_buffer *ring = ring_open(map, skip_record, NULL);
	int ret = ring ? ring_buffer__consume(ring) : -errno;

	ring_buffer__free(ring);
	return MIN(ret, 0);
}

static int clear_stack_rings(const struct stack_rings *rings)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < rings->len; i++)
		ret = clear_ring(rings->fds[i]);
	return ret;
}

/* By the kind of map, so that a new map needs nothing here. */
static int clear_map(const struct programs *programs, const struct bpf_map *map)
{
	int fd = bpf_map__fd(map);

	if (bpf_map__map_flags(map) & BPF_F_RDONLY_PROG || fd == programs->maps.counters)
		return 0;
	/* Variables with first values of their own could not be set back. */
	if (bpf_map__is_internal(map) && map != programs->skeleton->maps.bss)
		return -EOPNOTSUPP;
	switch (bpf_map__type(map)) {
	case BPF_MAP_TYPE_ARRAY:
		return clear_array(map);
	case BPF_MAP_TYPE_HASH:
		return map_for_each(fd, bpf_map__key_size(map), bpf_map__value_size(map),
				    delete_entry, &fd);
	case BPF_MAP_TYPE_RINGBUF:
		return clear_ring(fd);
	case BPF_MAP_TYPE_ARRAY_OF_MAPS:
		return clear_stack_rings(&programs->stack_rings);
	default:
		return -EOPNOTSUPP;
	}
}

static int clear_maps(struct programs *programs)
{
	QUIET_LIBBPF;
	struct bpf_map *map;

	programs->epoch = 0;
	bpf_object__for_each_map(map, programs->skeleton->obj)
	{
		int ret = clear_map(programs, map);

		if (ret)
			return ret;
	}
	return 0;
}

void spare_programs_put(struct spare_programs *spares, struct programs *programs)
{
	uint32_t nr_slots = bpf_map__max_entries(programs->skeleton->maps.counters);

	/* Or a counter that the owner replaces would live on here, and hold its place on the PMU.
	 */
	for (uint32_t slot = 0; slot < nr_slots; slot++)
		bpf_map_delete_elem(programs->maps.counters, &slot);
	if (spares->at[0].skeleton) {
		programs_close(&spares->at[1]);
		spares->at[1] = spares->at[0];
	}
	spares->at[0] = *programs;
	*programs = (struct programs){};
}

static bool fits(const struct programs *spare, const struct config *config,
		 const struct program_sizes *sizes)
{
	return spare->skeleton && !memcmp(&spare->config, config, sizeof(*config)) &&
	       !memcmp(&spare->sizes, sizes, sizeof(*sizes));
}

int spare_programs_load(struct spare_programs *spares, struct programs *programs,
			const struct program_sizes *sizes, struct cacheblame_error *err)
{
	for (size_t i = 0; spares && i < ARRAY_SIZE(spares->at); i++) {
		struct programs *spare = &spares->at[i];

		if (!fits(spare, &programs->config, sizes))
			continue;
		if (clear_maps(spare) || programs_restart(spare, NULL)) {
			programs_close(spare);
			break;
		}
		*programs = *spare;
		*spare = (struct programs){};
		return 0;
	}
	return programs_load(programs, sizes, err);
}

void spare_programs_free(struct spare_programs *spares)
{
	for (size_t i = 0; spares && i < ARRAY_SIZE(spares->at); i++)
		programs_close(&spares->at[i]);
	free(spares);
}
