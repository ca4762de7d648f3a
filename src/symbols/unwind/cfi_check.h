/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * libdw allocates for the highest register number and for each remembered state, so a few crafted
 * bytes of CFI cost it gigabytes. This finds such CFI before libdw runs it.
 */
#pragma once

#include "symbols/elf/image.h"

#define CFI_INDEX_HEADER_SIZE 12

/* Whether every entry that libdw would meet, reading `frames` from its start, is harmless. */
bool cfi_entries_are_harmless(const struct image_part *frames, bool is_eh_frame);
/* The same for every entry that .eh_frame_hdr leads to. False for a layout that is not known. */
bool cfi_index_is_harmless(const struct image_part *index, const struct image_part *frames);
/* The address of .eh_frame, from the first bytes of .eh_frame_hdr. */
bool cfi_index_target(const uint8_t index[static CFI_INDEX_HEADER_SIZE], uint64_t index_address,
		      uint64_t *address);
