// SPDX-License-Identifier: BSD-2-Clause
#include "app/destination.h"

#include <sys/ioctl.h>
#include <sys/stat.h>

#include "app/account.h"
#include "app/pipe.h"
#include "output/heading.h"

#define SETTINGS struct output_settings

#define COMMON_FORMATS [FORMAT_TABLE] = "table", [FORMAT_JSON] = "json", [FORMAT_CSV] = "csv"

static const char *const common_names[] = { COMMON_FORMATS };
static const char *const chart_names[] = { COMMON_FORMATS, [FORMAT_HTML] = "html" };
static const char *const report_names[] = {
	COMMON_FORMATS, [FORMAT_FOLDED] = "folded", [FORMAT_HTML] = "html", [FORMAT_PPROF] = "pprof"
};
static const char *const diff_names[] = {
	COMMON_FORMATS, [FORMAT_FOLDED] = "folded", [FORMAT_HTML] = "html"
};

/* clang-format off */
#define FORMAT_OPTIONS(names) {							\
	{ .name = "format", .argument = "FORMAT", SETS_CHOICE(format, names),	\
	  .help = "the form of the result (a table by default)" },		\
	{ .name = "json", .letter = 'j', SETS_PRESET(format, FORMAT_JSON),	\
	  .help = "the same as --format json" } }
/* clang-format on */

static const struct option_spec formats[] = FORMAT_OPTIONS(common_names);
static const struct option_spec chart_formats[] = FORMAT_OPTIONS(chart_names);
static const struct option_spec diff_formats[] = FORMAT_OPTIONS(diff_names);
static const struct option_spec report_formats[] = FORMAT_OPTIONS(report_names);

static const struct option_spec paths[] = {
	{ .name = "output",
	  .letter = 'o',
	  .argument = "FILE",
	  .help = "write the result there, whole or not at all",
	  SETS_TEXT(path),
	  .completion = COMPLETE_FILE },
};

static const struct option_spec tables[] = {
	{ .name = "sort",
	  .argument = "COLUMN",
	  .help = "order the rows by this column",
	  SETS_TEXT(sort) },
	{ .name = "top",
	  .argument = "N",
	  .help = "show this many rows of a table (20), and sum the rest in one",
	  SETS_NUMBER(top, 1, UNBOUNDED) },
};

const struct option_group format_options = OPTION_GROUP("Output", formats);
const struct option_group chart_format_options = OPTION_GROUP("Output", chart_formats);
const struct option_group diff_format_options = OPTION_GROUP("Output", diff_formats);
const struct option_group report_format_options = OPTION_GROUP("Output", report_formats);
const struct option_group output_path_options = OPTION_GROUP("Output", paths);
const struct option_group table_options = OPTION_GROUP("Output", tables);

bool is_standard_output(const char *path)
{
	return !path || streq(path, "-") || streq(path, "/dev/stdout") ||
	       streq(path, "/dev/fd/1") || streq(path, "/proc/self/fd/1");
}

struct output output_on(FILE *file)
{
	const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");
	struct output out = { .file = file };
	struct winsize size;

	if (ioctl(fileno(file), TIOCGWINSZ, &size))
		return out;
	out.width = size.ws_col ? size.ws_col : 80;
	out.styled = terminal && !streq(terminal, "dumb") && !(no_colour && *no_colour);
	return out;
}

struct output_file_opts callers_file(mode_t mode)
{
	struct account caller = {};
	bool through_sudo = account_of_sudo_user(&caller);

	return (struct output_file_opts){
		.mode = mode,
		.change_owner = through_sudo,
		.uid = caller.uid,
		.gid = caller.gid,
	};
}

int destination_check(const struct output_settings *settings, const char *const *inputs,
		      size_t nr_inputs, struct cacheblame_error *err)
{
	struct stat written, read;

	if (settings->format == FORMAT_HTML && !settings->path && isatty(STDOUT_FILENO))
		return with_remedy(err, fail_usage(err, "an HTML page is of no use on a terminal"),
				   "try: -o page.html, and open that in a browser");
	if (settings->format == FORMAT_PPROF && is_standard_output(settings->path) &&
	    isatty(STDOUT_FILENO))
		return with_remedy(err, fail_usage(err, "a pprof file is of no use on a terminal"),
				   "try: -o portable.pb.gz");
	/* In `record`, -o names the profile; the same habit here must not destroy it. */
	if (!settings->path || stat(settings->path, &written) || !S_ISREG(written.st_mode))
		return 0;
	for (size_t i = 0; i < nr_inputs; i++) {
		if (stat(inputs[i], &read) == 0 && read.st_dev == written.st_dev &&
		    read.st_ino == written.st_ino)
			return with_remedy(
				err,
				fail_usage(err, "-o would overwrite the profile %s", inputs[i]),
				"-o names the report; the profile is named without it");
	}
	return 0;
}

int destination_open(struct destination *destination, const struct output_settings *settings,
		     struct cacheblame_error *err)
{
	FILE *file = stdout;

	*destination = (struct destination){};
	if (!is_standard_output(settings->path)) {
		struct output_file_opts opts = callers_file(0666);
		int result;

		opts.keep_access = true;
		result = output_file_open(&destination->file, settings->path, &opts, err);
		if (result)
			return result;
		file = destination->file.stream;
	}
	destination->pipe = pipe_stream(file);
	destination->out = output_on(destination->pipe ?: file);
	destination->out.format = settings->format;
	destination->out.sort = settings->sort;
	destination->out.top = settings->top;
	destination->out.separator = settings->separator;
	return 0;
}

void destination_add_warnings(const struct destination *destination,
			      const struct warnings *warnings)
{
	const struct output *out = &destination->out;

	if (out->format == FORMAT_TABLE && destination->file.path && !out->width)
		print_warnings(out, warnings);
}

int destination_flush(struct destination *destination, struct cacheblame_error *err)
{
	FILE *file = destination->out.file;
	int code;

	if (fflush(file) == 0 && !ferror(file))
		return 0;
	code = errno ? -errno : -EIO;
	if (destination->file.path)
		error_set_errno(err, code, "cannot write '%s'", destination->file.path);
	else
		error_set_errno(err, code, "cannot write to standard output");
	if (code == -EINTR)
		error_set_remedy(err,
				 "its reader took no more when a signal came, so it is cut short");
	return code;
}

int destination_commit(struct destination *destination, struct cacheblame_error *err)
{
	if (destination->file.path && !destination->pipe)
		return output_file_commit(&destination->file, err);
	return destination_flush(destination, err);
}

void destination_close(struct destination *destination)
{
	if (destination->pipe)
		fclose(take(destination->pipe));
	output_file_close(&destination->file);
}
