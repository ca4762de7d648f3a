// SPDX-License-Identifier: BSD-2-Clause
/* Any bytes are refused with a message, or give a profile that every view can show and that can be
 * written again. */
#include "tests/fuzz/fuzz.h"

#include "output/report/report.h"
#include "pprof/pprof.h"

static void show(const struct profile *profile, size_t variant)
{
	CLEANUP(fclosep) FILE *sink = fopen("/dev/null", "we");
	struct output out = { .file = sink,
			      .format = variant % FORMAT_FOLDED,
			      .width = variant % 99 };

	require(sink);
	for (enum view view = 0; view < VIEWS; view++)
		require(report_write(profile, &(struct report_request){ .view = view }, &out, NULL,
				     NULL) == 0);
	out.format = FORMAT_FOLDED;
	require(report_write(profile, &(struct report_request){}, &out, NULL, NULL) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct cacheblame_error err = {};
	CLEANUP(freep) void *bytes = NULL;
	size_t nr_bytes;

	if (pprof_decode(data, size, "input", &profile, &err)) {
		require(strstr(err.message, "input"));
		return 0;
	}
	show(profile, size);
	require(pprof_encode(profile, &bytes, &nr_bytes, NULL) == 0);
	return 0;
}
