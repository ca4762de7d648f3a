// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/jit_map.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "symbols/limits.h"

/* File times are coarse, and the wall clock may have been adjusted. */
#define CLOCK_SLACK_S 2

static bool is_older_than(const struct stat *status, const struct proc_identity *process)
{
	uint64_t age_ns = sub_or_zero(clock_ns(CLOCK_BOOTTIME), process->started_ns);

	return status->st_mtime + CLOCK_SLACK_S <
	       (time_t)(sub_or_zero(clock_ns(CLOCK_REALTIME), age_ns) / NS_PER_S);
}

int jit_map_open(const struct root *root, const struct proc_identity *process)
{
	CLEANUP(closep) int fd = -1;
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), JIT_MAP_PATH, process->inner_pid);
	fd = open_regular(root_locate(root, path, REFUSE_LAST_LINK));
	if (fd < 0)
		return fd;
	if (fstat(fd, &status))
		return -errno;
	/* A second link could be one that a user made to a file which only root may read. */
	if ((status.st_uid != process->uid && status.st_uid != 0) || status.st_nlink > 1)
		return -EPERM;
	return is_older_than(&status, process) ? -ESTALE : take_fd(&fd);
}

static bool parse_hex(const char **text, uint64_t *value)
{
	char *end;

	if (!isxdigit((unsigned char)**text))
		return false;
	errno = 0;
	*value = strtoull(*text, &end, 16);
	*text = end + strspn(end, " \t");
	return !errno && *text != end;
}

/* A malformed line is skipped. */
static int add_line(struct symbol_table *table, const char *line)
{
	struct range range = { .rank = table->index.ranges.len };
	uint64_t size;

	if (!parse_hex(&line, &range.start) || !parse_hex(&line, &size) || !line[0] || !size ||
	    __builtin_add_overflow(range.start, size, &range.end))
		return 0;
	return symbol_table_add(table, range, line, strcspn(line, "\r"));
}

struct line_buffer {
	char text[SYMBOL_NAME_LIMIT];
	size_t length;
};

/* A line counts once its end is there, since the writer may be in the middle of the last one. */
static int add_block(struct symbol_table *table, struct line_buffer *line, const char *block,
		     size_t size)
{
	int ret = 0;

	for (const char *end = block + size; !ret && block < end;) {
		const char *line_end = memchr(block, '\n', end - block);
		size_t length = MIN((size_t)((line_end ? line_end : end) - block),
				    sizeof(line->text) - 1 - line->length);

		*(char *)mempcpy(line->text + line->length, block, length) = '\0';
		line->length += length;
		if (!line_end)
			break;
		ret = add_line(table, line->text);
		line->length = 0;
		block = line_end + 1;
	}
	return ret;
}

int jit_map_read(int fd, struct symbol_table *table)
{
	struct line_buffer line = {};
	char block[32 << 10];
	struct stat status;
	int ret = 0;

	if (fstat(fd, &status))
		return -errno;
	if ((uint64_t)status.st_size > JIT_FILE_LIMIT)
		return -EFBIG;
	for (off_t at = 0, got; !ret && at < status.st_size; at += got) {
		got = TEMP_FAILURE_RETRY(pread(fd, block, sizeof(block), at));
		if (!got)
			break;
		ret = got < 0 ? -errno : add_block(table, &line, block, got);
	}
	/* The lines that were not read may give the same addresses other names. */
	if (ret)
		symbol_table_free(table);
	range_index_seal(&table->index);
	return ret;
}
