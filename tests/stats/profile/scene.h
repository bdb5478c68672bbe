/* SPDX-License-Identifier: MIT */
/*
 * Staging a race. What another thread would do in a race window is done there
 * by the hook, on the same thread, so each case is sure to happen.
 */
#ifndef TESTS_STATS_PROFILE_SCENE_H
#define TESTS_STATS_PROFILE_SCENE_H

#define HTALLY_DELAY_HOOKS 1

#include "lib/delay.h"

static void (*intruder)(void);
static enum htally_delay_point window;
static int passes_left;

/* For htally_delay_hook. */
static inline void hook(enum htally_delay_point point)
{
	if (point == window && passes_left && !--passes_left)
		intruder();
}

/* Runs @fn once, the @pass-th time that @point is reached. */
static inline void intrude(enum htally_delay_point point, int pass,
			   void (*fn)(void))
{
	window = point;
	passes_left = pass;
	intruder = fn;
}

#endif
