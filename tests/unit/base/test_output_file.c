// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>

#include "base/output_file.h"
#include "base/sysfile.h"

static const struct output_file_opts private = { .mode = 0600 };
static const struct output_file_opts shared = { .mode = 0666, .keep_access = true };

static int enter_scratch(void **state)
{
	*state = strdup("/tmp/cacheblame-test-XXXXXX");
	umask(022);
	return *state && mkdtemp(*state) ? chdir(*state) : -1;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
			UNUSED struct FTW *walk)
{
	return remove(path);
}

static int leave_scratch(void **state)
{
	CLEANUP(freep) char *directory = *state;

	return chdir("/") || nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void write_whole(const char *path, const struct output_file_opts *opts, const char *text)
{
	struct output_file file;

	assert_int_equal(output_file_open(&file, path, opts, NULL), 0);
	fputs(text, file.stream);
	assert_int_equal(output_file_commit(&file, NULL), 0);
}

static void assert_holds(const char *path, const char *expected)
{
	char text[64];

	assert_int_equal(sysfile_read(text, sizeof(text), "%s", path), 0);
	assert_string_equal(text, expected);
}

static struct stat status_of(const char *path)
{
	struct stat status;

	assert_int_equal(lstat(path, &status), 0);
	return status;
}

static int count_files(void)
{
	DIR *directory = opendir(".");
	int count = -2;

	while (directory && readdir(directory))
		count++;
	assert_true(directory && closedir(directory) == 0);
	return count;
}

TEST(the_old_file_stays_until_the_commit_and_no_other_is_left)
{
	struct output_file file;

	write_whole("out", &private, "old");
	assert_int_equal(output_file_open(&file, "out", &private, NULL), 0);
	fputs("half", file.stream);
	fflush(file.stream);
	assert_holds("out", "old");
	output_file_close(&file);
	assert_holds("out", "old");
	write_whole("./out", &private, "new");
	assert_holds("out", "new");
	assert_int_equal(count_files(), 1);
}

TEST(only_keep_access_passes_on_the_old_mode)
{
	write_whole("out", &shared, "");
	assert_int_equal(status_of("out").st_mode & 0777, 0644);
	write_whole("out", &private, "");
	assert_int_equal(status_of("out").st_mode & 0777, 0600);
	write_whole("out", &shared, "");
	assert_int_equal(status_of("out").st_mode & 0777, 0600);
}

TEST(links_are_followed_and_stay_even_when_they_dangle)
{
	assert_int_equal(mkdir("sub", 0700), 0);
	assert_int_equal(symlink("sub/second", "first"), 0);
	assert_int_equal(symlink("target", "sub/second"), 0);
	write_whole("first", &private, "through");
	assert_holds("sub/target", "through");
	assert_true(S_ISLNK(status_of("first").st_mode));
}

TEST(a_pipe_and_an_open_descriptor_are_written_in_place)
{
	CLEANUP(closep) int reader = -1, log = open("log", O_WRONLY | O_CREAT, 0600);
	char text[32] = "";

	assert_int_equal(mkfifo("fifo", 0600), 0);
	reader = open("fifo", O_RDONLY | O_NONBLOCK);
	write_whole("fifo", &private, "piped");
	assert_int_equal(read(reader, text, sizeof(text)), 5);
	assert_true(S_ISFIFO(status_of("fifo").st_mode));

	assert_int_equal(write(log, "one ", 4), 4);
	snprintf(text, sizeof(text), "/dev/fd/%d", log);
	write_whole(text, &private, "two");
	assert_holds("log", "one two");
}

TEST(a_bad_path_is_refused_at_once_by_name)
{
	static const struct {
		const char *path;
		int code;
	} cases[] = { { "missing/out", -ENOENT },    { ".", -EISDIR },
		      { "new/", -EISDIR },	     { "loop", -ELOOP },
		      { "/dev/null/out", -ENOTDIR }, { "", -ENOENT } };
	struct cacheblame_error err;
	struct output_file file;

	assert_int_equal(symlink("loop", "loop"), 0);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(output_file_open(&file, cases[i].path, &private, &err),
				 cases[i].code);
		assert_contains(err.message, cases[i].path);
	}
	assert_int_equal(count_files(), 1);
}

TEST(a_long_path_leaves_room_for_the_cause)
{
	struct cacheblame_error err;
	struct output_file file;
	char path[1024];

	snprintf(path, sizeof(path), "%01000d", 0);
	assert_int_equal(output_file_open(&file, path, &private, &err), -ENAMETOOLONG);
	assert_contains(err.message, "000...: File name too long");
}

TEST(a_write_that_failed_fails_the_commit)
{
	struct output_file file;

	assert_int_equal(output_file_open(&file, "/dev/full", &private, NULL), 0);
	fprintf(file.stream, "%100000s", "");
	assert_int_equal(output_file_commit(&file, NULL), -ENOSPC);
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(the_old_file_stays_until_the_commit_and_no_other_is_left),
		IN_SCRATCH(only_keep_access_passes_on_the_old_mode),
		IN_SCRATCH(links_are_followed_and_stay_even_when_they_dangle),
		IN_SCRATCH(a_pipe_and_an_open_descriptor_are_written_in_place),
		IN_SCRATCH(a_bad_path_is_refused_at_once_by_name),
		IN_SCRATCH(a_long_path_leaves_room_for_the_cause),
		IN_SCRATCH(a_write_that_failed_fails_the_commit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
