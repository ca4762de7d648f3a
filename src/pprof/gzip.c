// SPDX-License-Identifier: BSD-2-Clause
#include "pprof/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "pprof/format.h"

#define GZIP_WINDOW (MAX_WBITS + 16)
/* Half the time of the default level, for a file that is a twentieth larger. */
#define GZIP_LEVEL 4

/* Real profiles expand about five times. A bomb expands a thousand times. */
#define EXPANSION_LIMIT 100
#define EXPANSION_FLOOR (32 * MIB)

static uint64_t expanded_limit(size_t packed_size)
{
	return MIN(FILE_LIMIT, MAX(EXPANSION_FLOOR, (uint64_t)packed_size * EXPANSION_LIMIT));
}

static int deflate_with(int strategy, const void *bytes, size_t size, void **packed,
			size_t *packed_size)
{
	z_stream stream = { .next_in = bytes, .avail_in = size };
	CLEANUP(freep) void *buffer = NULL;
	int status = Z_MEM_ERROR;

	if (deflateInit2(&stream, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW, 8, strategy))
		return -ENOMEM;
	stream.avail_out = deflateBound(&stream, size);
	stream.next_out = buffer = malloc(stream.avail_out);
	if (buffer)
		status = deflate(&stream, Z_FINISH);
	deflateEnd(&stream);
	if (status != Z_STREAM_END)
		return -ENOMEM;
	*packed = take(buffer);
	*packed_size = stream.total_out;
	return 0;
}

int gzip_compress(const void *bytes, size_t size, void **packed, size_t *packed_size)
{
	int ret;

	if (size > FILE_LIMIT)
		return -EFBIG;
	ret = deflate_with(Z_DEFAULT_STRATEGY, bytes, size, packed, packed_size);
	if (ret || size <= expanded_limit(*packed_size))
		return ret;
	/* Endless recursion compresses like a bomb. Without matches, eight to one is the most. */
	free(take(*packed));
	return deflate_with(Z_HUFFMAN_ONLY, bytes, size, packed, packed_size);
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
