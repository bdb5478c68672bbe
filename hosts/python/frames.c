// SPDX-License-Identifier: MIT
/*
 * A thread's Python frames. They are only read, so this needs neither memory nor
 * the GIL: no other thread changes them, and they keep their code alive.
 *
 * Each run of the interpreter's loop has some of them, and a variable on the C
 * stack. That variable's address is their place among the native frames.
 */
#define Py_BUILD_CORE
#include <Python.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#else
#include <internal/pycore_frame.h>
#endif

#include "hosts/python/frames.h"

#pragma weak PyCode_Addr2Line
#pragma weak PyCode_Type

#define JOIN(a, b) a##b
#define FRAMES_FOR(minor) JOIN(python_frames_, minor)

#if PY_MINOR_VERSION >= 13
#define code_of(frame) _PyFrame_GetCode(frame)
#else
#define code_of(frame) ((frame)->f_code)
#endif

static _PyInterpreterFrame *innermost(const PyThreadState *state)
{
#if PY_MINOR_VERSION >= 13
	return state->current_frame;
#else
	return state->cframe->current_frame;
#endif
}

/* A run of the loop: its frames go from @frame up to, but not with, @end. */
struct run {
	_PyInterpreterFrame *frame;
	_PyInterpreterFrame *end;
	const void *variable;
};

#if PY_MINOR_VERSION == 11

static void find_end(struct run *run, const _PyCFrame *variable)
{
	run->variable = variable;
	for (run->end = run->frame; run->end && !run->end->is_entry;)
		run->end = run->end->previous;
	if (run->end)
		run->end = run->end->previous;
}

static struct run first_run(const PyThreadState *state)
{
	struct run run = { .frame = innermost(state) };

	find_end(&run, state->cframe);
	return run;
}

static void next_run(struct run *run)
{
	const _PyCFrame *variable = run->variable;

	run->frame = run->end;
	find_end(run, variable->previous ? variable->previous : variable);
}

#else

/* From 3.12 the variable is itself a frame, which ends the run. */
static bool is_entry(const _PyInterpreterFrame *frame)
{
#if PY_MINOR_VERSION >= 14
	return frame->owner >= FRAME_OWNED_BY_INTERPRETER;
#else
	return frame->owner == FRAME_OWNED_BY_CSTACK;
#endif
}

static void find_end(struct run *run)
{
	for (run->end = run->frame; run->end && !is_entry(run->end);)
		run->end = run->end->previous;
	run->variable = run->end ? run->end : HTALLY_UNTIL_LOST;
}

static struct run first_run(const PyThreadState *state)
{
	struct run run = { .frame = innermost(state) };

	find_end(&run);
	return run;
}

static void next_run(struct run *run)
{
	run->frame = run->end ? run->end->previous : NULL;
	find_end(run);
}

#endif

static struct python_text text_of(PyObject *text)
{
	return (struct python_text){ PyUnicode_DATA(text),
				     (size_t)PyUnicode_GET_LENGTH(text),
				     PyUnicode_KIND(text) };
}

/* The last frame's, since a recursion repeats it. */
struct named {
	const PyCodeObject *code;
	uint32_t function;
};

static bool give(struct htally_walk *walk, _PyInterpreterFrame *frame,
		 struct named *last)
{
	PyCodeObject *code = code_of(frame);
	const int offset =
		_PyInterpreterFrame_LASTI(frame) * (int)sizeof(_Py_CODEUNIT);
	const int line = PyCode_Addr2Line(code, offset);

	if (code != last->code)
		*last = (struct named){
			code, python_function(text_of(code->co_qualname),
					      text_of(code->co_filename))
		};
	return htally_walk_function(walk, last->function,
				    line > 0 ? (uint32_t)line : 0);
}

static bool walk_frames(struct htally_walk *walk, const void *state,
			const void *interpreter)
{
	struct run run = first_run(state);
	struct named last = { 0 };

	if (!run.frame)
		return false;
	for (; run.frame; next_run(&run)) {
		if (!htally_walk_native(walk, run.variable, interpreter))
			return true;
		for (; run.frame != run.end; run.frame = run.frame->previous)
			if (!_PyFrame_IsIncomplete(run.frame) &&
			    !give(walk, run.frame, &last))
				return true;
	}
	htally_walk_native(walk, NULL, interpreter);
	return true;
}

static uintptr_t place_of(const void *state)
{
	const _PyInterpreterFrame *frame = innermost(state);

#if PY_MINOR_VERSION >= 13
	return frame ? (uintptr_t)frame->instr_ptr : 0;
#else
	return frame ? (uintptr_t)frame->prev_instr : 0;
#endif
}

const struct python_frames FRAMES_FOR(PY_MINOR_VERSION) = { walk_frames,
							    place_of };
