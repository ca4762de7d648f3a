// SPDX-License-Identifier: BSD-2-Clause
/*
 * floor OBJECT PROGRAM EVENTS: keeps a program of floor.bpf.c attached, with two events to read,
 * and echoes its standard input until that ends.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>

#include "collect/live/bank.h"

#define COUNTERS 2

static void install_counters(struct bank *bank, const struct bpf_map *map)
{
	struct cacheblame_error error;

	cpu_list_for_each(cpu, &bank->cpus) {
		int ret = bank_open_cpu(bank, cpu, &error);

		if (ret && ret != -ENODEV)
			errx(1, "%s", error.message);
		for (int counter = 0; !ret && counter < COUNTERS; counter++) {
			int slot = cpu * COUNTERS + counter, fd = bank_fd(bank, cpu, counter);

			if (bpf_map_update_elem(bpf_map__fd(map), &slot, &fd, BPF_ANY))
				err(1, "cannot install a counter");
		}
	}
}

int main(int argc, char **argv)
{
	struct bpf_object *object = argc == 4 ? bpf_object__open(argv[1]) : NULL;
	struct cacheblame_error error;
	struct bpf_map *map;
	struct bank *bank;
	char byte;

	if (!object)
		errx(2, "usage: floor OBJECT PROGRAM EVENTS");
	if (bank_new(argv[3], NULL, SAMPLE_NOTHING, &bank, &error))
		errx(1, "%s", error.message);
	if (bank->nr_counters != COUNTERS)
		errx(1, "%s are not %d events that work here", argv[3], COUNTERS);
	map = bpf_object__find_map_by_name(object, "counters");
	if (bpf_map__set_max_entries(map, bank->nr_cpus * COUNTERS) || bpf_object__load(object))
		errx(1, "cannot load %s", argv[1]);
	install_counters(bank, map);
	if (!bpf_program__attach(bpf_object__find_program_by_name(object, argv[2])))
		errx(1, "cannot attach %s", argv[2]);

	while (read(STDIN_FILENO, &byte, 1) == 1 && write(STDOUT_FILENO, &byte, 1) == 1)
		continue;
	bank_release(bank);
	return 0;
}
