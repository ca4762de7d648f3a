/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The terminal, of which a process has one. Each screen is a function that draws itself and asks
 * for a key, in a loop; measuring goes on meanwhile, through poll sources.
 */
#pragma once

#include <curses.h>

#include "app/poll_source.h"
#include "base/error.h"

#define CONTROL(letter) ((letter)&0x1f)
#define KEY_ESCAPE 27
/* No key was pressed, but there is something new to draw. */
#define KEY_REDRAW (KEY_MAX + 1000)

/* Whether standard input and output are a terminal that can place its cursor. */
bool terminal_usable(void);
/* From here on, whatever signal ends the process restores the terminal first. */
int terminal_open(struct cacheblame_error *err);
void terminal_close(void);

/* Shows what was drawn, and waits. Enter and Backspace come as KEY_ENTER and KEY_BACKSPACE. */
int terminal_key(void);
/* Makes every screen return: terminal_key() gives KEY_ESCAPE from now on. */
void terminal_quit(void);
bool terminal_quitting(void);

/* terminal_key() dispatches it from now on. */
void terminal_add_source(struct poll_source *source);
/* Accepts one that was never added. */
void terminal_remove_source(struct poll_source *source);

/* A line for the user, until the next key. One that is left at the end goes to standard error. */
PRINTF_LIKE(1) void notice(const char *format, ...);
void notice_error(const struct cacheblame_error *err);
/* Empty if there is none. */
const char *notice_text(void);
