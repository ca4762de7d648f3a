// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/process/proc.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/sysfile.h"

/* In /proc/PID/stat, counted from the name. */
#define FIELDS_BEFORE_START_TIME 20

int proc_open(int tid, int flags, const char *name)
{
	char path[96];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	fd = open(path, flags | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

static FILE *open_text(int tid, const char *name)
{
	char path[64];

	if (tid == PROC_SELF)
		snprintf(path, sizeof(path), "/proc/self/%s", name);
	else
		snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	return fopen(path, "re");
}

/* Returns whether the task's PID namespace is that of /proc. */
static bool read_status(FILE *status, struct proc_identity *identity)
{
	CLEANUP(freep) char *line = NULL;
	size_t capacity = 0;
	bool nested = false;

	while (getline(&line, &capacity, status) > 0) {
		const char *last = strrchr(line, '\t');

		if (last && (after_prefix(line, "Tgid:") || after_prefix(line, "NStgid:")))
			identity->inner_pid = (int)strtol(last, NULL, 10);
		if (last && after_prefix(line, "NStgid:") && last != strchr(line, '\t'))
			nested = true;
		/* The last of the four ids is the one that new files get. */
		if (last && after_prefix(line, "Uid:"))
			identity->uid = strtoul(last, NULL, 10);
	}
	return !nested;
}

bool proc_is_ours(void)
{
	CLEANUP(fclosep) FILE *status = open_text(PROC_SELF, "status");
	struct proc_identity identity = {};

	return status && read_status(status, &identity);
}

int proc_read_identity(int tid, struct proc_identity *identity)
{
	CLEANUP(fclosep) FILE *status = open_text(tid, "status");
	const char *field;
	char text[2048];
	int ret;

	if (!status)
		return -errno;
	read_status(status, identity);
	ret = sysfile_read(text, sizeof(text), "/proc/%d/stat", tid);
	if (ret)
		return ret;
	field = strrchr(text, ')');
	for (int i = 0; field && i < FIELDS_BEFORE_START_TIME; i++)
		field = strchr(field + 1, ' ');
	if (!field || !identity->inner_pid)
		return -ESRCH;
	identity->started_ns = strtoull(field, NULL, 10) * (NS_PER_S / sysconf(_SC_CLK_TCK));
	return 0;
}

static int check_memory(int tid)
{
	CLEANUP(closep) int fd = proc_open(tid, O_PATH, "exe");

	return fd < 0 ? fd : tid;
}

int proc_live_thread(int pid)
{
	CLEANUP(closedirp) DIR *tasks = NULL;
	const struct dirent *entry;
	int tid = check_memory(pid);
	char path[32];

	if (tid != -ENOENT)
		return tid;
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	tasks = opendir(path);
	while (tasks && tid < 0 && (entry = readdir(tasks)))
		tid = check_memory((int)strtol(entry->d_name, NULL, 10));
	return tid;
}

static uint64_t inode_behind(int tid, const char *link)
{
	CLEANUP(closep) int fd = proc_open(tid, O_PATH, link);
	struct stat status;

	return fd < 0 || fstat(fd, &status) ? 0 : status.st_ino;
}

uint64_t proc_program_inode(int tid)
{
	return inode_behind(tid, "exe");
}

struct mapped_range proc_identify_segment(int tid, struct mapped_range range)
{
	uint64_t namespace;

	if (!range.is_shared || !after_prefix(range.path, "/SYSV"))
		return range;
	namespace = tid ? inode_behind(tid, "ns/ipc") : 0;
	range.id = (struct inode_id){ namespace, namespace ? range.id.inode + 1 : 0, 0 };
	return range;
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
static bool parse_mapping(char *line, struct mapped_range *range)
{
	unsigned int major, minor;
	char *at;

	range->start = strtoull(line, &at, 16);
	if (*at != '-')
		return false;
	range->end = strtoull(at + 1, &at, 16);
	if (strnlen(at, 6) < 6)
		return false;
	range->is_data = at[3] != 'x';
	range->is_shared = at[4] == 's';
	range->offset = strtoull(at + 5, &at, 16);
	major = strtoul(at, &at, 16);
	if (*at != ':')
		return false;
	minor = strtoul(at + 1, &at, 16);
	range->id = (struct inode_id){ makedev(major, minor), strtoull(at, &at, 10), 0 };
	at[strcspn(at, "\n")] = '\0';
	range->path = at + strspn(at, " ");
	return true;
}

static int read_maps(int tid, bool with_data,
		     int (*visit)(void *context, const struct mapped_range *range), void *context)
{
	CLEANUP(fclosep) FILE *maps = open_text(tid, "maps");
	CLEANUP(freep) char *line = NULL;
	struct mapped_range range;
	size_t capacity = 0;
	int ret = 0;

	if (!maps)
		return -errno;
	while (!ret && getline(&line, &capacity, maps) > 0) {
		if (parse_mapping(line, &range) && (with_data || !range.is_data))
			ret = visit(context, &range);
	}
	return ret;
}

int proc_for_each_range(int tid, int (*visit)(void *context, const struct mapped_range *range),
			void *context)
{
	return read_maps(tid, true, visit, context);
}

int proc_for_each_mapping(int tid, int (*visit)(void *context, const struct mapped_range *range),
			  void *context)
{
	return read_maps(tid, false, visit, context);
}

static uint64_t field_kib(const char *line, const char *name)
{
	return strtoull(after_prefix(line, name) ?: "0", NULL, 10);
}

int proc_huge_percent(int tid, uint64_t start, uint64_t end)
{
	CLEANUP(fclosep) FILE *smaps = open_text(tid, "smaps");
	CLEANUP(freep) char *line = NULL;
	struct mapped_range range = {}, next;
	uint64_t resident = 0, huge = 0;
	size_t capacity = 0;

	while (smaps && range.start < end && getline(&line, &capacity, smaps) > 0) {
		uint64_t hugetlb =
			field_kib(line, "Shared_Hugetlb:") + field_kib(line, "Private_Hugetlb:");

		if (parse_mapping(line, &next))
			range = next;
		if (range.end <= start)
			continue;
		resident += hugetlb + field_kib(line, "Rss:");
		huge += hugetlb + field_kib(line, "AnonHugePages:") +
			field_kib(line, "ShmemPmdMapped:") + field_kib(line, "FilePmdMapped:");
	}
	return resident ? (int)(100 * huge / resident) : -1;
}

int proc_reading_add(void *reading, const struct mapped_range *range)
{
	struct proc_reading *into = reading;
	struct mapped_range kept = *range;

	kept.path = dict_intern(&into->paths, range->path);
	return kept.path ? array_append(&into->ranges, kept) : -ENOMEM;
}

void proc_reading_free(struct proc_reading *reading)
{
	array_free(&reading->ranges);
	dict_free(&reading->paths);
}
