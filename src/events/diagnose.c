// SPDX-License-Identifier: BSD-2-Clause
#include "events/diagnose.h"

#include "events/explain.h"

int diagnose_perf_open(const char *name, const struct perf_event_attr *attr, int cpu, int code,
		       struct cacheblame_error *err)
{
	struct explanation why;
	struct host host;

	host_read("", &host);
	explain_perf_open(&host, attr, cpu, code, &why);
	return fail_explained(err, code, &why, "%s %s", attr->sample_period ? "sample" : "count",
			      name);
}

int diagnose_bpf(const char *action, int code, struct cacheblame_error *err)
{
	struct explanation why;
	struct host host;

	host_read("", &host);
	explain_bpf(&host, code, &why);
	return fail_explained(err, code, &why, "%s", action);
}

int diagnose_session_needs(struct cacheblame_error *err)
{
	struct explanation why;
	struct host host;

	host_read("", &host);
	if (explain_missing_privileges(&host, &why))
		return fail_explained(err, -EPERM, &why, "%s", "load BPF programs");
	if (explain_missing_btf(&host, &why))
		return fail_explained(err, -EOPNOTSUPP, &why, "%s", "load BPF programs");
	return 0;
}
