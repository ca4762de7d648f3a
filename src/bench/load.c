// SPDX-License-Identifier: BSD-2-Clause
#include "bench/load.h"

#include <fcntl.h>
#include <iconv.h>
#include <math.h>
#include <sys/stat.h>

#include "base/text.h"
#include "bench/statistics.h"
#include "output/json.h"

#define FILE_LIMIT (256 << 20)
#define UTF8_MARK "\xef\xbb\xbf"
#define SAVING_REMEDY "save one with: cacheblame bench --format json -o FILE -- CMD"

struct bytes {
	char *at;
	size_t size;
};

/* Several for each event of each command would still be far fewer. */
#define WARNING_LIMIT 4096

struct bench_reader {
	const char *path;
	struct cacheblame_error *err;
};

static bool is_utf16(const char *start, size_t size)
{
	return size >= 2 && (!memcmp(start, "\xff\xfe", 2) || !memcmp(start, "\xfe\xff", 2));
}

/* tee() copies what is in a pipe, and leaves it there. */
static ssize_t peek(int fd, bool is_pipe, char *start, size_t size)
{
	int ends[2];
	ssize_t got;

	if (!is_pipe)
		return pread(fd, start, size, 0);
	if (pipe2(ends, O_CLOEXEC))
		return -1;
	got = tee(fd, ends[1], size, 0);
	if (got > 0)
		got = read(ends[0], start, size);
	close(ends[0]);
	close(ends[1]);
	return got;
}

bool looks_like_json(const char *path)
{
	/* The writer of a named pipe would not survive its being opened and closed. */
	bool inherited = after_prefix(path, "/dev/") || after_prefix(path, "/proc/self/fd/");
	CLEANUP(closep) int fd = -1;
	char start[256] = "";
	struct stat file;
	ssize_t size;

	if (stat(path, &file) || !(S_ISREG(file.st_mode) || (S_ISFIFO(file.st_mode) && inherited)))
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	size = fd < 0 ? -1 : peek(fd, S_ISFIFO(file.st_mode), start, sizeof(start) - 1);
	/* A profile that is not gzipped also starts with a line break, but no quote follows. */
	return size > 0 &&
	       (is_utf16(start, size) ||
		(start[strspn(start, UTF8_MARK " \t\r\n")] == '{' && strchr(start, '"')));
}

static int read_file(const struct bench_reader *reader, struct bytes *bytes)
{
	CLEANUP(fclosep) FILE *file = fopen(reader->path, "re");

	for (size_t room = 1 << 16; file && !feof(file) && !ferror(file); room *= 2) {
		if (room > FILE_LIMIT)
			return fail(reader->err, -EFBIG, "%s is larger than %d MiB", reader->path,
				    FILE_LIMIT >> 20);
		bytes->at = must(realloc(bytes->at, room));
		bytes->size += fread(bytes->at + bytes->size, 1, room - bytes->size, file);
	}
	if (!file || ferror(file))
		return fail_errno(reader->err, -errno, "cannot read %s", reader->path);
	return 0;
}

/* PowerShell saves what it redirects as UTF-16. What cannot be converted is left to the parser. */
static void convert_utf16(struct bytes *bytes)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	size_t left = bytes->size, room = 2 * bytes->size;
	CLEANUP(freep) char *text = malloc(room);
	char *from = bytes->at, *to = text;

	if (converter == (iconv_t)-1)
		return;
	if (text && iconv(converter, &from, &left, &to, &room) != (size_t)-1) {
		free(bytes->at);
		bytes->size = to - text;
		bytes->at = take(text);
	}
	iconv_close(converter);
}

static int parse_file(const struct bench_reader *reader, json_t **root)
{
	CLEANUP(freep) struct bytes bytes = {};
	size_t mark = strlen(UTF8_MARK);
	int ret = read_file(reader, &bytes);
	json_error_t error;

	if (ret)
		return ret;
	if (is_utf16(bytes.at, bytes.size))
		convert_utf16(&bytes);
	if (bytes.size < mark || memcmp(bytes.at, UTF8_MARK, mark) != 0)
		mark = 0;
	*root = json_loadb(bytes.at + mark, bytes.size - mark, JSON_REJECT_DUPLICATES, &error);
	if (*root)
		return 0;
	return with_remedy(reader->err,
			   fail(reader->err, -EINVAL, "%s is not a result of bench: line %d: %s",
				reader->path, error.line, error.text),
			   SAVING_REMEDY);
}

static int refuse_key(const struct bench_reader *reader, const char *key)
{
	return with_remedy(reader->err,
			   fail(reader->err, -EINVAL,
				"%s is not a result of bench: \"%s\" is missing or not valid",
				reader->path, key),
			   SAVING_REMEDY);
}

