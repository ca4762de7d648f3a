// SPDX-License-Identifier: BSD-2-Clause
#include "pprof/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "pprof/format.h"

#define GZIP_WINDOW (MAX_WBITS + 16)
/* Half the time of the default level, for a file that is a twentieth larger. */
#define GZIP_LEVEL 4
#define FIRST_ROOM 16384

/* Real profiles expand about five times. A bomb expands a thousand times. */
#define EXPANSION_LIMIT 100
#define EXPANSION_FLOOR (32 * MIB)

static uint64_t expanded_limit(size_t packed_size)
{
	return MIN(FILE_LIMIT, MAX(EXPANSION_FLOOR, (uint64_t)packed_size * EXPANSION_LIMIT));
}

struct gzip_writer {
	z_stream stream;
	unsigned char *packed;
};

struct plain_bytes {
	const void *at;
	size_t size;
};

static int make_room(struct gzip_writer *writer)
{
	z_stream *stream = &writer->stream;
	size_t more = MAX(stream->total_out / 2, FIRST_ROOM);
	unsigned char *larger = realloc(writer->packed, stream->total_out + more);

	if (!larger)
		return -ENOMEM;
	writer->packed = larger;
	stream->next_out = larger + stream->total_out;
	stream->avail_out = more;
	return 0;
}

static int run_deflate(struct gzip_writer *writer, int flush)
{
	z_stream *stream = &writer->stream;
	int status = Z_OK;

	while (flush == Z_FINISH ? status != Z_STREAM_END : stream->avail_in > 0) {
		if (!stream->avail_out && make_room(writer))
			return -ENOMEM;
		status = deflate(stream, flush);
	}
	return stream->total_out > FILE_LIMIT ? -EFBIG : 0;
}

int gzip_write(struct gzip_writer *writer, const void *bytes, size_t size)
{
	if (size > FILE_LIMIT - writer->stream.total_in)
		return -EFBIG;
	writer->stream.next_in = bytes;
	writer->stream.avail_in = size;
	return run_deflate(writer, Z_NO_FLUSH);
}

static int deflate_with(int strategy, gzip_source_fn *source, const void *context,
			struct gzip_writer *writer)
{
	int ret;

	free(writer->packed);
	*writer = (struct gzip_writer){};
	if (deflateInit2(&writer->stream, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW, 8, strategy))
		return -ENOMEM;
	ret = source(context, writer) ?: run_deflate(writer, Z_FINISH);
	deflateEnd(&writer->stream);
	return ret;
}

int gzip_compress_from(gzip_source_fn *source, const void *context, void **packed,
		       size_t *packed_size)
{
	struct gzip_writer writer = {};
	int ret = deflate_with(Z_DEFAULT_STRATEGY, source, context, &writer);

	/* Endless recursion compresses like a bomb. Without matches, eight to one is the most. */
	if (!ret && writer.stream.total_in > expanded_limit(writer.stream.total_out))
		ret = deflate_with(Z_HUFFMAN_ONLY, source, context, &writer);
	if (ret) {
		free(writer.packed);
		return ret;
	}
	*packed = writer.packed;
	*packed_size = writer.stream.total_out;
	return 0;
}

static int write_plain(const void *context, struct gzip_writer *writer)
{
	const struct plain_bytes *plain = context;

	return gzip_write(writer, plain->at, plain->size);
}

int gzip_compress(const void *bytes, size_t size, void **packed, size_t *packed_size)
{
	return gzip_compress_from(write_plain, &(struct plain_bytes){ bytes, size }, packed,
				  packed_size);
}

/* Returns zlib's status. Stops once the output is over `limit`. */
static int inflate_all(z_stream *stream, uint64_t limit, unsigned char **buffer)
{
	size_t capacity = MAX(4 * (size_t)stream->avail_in, 4096);
	int status = Z_OK;

	while (status == Z_OK && stream->total_out <= limit) {
		unsigned char *larger;

		capacity = MIN(2 * capacity, limit + 1);
		larger = realloc(*buffer, capacity);
		if (!larger)
			return Z_MEM_ERROR;
		*buffer = larger;
		stream->next_out = larger + stream->total_out;
		stream->avail_out = capacity - stream->total_out;
		status = inflate(stream, Z_NO_FLUSH);
	}
	return status;
}

int gzip_expand(const void *packed, size_t packed_size, void **bytes, size_t *size,
		struct cacheblame_error *err)
{
	z_stream stream = { .next_in = packed, .avail_in = packed_size };
	CLEANUP(freep) unsigned char *buffer = NULL;
	uint64_t limit = expanded_limit(packed_size);
	int status;

	if (inflateInit2(&stream, GZIP_WINDOW))
		return fail_no_memory(err);
	status = inflate_all(&stream, limit, &buffer);
	inflateEnd(&stream);

	if (status == Z_MEM_ERROR)
		return fail_no_memory(err);
	if (stream.total_out > limit)
		return fail(
			err, -EFBIG,
			"it expands past %d MiB, the limit for a file of its size (%d times that size, at least %d MiB and at most %d MiB)",
			(int)(limit / MIB), EXPANSION_LIMIT, (int)(EXPANSION_FLOOR / MIB),
			(int)(FILE_LIMIT / MIB));
	if (status == Z_BUF_ERROR)
		return fail_damaged(err, "it is cut short");
	if (status != Z_STREAM_END)
		return fail_damaged(err, "its compressed data is corrupt");
	if (stream.avail_in)
		return with_remedy(err, fail_damaged(err, "more data follows its end"),
				   "to merge profiles, name each one on the command line");
	*bytes = take(buffer);
	*size = stream.total_out;
	return 0;
}
