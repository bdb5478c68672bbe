/* SPDX-License-Identifier: MIT */
/* Functions with every shape of frame, which call each other at random. */
#ifndef TESTS_LIB_UNWIND_SHAPES_H
#define TESTS_LIB_UNWIND_SHAPES_H

#include "tests/lib/rng.h"

struct route {
	struct rng rng;
	unsigned int left; /* calls before the leaf */
	/* Also go through libc, and assembly with unusual rules. */
	int foreign;
	void (*leaf)(void *arg);
	void *arg;
	/*
	 * Avoid code whose rules are wrong at some instructions, which crashes
	 * libgcc: longjmp(), and the end of a frame that gcc has realigned.
	 */
	int stepped;
};

void shapes_run(struct route *route);

#endif
