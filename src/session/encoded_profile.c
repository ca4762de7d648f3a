// SPDX-License-Identifier: BSD-2-Clause
#include "session/encoded_profile.h"

#include "session/session.h"

void recording_set_subject(struct recording *recording, const struct recording_subject *subject)
{
	snprintf(recording->target, sizeof(recording->target), "%s", subject->target);
	recording->whole_run = subject->whole_run;
}

int session_encode_profile(struct cacheblame_session *session,
			   const struct recording_subject *subject, enum type_names names,
			   struct encoded_profile *file, struct cacheblame_error *err)
{
	int ret;

	do {
		*file = (struct encoded_profile){};
		ret = session_profile(session, &file->profile, err);
		if (!ret && subject)
			recording_set_subject(&file->profile->recording, subject);
		ret = ret ?: pprof_encode_as(file->profile, names, &file->bytes, &file->size, err);
		if (ret)
			encoded_profile_free(file);
	} while (session_shed_after(session, ret));
	return ret;
}

void encoded_profile_free(struct encoded_profile *file)
{
	profile_free(take(file->profile));
	free(take(file->bytes));
}
