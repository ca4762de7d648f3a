// SPDX-License-Identifier: BSD-2-Clause
#include "tui/widgets/field.h"

#include "base/text.h"

bool field_set(struct field *field, const char *text)
{
	if (strlen(text) >= FIELD_SIZE)
		return false;
	memmove(field->text, text, strlen(text) + 1);
	field->after = 0;
	return true;
}

static char *cursor_of(struct field *field)
{
	return field->text + strlen(field->text) - field->after;
}

bool field_insert(struct field *field, const char *text)
{
	size_t length = strlen(text);
	char *cursor = cursor_of(field);

	if (strlen(field->text) + length >= FIELD_SIZE) {
		notice("a field holds at most %d bytes", FIELD_SIZE - 1);
		return false;
	}
	memmove(cursor + length, cursor, field->after + 1);
	mempcpy(cursor, text, length);
	return true;
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static char *character_before(const struct field *field, char *at)
{
	while (at > field->text && continues_character(*--at))
		continue;
	return at;
}

static char *character_after(char *at)
{
	while (*at && continues_character(*++at))
		continue;
	return at;
}

static char *word_before(const struct field *field, char *at)
{
	while (at > field->text && at[-1] == ' ')
		at--;
	while (at > field->text && at[-1] != ' ')
		at--;
	return at;
}

static void cut(struct field *field, char *from, const char *to)
{
	field->after = strlen(to);
	memmove(from, to, field->after + 1);
}

bool field_key(struct field *field, int key)
{
	char *cursor = cursor_of(field);

	if (key >= ' ' && key <= UINT8_MAX)
		field_insert(field, (char[]){ (char)key, '\0' });
	else if (key == KEY_LEFT)
		field->after = strlen(character_before(field, cursor));
	else if (key == KEY_RIGHT)
		field->after = strlen(character_after(cursor));
	else if (key == KEY_HOME || key == CONTROL('a'))
		field->after = strlen(field->text);
	else if (key == KEY_END || key == CONTROL('e'))
		field->after = 0;
	else if (key == KEY_BACKSPACE)
		cut(field, character_before(field, cursor), cursor);
	else if (key == KEY_DC || key == CONTROL('d'))
		cut(field, cursor, character_after(cursor));
	else if (key == CONTROL('w'))
		cut(field, word_before(field, cursor), cursor);
	else if (key == CONTROL('u'))
		cut(field, field->text, cursor);
	else if (key == CONTROL('k'))
		cut(field, cursor, cursor + field->after);
	else
		return false;
	return true;
}

void field_draw(const struct field *field, int y, int x)
{
	size_t before = strlen(field->text) - field->after;
	int room = MAX(COLS - x - 2, 1);
	char head[FIELD_SIZE];
	const char *shown;

	snprintf(head, sizeof(head), "%.*s", (int)before, field->text);
	shown = text_tail(head, room);
	/* Escapes are wider than the bytes that they stand for. */
	while (draw_width(shown) > room)
		shown = character_after((char *)shown);
	x = draw_text(y, x, COLS, LOOK_PLAIN, shown);
	draw_text(y, x, COLS, LOOK_PLAIN, field->text + before);
	if (move(y, x) == OK)
		curs_set(1);
}

bool prompt(const char *label, struct field *field, void (*draw)(void *context), void *context)
{
	for (;;) {
		int key;

		draw(context);
		draw_fill(LINES - 1, LOOK_PLAIN);
		field_draw(field, LINES - 1, draw_format(LINES - 1, 1, LOOK_ACCENT, "%s: ", label));
		key = terminal_key();
		if (key == KEY_ENTER || key == KEY_ESCAPE)
			return key == KEY_ENTER;
		field_key(field, key);
	}
}
