// SPDX-License-Identifier: BSD-2-Clause
#include "serve/serve.h"

#include "app/measure_options.h"
#include "app/messages.h"
#include "cli/commands.h"

#define DEFAULT_ADDRESS "127.0.0.1:9477"
#define SETTINGS struct serve_opts

struct serve_settings {
	struct measure_settings measure;
	struct serve_opts serve;
};

static const char *const unwind_names[] = {
	[CACHEBLAME_UNWIND_DWARF] = "dwarf",
	[CACHEBLAME_UNWIND_FP] = "fp",
	[CACHEBLAME_UNWIND_LBR] = "lbr",
	[CACHEBLAME_UNWIND_NONE] = "none",
};

static const struct option_spec metrics[] = {
	{ .name = "listen",
	  .argument = "ADDR:PORT",
	  .help = "where to listen (" DEFAULT_ADDRESS " by default); :PORT is every address",
	  SETS_TEXT(listen) },
	{ .name = "tls-cert-file",
	  .argument = "FILE",
	  .help = "speak HTTPS, with the certificate and its chain in FILE (PEM)",
	  SETS_TEXT(certificate_path),
	  .completion = COMPLETE_FILE },
	{ .name = "tls-key-file",
	  .argument = "FILE",
	  .help = "the certificate's private key (PEM)",
	  SETS_TEXT(key_path),
	  .completion = COMPLETE_FILE },
	{ .name = "max-cgroups",
	  .argument = "N",
	  .help = "cgroups with series of their own (2000 by default); the rest share one",
	  SETS_NUMBER(limits.max_cgroups, 1, 100000) },
	{ .name = "max-depth",
	  .argument = "N",
	  .help = "count cgroups more than N levels down as their ancestor (10 by default)",
	  SETS_NUMBER(limits.max_depth, 0, UNBOUNDED) },
	{ .name = "max-comms",
	  .argument = "N",
	  .help = "also export series by command name, for up to N names",
	  SETS_NUMBER(limits.max_comms, 0, 100000) },
	{ .name = "max-pairs",
	  .argument = "N",
	  .help = "pairs of a victim and an evictor, and of a victim and a CPU's holder (100 of each by default)",
	  SETS_NUMBER(limits.max_pairs, 1, 10000) },
	{ .name = "retain",
	  .argument = "TIME",
	  .help = "how long a removed cgroup's final counts stay (5m by default)",
	  SETS_SECONDS(limits.retain_ns, 0) },
	{ .name = "no-off-cpu",
	  .help = "leave out reload and blame, which costs less",
	  SETS_FLAG(no_off_cpu) },
	{ .name = "reload-interval",
	  .argument = "TIME",
	  .help = "how often reload and blame are worked out (10s by default)",
	  SETS_SECONDS(interval_ns, NS_PER_S / 10) },
};

static const struct option_spec profiles[] = {
	{ .name = "pprof-token-file",
	  .argument = "FILE",
	  .help = "serve /debug/pprof/profile, to clients with the bearer token in FILE",
	  SETS_TEXT(token_path),
	  .completion = COMPLETE_FILE },
	{ .name = "profile-dir",
	  .argument = "DIR",
	  .help = "write profiles there in turn, and remove the oldest",
	  SETS_TEXT(profile_path),
	  .completion = COMPLETE_DIRECTORY },
	{ .name = "profile-dir-size",
	  .argument = "BYTES",
	  .help = "the most that they may take together (100M by default)",
	  SETS_NUMBER(profile_limits.bytes, 1000, UNBOUNDED) },
	{ .name = "profile-dir-age",
	  .argument = "TIME",
	  .help = "also remove those that are older than this, such as 7d",
	  SETS_SECONDS(profile_limits.age_ns, NS_PER_S) },
	{ .name = "profile-every",
	  .argument = "TIME",
	  .help = "how often to begin one (5m by default)",
	  SETS_SECONDS(profile_every_ns, NS_PER_S / 10) },
	{ .name = "profile-duration",
	  .argument = "TIME",
	  .help = "how long each is (10s by default)",
	  SETS_SECONDS(profile_ns, NS_PER_S / 10) },
	{ .name = "unwind",
	  .argument = "METHOD",
	  .help = "how to find user stacks (fp by default)",
	  SETS_CHOICE(session.unwind, unwind_names) },
};

