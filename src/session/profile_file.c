// SPDX-License-Identifier: BSD-2-Clause
#include "session/profile_file.h"

#include "session/session.h"

void recording_set_subject(struct recording *recording, const struct recording_subject *subject)
{
	snprintf(recording->target, sizeof(recording->target), "%s", subject->target);
	recording->whole_run = subject->whole_run;
}

int session_encode_profile(struct cacheblame_session *session,
			   const struct recording_subject *subject, enum type_names names,
			   struct profile_file *file, struct cacheblame_error *err)
{
	int ret;

	do {
		*file = (struct profile_file){};
		ret = session_profile(session, &file->profile, err);
		if (!ret && subject)
			recording_set_subject(&file->profile->recording, subject);
		ret = ret ?: pprof_encode_as(file->profile, names, &file->bytes, &file->size, err);
		if (ret)
			profile_file_free(file);
	} while (session_shed_after(session, ret));
	return ret;
}

void profile_file_free(struct profile_file *file)
{
	profile_free(take(file->profile));
	free(take(file->bytes));
}
