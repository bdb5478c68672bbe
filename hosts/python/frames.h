/* SPDX-License-Identifier: MIT */
/* What is built once for each version of CPython, with that version's headers. */
#ifndef HOSTS_PYTHON_FRAMES_H
#define HOSTS_PYTHON_FRAMES_H

#include <heaptally/walk.h>

#pragma GCC visibility push(hidden)

/* A str, which can't be encoded by Python inside an allocation. */
struct python_text {
	const void *units;
	size_t length;
	uint32_t width; /* of a unit, in bytes */
};

/* Each takes the calling thread's PyThreadState. */
struct python_frames {
	/*
	 * Gives its frames, and the native ones between them that are not in the
	 * module of @interpreter. False if it runs no Python code.
	 */
	bool (*walk)(struct htally_walk *walk, const void *state,
		     const void *interpreter);
	/* The instruction that it is at, or 0. */
	uintptr_t (*place)(const void *state);
};

/* stack.c: the number for a function. */
uint32_t python_function(struct python_text name, struct python_text file);

#pragma GCC visibility pop

/* Each lies at NULL if that version's headers were not found. */
extern __attribute__((weak, visibility("hidden")))
const struct python_frames python_frames_11,
	python_frames_12, python_frames_13, python_frames_14;

#endif
