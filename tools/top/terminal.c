// SPDX-License-Identifier: MIT
#include "tools/top/terminal.h"

#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <term.h>
#include <unistd.h>

#include "lib/clock.h"

#define WAIT_MAX_NS (3600 * NS_PER_S)
#define ESCAPE 033
#define CONTROL(letter) ((letter)&037)

static const int endings[] = { SIGINT, SIGQUIT, SIGTERM };
static volatile sig_atomic_t ending;
static SCREEN *screen;
static attr_t attributes[STYLES];

/* On the terminal's own background, so that light and dark themes both work. */
static void choose_styles(void)
{
	static const struct {
		attr_t attribute;
		short color; /* or 0 */
	} styles[STYLES] = {
		[STYLE_FAINT] = { A_DIM, 0 },
		[STYLE_STRONG] = { A_BOLD, 0 },
		[STYLE_BAR] = { A_REVERSE | A_BOLD, 0 },
		[STYLE_HEADING] = { A_UNDERLINE | A_BOLD, 0 },
		[STYLE_GRAPH] = { A_NORMAL, COLOR_CYAN },
		[STYLE_UP] = { A_NORMAL, COLOR_RED },
		[STYLE_DOWN] = { A_NORMAL, COLOR_GREEN },
		[STYLE_ALARM] = { A_REVERSE | A_BOLD, COLOR_RED },
	};
	const char *refusal = secure_getenv("NO_COLOR");
	const bool colors = !(refusal && *refusal) && has_colors() &&
			    start_color() == OK && use_default_colors() == OK;

	for (int i = 0; i < STYLES; i++) {
		attributes[i] = styles[i].attribute;
		if (colors && styles[i].color &&
		    init_pair((short)i, styles[i].color, -1) == OK)
			attributes[i] |= COLOR_PAIR(i);
	}
}

static void note_ending(int signal)
{
	ending = signal;
}

/* ncurses' own handler would exit with 1, and hide the signal from a shell. */
static void catch_endings(void)
{
	const struct sigaction action = { .sa_handler = note_ending,
					  .sa_flags = SA_RESTART };
	struct sigaction old;

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (!sigaction(endings[i], NULL, &old) &&
		    old.sa_handler != SIG_IGN)
			sigaction(endings[i], &action, NULL);
}

void terminal_close(void)
{
	if (!screen)
		return;
	endwin();
	delscreen(screen);
	screen = NULL;
	if (ending) {
		signal(ending, SIG_DFL);
		raise(ending);
	}
}

static bool moves_cursor(void)
{
	bool moves;
	int cause;

	if (setupterm(NULL, STDOUT_FILENO, &cause) != OK)
		return false;
	moves = tigetstr("cup");
	del_curterm(cur_term);
	return moves;
}

bool terminal_open(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return false;
	screen = moves_cursor() ? newterm(NULL, stdout, stdin) : NULL;
	if (!screen)
		return false;
	/* Running out of memory exits from anywhere. */
	atexit(terminal_close);
	catch_endings();
	cbreak();
	nodelay(stdscr, TRUE);
	noecho();
	curs_set(0);
	keypad(stdscr, TRUE);
	set_escdelay(100);
	choose_styles();
	return true;
}

static void draw(struct page *page, enum style style, const char *text)
{
	attrset(page->selected ? A_REVERSE : attributes[style]);
	mvaddstr(page->row, page->column, text);
}

struct page terminal_page(void)
{
	erase();
	return (struct page){
		.width = COLS,
		.prose_width = COLS,
		.height = MAX_OF(LINES, 1),
		.unicode = page_locale_is_unicode(),
		.draw = draw,
	};
}

void terminal_footer(struct page *page)
{
	page->row = page->height - 1;
	page->column = 0;
}

void terminal_show(void)
{
	refresh();
}

static int translate(int code)
{
	static const struct {
		int code;
		enum key key;
	} keys[] = {
		{ 'q', PRESS_QUIT },	      { KEY_RESIZE, PRESS_REDRAW },
		{ KEY_UP, PRESS_UP },	      { 'k', PRESS_UP },
		{ KEY_DOWN, PRESS_DOWN },     { 'j', PRESS_DOWN },
		{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },     { 'g', PRESS_HOME },
		{ KEY_END, PRESS_END },	      { 'G', PRESS_END },
		{ '\t', PRESS_NEXT },	      { KEY_RIGHT, PRESS_NEXT },
		{ KEY_BTAB, PRESS_PREVIOUS }, { KEY_LEFT, PRESS_PREVIOUS },
		{ '\n', PRESS_ENTER },	      { KEY_ENTER, PRESS_ENTER },
		{ ESCAPE, PRESS_BACK },	      { KEY_BACKSPACE, PRESS_BACK },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i].code == code)
			return (int)keys[i].key;
	if (code == CONTROL('L'))
		clearok(curscr, TRUE);
	return code >= ' ' && code <= '~' ? code : PRESS_REDRAW;
}

/* Signals come only during ppoll(), so none slips in between look and wait. */
static int next_key(uint64_t due_ns, const sigset_t *waking)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	/* Where SIGHUP is ignored, a lost terminal shows only here. */
	while (!ending && !(input.revents & ~POLLIN)) {
		const int code = getch();
		const uint64_t now = htally_system_ns(CLOCK_MONOTONIC);
		const uint64_t left = MIN_OF(due_ns - now, WAIT_MAX_NS);
		const struct timespec wait = { (time_t)(left / NS_PER_S),
					       (long)(left % NS_PER_S) };

		if (code != ERR)
			return translate(code);
		if (now >= due_ns)
			return PRESS_NONE;
		ppoll(&input, 1, &wait, waking);
	}
	return PRESS_QUIT;
}

int terminal_key(uint64_t due_ns)
{
	sigset_t held, waking;
	int key;

	sigemptyset(&held);
	sigaddset(&held, SIGWINCH);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		sigaddset(&held, endings[i]);
	pthread_sigmask(SIG_BLOCK, &held, &waking);
	key = next_key(due_ns, &waking);
	pthread_sigmask(SIG_SETMASK, &waking, NULL);
	return key;
}

bool terminal_move(int key, long *position)
{
	const long leap = MAX_OF(LINES - 8, 1);

	if (key == PRESS_UP || key == PRESS_DOWN)
		*position += key == PRESS_UP ? -1 : 1;
	else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN)
		*position += key == PRESS_PAGE_UP ? -leap : leap;
	else if (key == PRESS_HOME || key == PRESS_END)
		*position = key == PRESS_HOME ? 0 : INT32_MAX;
	else
		return false;
	return true;
}
