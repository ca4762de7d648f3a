// SPDX-License-Identifier: BSD-2-Clause
#include "tui/terminal.h"

#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>

#include "app/messages.h"
#include "base/append.h"
#include "base/clock.h"
#include "output/must.h"
#include "tui/widgets/draw.h"

/* Last, since it defines a macro for each capability, such as `lines`. */
#include <term.h>

/* Screens nest three deep, and each has at most three. */
#define SOURCE_LIMIT 9
/* How long an escape may wait to be the start of a function key. */
#define ESCAPE_DELAY_MS 50

static struct {
	SCREEN *screen;
	int signals;
	bool quitting;
	struct poll_source *sources[SOURCE_LIMIT]; /* NULL where a place is free */
	char notification[1100];

	/* For a signal handler, which may not call curses. */
	struct termios modes;
	char reset[256];
	struct sigaction earlier[NSIG];
} terminal;

bool terminal_usable(void)
{
	bool usable;
	int status;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
	    setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return false;
	usable = cursor_address != NULL;
	del_curterm(cur_term);
	return usable;
}

static void restore_and_die(int signal)
{
	UNUSED ssize_t written = write(STDOUT_FILENO, terminal.reset, strlen(terminal.reset));

	tcsetattr(STDIN_FILENO, TCSANOW, &terminal.modes);
	sigaction(signal, &terminal.earlier[signal], NULL);
	raise(signal);
}

static int add_to_reset(int byte)
{
	append(terminal.reset, sizeof(terminal.reset), "%c", byte);
	return byte;
}

static void prepare_reset(void)
{
	const char *steps[] = { exit_attribute_mode, cursor_normal, keypad_local, exit_ca_mode };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		if (steps[i])
			tputs(steps[i], 1, add_to_reset);
	}
}

static int catch_signals(void)
{
	static const int awaited[] = { SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGCONT, SIGWINCH };
	static const int harmless[] = { SIGCHLD, SIGURG, SIGTTIN, SIGTTOU };
	const struct sigaction fatal = { .sa_handler = restore_and_die };
	sigset_t blocked, spared;

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(awaited); i++)
		sigaddset(&blocked, awaited[i]);
	spared = blocked;
	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		sigaddset(&spared, harmless[i]);
	/* A write that fails is then reported. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	for (int i = 1; i < NSIG; i++) {
		if (!sigismember(&spared, i) && sigaction(i, NULL, &terminal.earlier[i]) == 0 &&
		    terminal.earlier[i].sa_handler != SIG_IGN)
			sigaction(i, &fatal, NULL);
	}
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	terminal.signals = signalfd(-1, &blocked, SFD_NONBLOCK | SFD_CLOEXEC);
	return terminal.signals < 0 ? -errno : 0;
}

int terminal_open(struct cacheblame_error *err)
{
	if (tcgetattr(STDIN_FILENO, &terminal.modes) || catch_signals())
		return fail_errno(err, -errno, "cannot take over the terminal");
	terminal.screen = newterm(NULL, stdout, stdin);
	if (!terminal.screen)
		return with_remedy(err, fail(err, -ENOTTY, "cannot draw on this terminal"),
				   "check TERM, or add --batch");
	prepare_reset();
	before_out_of_memory = terminal_close;
	/* Raw, so that Ctrl-C and Ctrl-Z do not reach a launched command. */
	raw();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	if (!getenv("ESCDELAY"))
		set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	draw_set_up();
	return 0;
}

void terminal_close(void)
{
	before_out_of_memory = NULL;
	endwin();
	delscreen(take(terminal.screen));
	terminal.reset[0] = '\0';
	closep(&terminal.signals);
	if (*terminal.notification)
		say("%s", terminal.notification);
}

static void repaint(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

/* `whom` is as for kill(). */
static void suspend(pid_t whom)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	endwin();
	signal(SIGTSTP, SIG_DFL);
	kill(whom, SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	refresh();
	repaint();
}

static void read_signals(void)
{
	struct signalfd_siginfo info;

	while (read(terminal.signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGTSTP)
			suspend(getpid());
		else if (info.ssi_signo == SIGWINCH || info.ssi_signo == SIGCONT)
			repaint();
		else
			terminal_quit();
	}
}

/* Dispatches the sources that are due, after waiting for anything at all if `patient`. */
static bool dispatch_sources(bool patient)
{
	struct pollfd fds[2 + SOURCE_LIMIT] = {
		{ .fd = STDIN_FILENO, .events = POLLIN },
		{ .fd = terminal.signals, .events = POLLIN },
	};
	uint64_t due_ns = patient ? now_ns() + 60 * NS_PER_S : 0;
	bool changed;

	for (size_t i = 0; i < SOURCE_LIMIT; i++) {
		const struct poll_source *source = terminal.sources[i];

		due_ns = MIN(due_ns, source ? source->due_ns : NEVER);
		fds[2 + i] = (struct pollfd){ .fd = source ? source->fd : -1, .events = POLLIN };
	}
	poll(fds, ARRAY_SIZE(fds), (int)howmany(sub_or_zero(due_ns, now_ns()), NS_PER_MS));
	if (fds[0].revents & ~POLLIN)
		terminal_quit();
	changed = fds[1].revents;
	if (changed)
		read_signals();
	for (size_t i = 0; i < SOURCE_LIMIT; i++) {
		const struct poll_source *source = terminal.sources[i];

		if (source && (fds[2 + i].revents || now_ns() >= source->due_ns))
			changed |= source->dispatch(source->context);
	}
	return changed;
}

static int translate(int key)
{
	switch (key) {
	case CONTROL('c'):
		terminal_quit();
		return KEY_ESCAPE;
	case CONTROL('z'):
		suspend(0);
		return KEY_REDRAW;
	case CONTROL('l'):
	case KEY_RESIZE:
		repaint();
		return KEY_REDRAW;
	case '\r':
	case '\n':
		return KEY_ENTER;
	case '\b':
	case 0x7f:
		return KEY_BACKSPACE;
	default:
		return key;
	}
}

int terminal_key(void)
{
	while (!terminal.quitting) {
		int key = getch();

		if (key != ERR && key != KEY_RESIZE)
			terminal.notification[0] = '\0';
		if (dispatch_sources(key == ERR) && key == ERR)
			return KEY_REDRAW;
		if (key != ERR)
			return translate(key);
	}
	return KEY_ESCAPE;
}

void terminal_quit(void)
{
	terminal.quitting = true;
}

bool terminal_quitting(void)
{
	return terminal.quitting;
}

static void replace_source(const struct poll_source *former, struct poll_source *source)
{
	for (size_t i = 0; i < SOURCE_LIMIT; i++) {
		if (terminal.sources[i] == former) {
			terminal.sources[i] = source;
			return;
		}
	}
}

void terminal_add_source(struct poll_source *source)
{
	replace_source(NULL, source);
}

void terminal_remove_source(struct poll_source *source)
{
	replace_source(source, NULL);
}

void notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(terminal.notification, sizeof(terminal.notification), format, args);
	va_end(args);
}

void notice_error(const struct cacheblame_error *err)
{
	notice("%s%s%s", err->message, *err->remedy ? "\n" : "", err->remedy);
}

const char *notice_text(void)
{
	return terminal.notification;
}
