/* SPDX-License-Identifier: BSD-2-Clause */
/* A trial's result in sentences. */
#pragma once

#include "trial/result.h"

#define SENTENCES_SIZE 2048

extern const char *const trial_verdict_names[TRIAL_CONFIRMED + 1];

/* Each returns `text`, which is not yet escaped. */
const char *words_of_subject(const struct trial_result *result, size_t subject,
			     char text[static SENTENCES_SIZE]);
const char *words_of_method(const struct trial_result *result, char text[static SENTENCES_SIZE]);
/* Such as "CPU time per system call". */
const char *words_of_figure(const struct trial_record *record, size_t figure,
			    char text[static SENTENCES_SIZE]);
/* What to do about it. */
const char *words_of_next(const struct trial_result *result);
