// SPDX-License-Identifier: BSD-2-Clause
#include "base/cpu_list.h"

#include <ctype.h>
#include <limits.h>
#include <sched.h>

#include "base/sysfile.h"

int cpu_list_next(const struct cpu_list *list, int cpu)
{
	for (cpu++; cpu < CPU_LIMIT; cpu = (cpu | 63) + 1) {
		uint64_t rest = list->words[cpu / 64] >> cpu % 64;

		if (rest)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}

int cpu_list_last(const struct cpu_list *list)
{
	int last = -1;

	cpu_list_for_each(cpu, list)
		last = cpu;
	return last;
}

int cpu_list_count(const struct cpu_list *list)
{
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(list->words); i++)
		count += __builtin_popcountll(list->words[i]);
	return count;
}

void cpu_list_intersect(struct cpu_list *list, const struct cpu_list *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(list->words); i++)
		list->words[i] &= other->words[i];
}

/* Consumes one CPU number. Returns -1 if there is none. */
static int parse_cpu(const char **at)
{
	unsigned long cpu;
	char *end;

	*at += strspn(*at, " ");
	if (!isdigit((unsigned char)**at))
		return -1;
	cpu = strtoul(*at, &end, 10);
	*at = end + strspn(end, " ");
	return cpu < CPU_LIMIT ? (int)cpu : -1;
}

static bool parse_ranges(const char *at, struct cpu_list *list)
{
	for (;; at++) {
		int first = parse_cpu(&at), last = first;

		if (*at == '-') {
			at++;
			last = parse_cpu(&at);
		}
		if (first < 0 || last < first)
			return false;
		for (int cpu = first; cpu <= last; cpu++)
			cpu_list_add(list, cpu);
		if (*at != ',')
			return *at == '\0';
	}
}

int cpu_list_parse(const char *text, struct cpu_list *list, struct cacheblame_error *err)
{
	*list = (struct cpu_list){};
	if (parse_ranges(text, list))
		return 0;
	return with_remedy(err, fail_usage(err, "'%s' is not a CPU list", text),
			   "write numbers below %d and rising ranges, such as 0-3,8", CPU_LIMIT);
}

int cpu_list_read(const char *path, struct cpu_list *list, struct cacheblame_error *err)
{
	char text[CPU_LIMIT * 3]; /* every other CPU, at five characters each */
	int ret = sysfile_read(text, sizeof(text), "%s", path);

	*list = (struct cpu_list){};
	if (ret)
		return fail_errno(err, ret, "cannot read %s", path);
	if (text[0] && !parse_ranges(text, list))
		return fail(err, -EINVAL, "%s does not hold a CPU list", path);
	return 0;
}

int cpu_list_of_system(const char *root, const char *name, struct cpu_list *list,
		       struct cacheblame_error *err)
{
	char path[PATH_MAX];
	int ret;

	snprintf(path, sizeof(path), "%s/sys/devices/system/cpu/%s", root, name);
	ret = cpu_list_read(path, list, err);
	return ret ? with_remedy(err, ret, "mount sysfs: mount -t sysfs sysfs /sys") : 0;
}

const char *cpu_list_format(const struct cpu_list *list, char *text, size_t size)
{
	size_t used = 0;

	text[0] = '\0';
	cpu_list_for_each(cpu, list) {
		const char *comma = used ? "," : "";
		int first = cpu;

		if (size - used < sizeof(",8190-8191,...")) {
			snprintf(text + used, size - used, "%s...", comma);
			break;
		}
		while (cpu_list_has(list, cpu + 1))
			cpu++;
		used += snprintf(text + used, size - used, "%s%d", comma, first);
		if (cpu > first)
			used += snprintf(text + used, size - used, "-%d", cpu);
	}
	return text;
}

int cpu_list_get_affinity(struct cpu_list *list)
{
	return sched_getaffinity(0, sizeof(list->words), (cpu_set_t *)list->words) ? -errno : 0;
}

int cpu_list_set_affinity(const struct cpu_list *list)
{
	const cpu_set_t *set = (const cpu_set_t *)list->words;

	return sched_setaffinity(0, sizeof(list->words), set) ? -errno : 0;
}
