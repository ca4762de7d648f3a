// SPDX-License-Identifier: BSD-2-Clause
#include "bench/run/provenance.h"

#include <limits.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/append.h"
#include "bench/run/run.h"

/* A virtual machine's name for its CPU may be just "Intel Xeon", and Arm has numbers alone. */
static const char *const numbers[] = { "cpu family", "model", "CPU implementer", "CPU part" };

/* The value on a line of /proc/cpuinfo, if the line has this key. */
static const char *value_of(const char *line, const char *key)
{
	const char *rest = after_prefix(line, key);

	rest = rest ? after_prefix(rest + strspn(rest, " \t"), ":") : NULL;
	return rest ? rest + strspn(rest, " ") : NULL;
}

static void describe_model(const char *root, int cpu, const char *fallback, char *text, size_t size)
{
	char path[PATH_MAX], name[128] = "", details[96] = "";
	CLEANUP(fclosep) FILE *file = NULL;
	CLEANUP(freep) char *line = NULL;
	size_t room = 0;
	long current = -1;

	snprintf(path, sizeof(path), "%s/proc/cpuinfo", root);
	file = fopen(path, "re");
	while (file && current <= cpu && getline(&line, &room, file) > 0) {
		line[strcspn(line, "\n")] = '\0';
		if (value_of(line, "processor"))
			current = strtol(value_of(line, "processor"), NULL, 10);
		if (current == cpu && value_of(line, "model name"))
			snprintf(name, sizeof(name), "%s", value_of(line, "model name"));
		for (size_t i = 0; current == cpu && i < ARRAY_SIZE(numbers); i++) {
			if (value_of(line, numbers[i]))
				append(details, sizeof(details), "%s%s", *details ? "-" : "",
				       value_of(line, numbers[i]));
		}
	}
	append(text, size, "%s", *name ? name : fallback);
	if (*details)
		append(text, size, " (%s)", details);
}

void provenance_fill(struct bench *bench, const struct machine *machine,
		     const struct cpu_list *cpus)
{
	struct utsname system = {};
	time_t now = time(NULL);
	struct tm utc = {};

	uname(&system);
	gmtime_r(&now, &utc);
	strftime(bench->time, sizeof(bench->time), "%Y-%m-%dT%H:%M:%SZ", &utc);
	snprintf(bench->host, sizeof(bench->host), "%s", system.nodename);
	snprintf(bench->kernel, sizeof(bench->kernel), "%s", system.release);
	snprintf(bench->version, sizeof(bench->version), "%s", CACHEBLAME_VERSION);
	describe_model(machine->root, cpu_list_next(cpus, -1), system.machine, bench->cpu,
		       sizeof(bench->cpu));
	for (int kind = 0; machine->nr_kinds > 1 && kind < machine->nr_kinds; kind++) {
		struct cpu_list used = machine->kinds[kind].cpus;

		cpu_list_intersect(&used, cpus);
		if (cpu_list_count(&used))
			append(bench->cpu, sizeof(bench->cpu), " %s", machine->kinds[kind].pmu);
	}
}

void provenance_find_commit(struct bench *bench, const struct launch_settings *settings)
{
	static char *const describe[] = {
		"git", "describe", "--always", "--dirty", "--abbrev=64", "--exclude=*", NULL,
	};

	if (first_line_of(describe, settings, bench->commit, sizeof(bench->commit), NULL))
		bench->commit[0] = '\0';
}