static const struct serve_settings defaults = {
	.measure.max_overhead = 1,
	.serve = {
		.session.unwind = CACHEBLAME_UNWIND_FP,
		.listen = DEFAULT_ADDRESS,
		.interval_ns = 10 * NS_PER_S,
		.limits = { .max_cgroups = 2000, .max_depth = 10, .max_pairs = 100, .retain_ns = 300 * NS_PER_S },
		.profile_limits.bytes = 100000000,
		.profile_every_ns = 300 * NS_PER_S,
		.profile_ns = 10 * NS_PER_S,
	},
};

static int check(const struct serve_opts *opts, struct cacheblame_error *err)
{
	if (!opts->certificate_path != !opts->key_path)
		return with_remedy(
			err, fail_usage(err, "TLS takes a certificate and its key"),
			"give both --tls-cert-file and --tls-key-file; they may name one file");
	if (opts->profile_ns > LONGEST_PROFILE_S * NS_PER_S)
		return fail_usage(err, "--profile-duration goes up to %d s", LONGEST_PROFILE_S);
	if (opts->interval_ns > 60 * NS_PER_S)
		return fail_usage(err, "--reload-interval goes up to 60 s");
	if (opts->profile_ns > opts->profile_every_ns)
		return with_remedy(
			err, fail_usage(err, "a profile would not end before the next begins"),
			"make --profile-duration no longer than --profile-every");
	if (!opts->profile_path &&
	    (opts->profile_limits.age_ns ||
	     opts->profile_every_ns != defaults.serve.profile_every_ns ||
	     opts->profile_ns != defaults.serve.profile_ns ||
	     opts->profile_limits.bytes != defaults.serve.profile_limits.bytes))
		return with_remedy(err, fail_usage(err, "profiles in turn need a place to go"),
				   "add --profile-dir DIR");
	return 0;
}

static int run_serve(void *parsed, char **operands UNUSED)
{
	const struct serve_settings *settings = parsed;
	struct serve_opts opts = settings->serve;
	struct cacheblame_error err;

	opts.session = measure_session_opts(&settings->measure);
	opts.session.unwind = settings->serve.session.unwind;
	if (measure_check(&settings->measure, NULL, &err) || check(&opts, &err) ||
	    serve(&opts, &err))
		return say_error(&err);
	return STATUS_DONE;
}

static const struct option_group metric_options = OPTION_GROUP("Metrics", metrics);
static const struct option_group profile_options = OPTION_GROUP("Profiles", profiles);

static const struct command_options options[] = {
	{ &metric_options, offsetof(struct serve_settings, serve) },
	{ &profile_options, offsetof(struct serve_settings, serve) },
	{ &target_options, offsetof(struct serve_settings, measure) },
	{ &event_options, offsetof(struct serve_settings, measure) },
	{ &sampling_options, offsetof(struct serve_settings, measure) },
	{ &budget_options, offsetof(struct serve_settings, measure) },
	{},
};

static const struct example examples[] = {
	{ "sudo cacheblame serve", "every cgroup's misses, at http://" DEFAULT_ADDRESS "/metrics" },
	{ "sudo cacheblame serve --listen :9477 --max-depth 3",
	  "for a Prometheus on another machine, down to Kubernetes' pods" },
	{ "sudo cacheblame serve --pprof-token-file /etc/cacheblame/token",
	  "also stacks, for a pprof scraper that has the token" },
	{ "sudo cacheblame serve --profile-dir /var/lib/cacheblame",
	  "also ten seconds of stacks every five minutes, on disk" },
	{},
};

const struct command serve_command = {
	.name = "serve",
	.summary = "export counts for each cgroup to Prometheus, and profiles to pprof",
	.description =
		"Counts until it is stopped, and serves the totals of each cgroup at /metrics and the "
		"state of the counters at /healthz. It samples less often when it would otherwise cost "
		"more than --max-overhead, which is 1% here; counts stay exact, unless --strict-overhead "
		"is given. Profiles show every "
		"user's stacks, so they are off unless asked for. SIGHUP has it read the token and the "
		"certificate again.",
	.options = options,
	.examples = examples,
	.settings_size = sizeof(struct serve_settings),
	.defaults = &defaults,
	.run = run_serve,
};
