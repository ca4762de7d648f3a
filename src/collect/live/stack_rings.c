// SPDX-License-Identifier: BSD-2-Clause
#include "collect/live/stack_rings.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

int stack_rings_create(struct stack_rings *rings, const struct bpf_map *first,
		       const struct bpf_map *others, size_t count)
{
	*rings = (struct stack_rings){ .len = 1, .fds = { bpf_map__fd(first) } };
	for (uint32_t shard = 1; shard < count; shard++) {
		int fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, bpf_map__name(first), 0, 0,
					bpf_map__max_entries(first), NULL);

		if (fd < 0)
			return fd;
		rings->fds[rings->len++] = fd;
		if (bpf_map_update_elem(bpf_map__fd(others), &shard, &fd, BPF_ANY))
			return -errno;
	}
	return 0;
}

void stack_rings_close(struct stack_rings *rings)
{
	while (rings->len > 1)
		closep(&rings->fds[--rings->len]);
}
