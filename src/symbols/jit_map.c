// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/jit_map.h"

#include <ctype.h>
#include <zlib.h>

#include "base/clock.h"
#include "symbols/limits.h"

/* File times are coarse, and the wall clock may have been adjusted. */
#define CLOCK_SLACK_S 2
/* A file's time is that of the last tick, and ticks can be overdue. */
#define FILE_TIME_LAG_NS (50 * NS_PER_MS)
#define BLOCK_SIZE (32 << 10)
/* A file that is written anew is read anew. */
#define ALL_READS_LIMIT (4 * JIT_FILE_LIMIT)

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

/* A line that is unfinished now is read again next time. */
static int add_new_lines(struct jit_map *map, int fd, off_t size)
{
	struct line_buffer line = {};
	char block[BLOCK_SIZE];
	int ret = 0;

	for (off_t at = map->read_to, got; !ret && at < size; at += got) {
		const char *last_end;

		got = TEMP_FAILURE_RETRY(pread(fd, block, MIN(BLOCK_SIZE, size - at), at));
		if (got <= 0)
			return got ? -errno : 0;
		last_end = memrchr(block, '\n', got);
		if (last_end)
			map->read_to = at + (last_end + 1 - block);
		map->bytes_read += got;
		ret = add_block(&map->lines, &line, block, got);
	}
	return ret;
}

static uint32_t checksum_before(int fd, off_t end)
{
	uint8_t block[BLOCK_SIZE];
	off_t size = MIN(BLOCK_SIZE, end);
	ssize_t got = TEMP_FAILURE_RETRY(pread(fd, block, size, end - size));

	return crc32(0, block, MAX(got, 0));
}

/* The latest time at which the file can have been written. */
static uint64_t written_by_ns(const struct stat *status)
{
	uint64_t age_ns = sub_or_zero(clock_ns(CLOCK_REALTIME),
				      status->st_ctim.tv_sec * NS_PER_S + status->st_ctim.tv_nsec);

	/* Some file systems keep whole seconds. */
	if (!status->st_ctim.tv_nsec)
		return now_ns();
	return sub_or_zero(now_ns(), sub_or_zero(age_ns, FILE_TIME_LAG_NS));
}

/* The earliest time at which the file can have been written last. */
static uint64_t written_since_ns(const struct stat *status)
{
	uint64_t now = now_ns();

	return sub_or_zero(now, clock_ns(CLOCK_REALTIME) - (status->st_mtim.tv_sec * NS_PER_S +
							    status->st_mtim.tv_nsec));
}

/* The file's own time dates its last line more closely than the others. */
static int date_new_lines(struct jit_map *map, struct jit_reading all, const struct stat *status)
{
	struct jit_reading last;

	/* The wall clock was set, or a write was held up after it had stamped the file. */
	if (all.present_ns < all.absent_ns)
		all.present_ns = now_ns();
	last = (struct jit_reading){ all.absent_ns, all.present_ns,
				     map->lines.index.ranges.len - 1 };
	if (map->read_to == status->st_size)
		last.absent_ns = MAX(last.absent_ns, written_since_ns(status));
	map->sealed = false;
	return array_append(&map->readings, all) ?: array_append(&map->readings, last);
}

static int read_changes(struct jit_map *map, int fd, const struct stat *status)
{
	struct jit_reading reading = { map->read_ns, written_by_ns(status),
				       map->lines.index.ranges.len };
	bool same_size =
		status->st_ino == map->status.st_ino && status->st_size == map->status.st_size;
	int ret;

	map->lags |= same_size && map->read_to < status->st_size;
	if (same_size && reading.present_ns < map->read_ns)
		return 0;
	if (checksum_before(fd, map->read_to) != map->checksum) {
		map->lags = true;
		map->read_to = 0;
	}
	if ((uint64_t)status->st_size > JIT_FILE_LIMIT || map->bytes_read > ALL_READS_LIMIT)
		return -EFBIG;
	ret = add_new_lines(map, fd, status->st_size);
	map->checksum = checksum_before(fd, map->read_to);
	if (ret || reading.first_line == map->lines.index.ranges.len)
		return ret;
	return date_new_lines(map, reading, status);
}

int jit_map_read(struct jit_map *map, int fd)
{
	uint64_t began_ns = now_ns();
	struct stat status = {};
	int ret = fstat(fd, &status) ? -errno : read_changes(map, fd, &status);

	map->status = status;
	map->read_ns = began_ns;
	/* The lines that were not read may give the same addresses other names. */
	if (ret)
		jit_map_free(map);
	return ret;
}

static const struct jit_reading *reading_of(const struct jit_map *map, size_t line)
{
	size_t low = 0, high = map->readings.len;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (map->readings.at[middle].first_line <= line)
			low = middle;
		else
			high = middle;
	}
	return &map->readings.at[low];
}

bool jit_map_next(struct jit_map *map, uint64_t address, struct jit_line *line)
{
	if (!map->sealed)
		range_index_seal(&map->lines.index);
	map->sealed = true;
	line->range = range_index_next(&map->lines.index, address, line->range);
	if (!line->range)
		return false;
	line->name = symbol_name(&map->lines, line->range);
	line->reading = reading_of(map, line->range->rank);
	return true;
}

size_t jit_map_bytes(const struct jit_map *map)
{
	return symbol_table_bytes(&map->lines) + map->readings.len * sizeof(struct jit_reading);
}

void jit_map_free(struct jit_map *map)
{
	symbol_table_free(&map->lines);
	array_free(&map->readings);
	*map = (struct jit_map){};
}
