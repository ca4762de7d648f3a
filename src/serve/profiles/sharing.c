// SPDX-License-Identifier: BSD-2-Clause
/* What a profile shares with the server's own session: the budget, and the samplers. */
#include "base/duration.h"
#include "serve/server.h"
#include "session/session.h"

/* Of a profile's warnings, those that hold for reload counters made from its samples. */
static const char *const reload_warnings[] = {
	"no-samples",	   "samples-lost", "sample-cap-low",
	"sampler-counted", "count-short",  "terms-overflow"
};

static double nr_cpus(void)
{
	return (double)sysconf(_SC_NPROCESSORS_ONLN);
}

static struct spending spent_so_far(const struct server *server)
{
	struct cost own = session_cost(server->run.session);

	/* The loader's time is the whole process's. */
	return (struct spending){ now_ns(),
				  own.counting_ns + own.sampling_ns + own.loader_ns +
					  server->sharing.programs_ns,
				  own.counting_ns };
}

void sharing_init(struct server *server)
{
	struct profile_debt *debt = &server->sharing.debt;

	debt->limit = server->session_opts.max_overhead / 100 * nr_cpus();
	debt->settled = debt->last_end = spent_so_far(server);
}

void sharing_review(struct server *server)
{
	if (server->profiler && !profiler_busy_s(server->profiler))
		session_set_budget_share(server->run.session,
					 debt_repay(&server->sharing.debt, spent_so_far(server)));
}

unsigned int sharing_wait_s(struct server *server)
{
	sharing_review(server);
	return howmany(debt_wait_ns(&server->sharing.debt, server->sharing.served_ns), NS_PER_S);
}

static void warn_of_shortening(struct server *server, struct profile_job *job, uint64_t asked_ns)
{
	struct warning *warning = &job->warning;

	*warning = (struct warning){ .code = "profile-shortened" };
	snprintf(
		warning->message, sizeof(warning->message),
		"a profile covers only the first %s of the %s asked for, and so do its totals, to stay within %g%% of the machine (--max-overhead): profiles come too often for fewer samples to be enough. Take them less often, or raise the limit",
		duration_text(job->duration_ns), duration_text(asked_ns),
		server->session_opts.max_overhead);
	server_warn(server, warning->code, "%s", warning->message);
}

void sharing_begin(struct server *server, struct profile_job *job, bool of_one_cgroup)
{
	uint64_t asked_ns = job->duration_ns;
	struct profile_plan plan =
		debt_begin_profile(&server->sharing.debt, spent_so_far(server), asked_ns);

	/* Or it would take the profile's cost for its own, and all but stop sampling. */
	session_set_budget_share(server->run.session, 0);
	server->sharing.of_one_cgroup = of_one_cgroup;
	job->budget_share = plan.share;
	job->duration_ns = plan.duration_ns;
	if (plan.share < 1)
		server_warn(
			server, "frequent-profiles",
			"profiles are taken so often that they get no more samples than %g%% of the machine pays for (--max-overhead); weights are unbiased. For more detail, take them less often",
			server->session_opts.max_overhead);
	if (plan.duration_ns < asked_ns)
		warn_of_shortening(server, job, asked_ns);
}

static void add_samples(struct server *server, const struct snapshot *snapshot)
{
	model_add_borrowed(&server->model, snapshot);
	array_for_each(warning, &snapshot->warnings.list) {
		for (size_t i = 0; i < ARRAY_SIZE(reload_warnings); i++) {
			if (streq(warning->code, reload_warnings[i]))
				server_warn(server, warning->code, "in a profile, %s",
					    warning->message);
		}
	}
}

static void warn_of_cycle(struct server *server, const struct profile_cycle *cycle)
{
	if (cycle->over_budget)
		server_warn(
			server, "over-budget",
			"profiles took %.0f%% of the last %s and raised the cost to %.2f%% of the machine, where counting is %.2f%% and the limit is %g%% (--max-overhead); if that goes on, they are shortened, and then clients are made to wait. Take them less often, or raise the limit",
			100 * cycle->profiling, duration_text(cycle->ns),
			100 * cycle->cost / nr_cpus(), 100 * cycle->counting / nr_cpus(),
			server->session_opts.max_overhead);
	if (server->sharing.of_one_cgroup && !server->opts->no_off_cpu && cycle->profiling > 0.5 &&
	    cycle->ns >= server->opts->interval_ns / 2)
		server_warn(
			server, "reload-paused",
			"a profile of one cgroup had the samplers for %.0f%% of the last %s, and the reload counters stood still meanwhile; they go on during a profile without cgroup=",
			100 * cycle->profiling, duration_text(cycle->ns));
}

void sharing_end(struct server *server, const struct profile_result *result)
{
	struct profile_cycle cycle;

	server->model.cost_counting_ns += result->cost.counting_ns;
	server->model.cost_sampling_ns += result->cost.sampling_ns;
	server->sharing.programs_ns += result->cost.counting_ns + result->cost.sampling_ns;
	/* The rules scale all cgroups alike, so one cgroup's extra samples would overstate it. */
	if (result->profile && !server->sharing.of_one_cgroup && !server->opts->no_off_cpu)
		add_samples(server, result->profile->snapshot);
	cycle = debt_end_profile(&server->sharing.debt, spent_so_far(server),
				 result->cost.counting_ns);
	warn_of_cycle(server, &cycle);
	sharing_review(server);
}
