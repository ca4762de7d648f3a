// SPDX-License-Identifier: BSD-2-Clause
/* The tool, linked so that a file is full at 2,000 stacks. The real limit takes gigabytes. */
#include "pprof/format.h"

#define MOST_STACKS 2000

/* NOLINTBEGIN: the linker's --wrap sets these names. */
__typeof__(message_pack) __real_message_pack, __wrap_message_pack;

int __wrap_message_pack(const struct profile *profile, enum type_names names,
			struct gzip_writer *into)
{
	if (dict_len(&profile->samples) > MOST_STACKS)
		return -EFBIG;
	return __real_message_pack(profile, names, into);
}
/* NOLINTEND */