/* The raw bytes of a string, for the caller to free; NULL if the key is absent or null. */
static int get_text(const struct bench_reader *reader, const json_t *object, const char *key,
		    char **text)
{
	const json_t *value = json_object_get(object, key);

	if (!value || json_is_null(value))
		return 0;
	if (!json_is_string(value))
		return refuse_key(reader, key);
	*text = text_unescape(must(strdup(json_string_value(value))));
	return 0;
}

static int load_texts(const struct bench_reader *reader, const json_t *object,
		      const struct stored_text *texts, size_t count, void *record)
{
	for (size_t i = 0; i < count; i++) {
		CLEANUP(freep) char *text = NULL;
		int ret = get_text(reader, object, texts[i].key, &text);

		if (ret || !stored_text_set(&texts[i], record, text))
			return ret ?: refuse_key(reader, texts[i].key);
	}
	return 0;
}

/* Tools that rewrite JSON may spell a whole number as 1.0 or 1e+06. */
static bool get_count(const json_t *value, uint64_t *count)
{
	double real = json_number_value(value);

	if (!json_is_number(value) || real < 0 || real > 0x1p63 || real != floor(real))
		return false;
	*count = json_is_integer(value) ? (uint64_t)json_integer_value(value) : (uint64_t)real;
	return true;
}

static int load_metric(const struct bench_reader *reader, const json_t *object,
		       struct metric *metric)
{
	const json_t *runs = json_object_get(object, "runs");
	const json_t *at_most = json_object_get(object, "at_most");
	size_t count = json_array_size(runs);
	int ret = load_texts(reader, object, metric_texts, METRIC_TEXTS, metric);

	if (ret)
		return ret;
	if (at_most && !json_is_boolean(at_most))
		return refuse_key(reader, "at_most");
	metric->at_most = json_is_true(at_most);
	if (count > RUN_LIMIT || (count > 0) != (metric->event.presence == EVENT_PRESENT))
		return refuse_key(reader, "runs");
	for (size_t i = 0; i < count; i++) {
		uint64_t value;

		if (!get_count(json_array_get(runs, i), &value))
			return refuse_key(reader, "runs");
		metric_add_run(metric, value);
	}
	return 0;
}

static int load_result(const struct bench_reader *reader, const json_t *object, struct bench *bench)
{
	const json_t *events = json_object_get(object, "events");
	CLEANUP(freep) char *name = NULL;
	CLEANUP(freep) char *command = NULL;
	struct bench_result *result;
	int ret = get_text(reader, object, "name", &name)
			  ?: get_text(reader, object, "command", &command);

	if (ret || !command)
		return ret ?: refuse_key(reader, "command");
	if (!json_array_size(events) || json_array_size(events) > METRIC_LIMIT)
		return refuse_key(reader, "events");
	result = bench_add_result(bench, name ?: command, command);
	for (size_t i = 0; i < json_array_size(events) && !ret; i++)
		ret = load_metric(reader, json_array_get(events, i),
				  must(array_push(&result->metrics)));
	return ret;
}

static int load_warnings(const struct bench_reader *reader, const json_t *list, struct bench *bench)
{
	if (json_array_size(list) > WARNING_LIMIT)
		return refuse_key(reader, "warnings");
	for (size_t i = 0; i < json_array_size(list); i++) {
		CLEANUP(freep) char *code = NULL;
		CLEANUP(freep) char *message = NULL;
		int ret = get_text(reader, json_array_get(list, i), "code", &code)
				  ?: get_text(reader, json_array_get(list, i), "message", &message);

		if (ret || !code || !message)
			return ret ?: refuse_key(reader, "warnings");
		must_warn(&bench->warnings, code, "%s", message);
	}
	return 0;
}

static int check_schema(const struct bench_reader *reader, const json_t *root)
{
	uint64_t schema;

	if (!get_count(json_object_get(root, "schema"), &schema) || !schema)
		return refuse_key(reader, "schema");
	if (schema <= JSON_SCHEMA)
		return 0;
	return with_remedy(
		reader->err,
		fail(reader->err, -EPROTONOSUPPORT,
		     "%s has schema %llu, from a newer cacheblame; this one reads up to %d",
		     reader->path, (unsigned long long)schema, JSON_SCHEMA),
		"upgrade cacheblame");
}

int bench_load(const char *path, struct bench *bench, struct cacheblame_error *err)
{
	const struct bench_reader reader = { path, err };
	json_auto_t *root = NULL;
	const json_t *results;
	int ret = parse_file(&reader, &root) ?: check_schema(&reader, root);

	ret = ret ?: load_texts(&reader, root, bench_texts, BENCH_TEXTS, bench);
	if (ret)
		return ret;
	results = json_object_get(root, "results");
	if (!json_array_size(results) || json_array_size(results) > COMMAND_LIMIT)
		return refuse_key(&reader, "results");
	for (size_t i = 0; i < json_array_size(results) && !ret; i++)
		ret = load_result(&reader, json_array_get(results, i), bench);
	return ret ?: load_warnings(&reader, json_object_get(root, "warnings"), bench);
}
