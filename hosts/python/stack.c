// SPDX-License-Identifier: MIT
/*
 * The walker, for malloc's blocks and Python's alike.
 *
 * Finalization frees the frames of daemon threads, which may be in C code that
 * calls malloc() with no GIL. So it first waits for those that are walking.
 */
#include "hosts/python/python.h"

#include <sched.h>

/* Longer ones are cut. The stack that we run on may be a small one. */
#define NAME_SIZE 256
#define FILE_SIZE 1024
#define UTF8_MAX 4

_Thread_local const void *stack_hook_frame;

static const struct python_frames *frames;
static const void *in_interpreter;
static uint32_t walkers;
static bool paused;

/* Python keeps a file name's undecodable bytes as these. */
static bool is_escaped_byte(uint32_t point)
{
	return point >= 0xdc80 && point <= 0xdcff;
}

static char *put_utf8(char *out, uint32_t point)
{
	const int more =
		(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

	if (!more || is_escaped_byte(point)) {
		*out++ = (char)point;
		return out;
	}
	*out++ = (char)(0xff80 >> more | point >> 6 * more);
	for (int i = more; i--;)
		*out++ = (char)(0x80 | (point >> 6 * i & 0x3f));
	return out;
}

static const char *encode(char *buffer, size_t size, struct python_text text)
{
	char *out = buffer;

	for (size_t i = 0; i < text.length && out < buffer + size - UTF8_MAX;
	     i++)
		out = put_utf8(out, text.width == 1 ?
					    ((const uint8_t *)text.units)[i] :
				    text.width == 2 ?
					    ((const uint16_t *)text.units)[i] :
					    ((const uint32_t *)text.units)[i]);
	*out = '\0';
	return buffer;
}

uint32_t python_function(struct python_text name, struct python_text file)
{
	char names[NAME_SIZE], path[FILE_SIZE];

	return htally_function(preload_latest,
			       encode(names, sizeof(names), name),
			       encode(path, sizeof(path), file));
}

/* The thread's state, if it has one that may be read until end_reading(). */
static const void *begin_reading(void)
{
	/*
	 * [walkers] Pairs with stack_pause(). Each stores before it loads, so
	 * either we see the pause, or it sees us and waits.
	 * arm64: LDADDAL, LDAR.
	 */
	__atomic_add_fetch(&walkers, 1, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&paused, __ATOMIC_SEQ_CST) || life_is_ending())
		return NULL;
	return PyGILState_GetThisThreadState();
}

static void end_reading(void)
{
	/*
	 * [walkers] Pairs with stack_pause(), whose caller frees what we read.
	 * arm64: LDADDL.
	 */
	__atomic_sub_fetch(&walkers, 1, __ATOMIC_RELEASE);
}

static uintptr_t find_place(void)
{
	const void *state = begin_reading();
	const uintptr_t place = state ? frames->place(state) : 0;

	end_reading();
	return place;
}

static bool walk_python(struct htally_walk *walk)
{
	const void *state = begin_reading();
	const bool walked = state && frames->walk(walk, state, in_interpreter);

	end_reading();
	return walked;
}

static void walk_stack(struct htally_walk *walk,
		       void *arg __attribute__((unused)))
{
	if (stack_hook_frame)
		htally_walk_native(walk, stack_hook_frame, in_interpreter);
	/* With no script to speak for it, the interpreter's own frames show. */
	if (!walk_python(walk))
		htally_walk_native(walk, NULL, NULL);
}

bool stack_start(void)
{
	frames = python_minor == 11 ? &python_frames_11 :
		 python_minor == 12 ? &python_frames_12 :
		 python_minor == 13 ? &python_frames_13 :
		 python_minor == 14 ? &python_frames_14 :
				      NULL;
	in_interpreter = module_function(&interpreter, "Py_Initialize");
	malloc_place = find_place;
	malloc_walker = walk_stack;
	return frames;
}

void stack_forked(void)
{
	walkers = 0;
}

void stack_resume(void)
{
	__atomic_store_n(&paused, false, __ATOMIC_SEQ_CST);
}

void stack_pause(void)
{
	/*
	 * [walkers] Pairs with begin_reading() and end_reading().
	 * arm64: STLR, LDAR.
	 */
	__atomic_store_n(&paused, true, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(&walkers, __ATOMIC_SEQ_CST))
		sched_yield();
}
