/* SPDX-License-Identifier: MIT */
/*
 * Stacks that the host supplies: a script's frames, alone or among the native
 * ones. htally_thread_set_walker() in alloc.h gives a thread its walker.
 */
#ifndef HEAPTALLY_WALK_H
#define HEAPTALLY_WALK_H

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

/* For htally_walk_native(): as far as there is code that has unwind tables. */
#define HTALLY_UNTIL_LOST ((const void *)UINTPTR_MAX)

struct htally_thread;
struct htally_walk;

/* Gives the thread's frames to the calls below, innermost first. */
typedef void htally_walk_fn(struct htally_walk *walk, void *arg);

/**
 * htally_walk_frame() - give the next frame outward
 * @walk: what the walker was passed
 * @function: its function's name, which is copied; or NULL
 * @file: its source file, which is copied; or NULL
 * @line: its line, or 0
 *
 * Context: In a walker. Wait-free.
 * Return: false if there was no room for it; the stack is then marked as cut.
 */
HTALLY_API bool htally_walk_frame(struct htally_walk *walk,
				  const char *function, const char *file,
				  uint32_t line);

/**
 * htally_walk_frame_n() - htally_walk_frame(), for names that have a length
 * @walk: what the walker was passed
 * @function: its function's name, which needs no NUL; or NULL
 * @function_length: in bytes; a NUL ends the name sooner
 * @file: its source file, which needs no NUL; or NULL
 * @file_length: in bytes; a NUL ends the name sooner
 * @line: its line, or 0
 *
 * Context: In a walker. Wait-free.
 * Return: As htally_walk_frame().
 */
HTALLY_API bool htally_walk_frame_n(struct htally_walk *walk,
				    const char *function,
				    size_t function_length, const char *file,
				    size_t file_length, uint32_t line);

/**
 * htally_function() - get the number for a function, to name it only once
 * @tally: the instance
 * @name: its name; the first 4095 bytes are copied; or NULL
 * @file: its source file, likewise; or NULL
 *
 * The same names always give the same number, which holds in a forked child.
 *
 * Context: Wait-free, in a walker or not.
 * Return: The number; or 0, the unknown function, if both are empty or the
 * string-space option is used up. Snapshots count the latter.
 */
HTALLY_API uint32_t htally_function(struct htally *tally, const char *name,
				    const char *file);

/**
 * htally_walk_function() - htally_walk_frame(), for a function's number
 * @walk: what the walker was passed
 * @function: from htally_function() of the same instance
 * @line: its line, or 0
 *
 * Context: In a walker. Wait-free.
 * Return: As htally_walk_frame().
 */
HTALLY_API bool htally_walk_function(struct htally_walk *walk,
				     uint32_t function, uint32_t line);

/**
 * htally_walk_native() - give the next native frames outward
 * @walk: what the walker was passed
 * @until: the address of a variable in the native frame at which to stop, as in
 *	the interpreter's loop; or HTALLY_UNTIL_LOST, to stop at generated code;
 *	or NULL, for all the rest
 * @hidden: any address in a module whose frames are to be left out; or NULL
 *
 * The first call starts where the sample's stack would start with no walker.
 * The frame at which a call stops is left out, since the walker's own frames
 * stand for it, and the next call goes on beyond it. With unwind=off there are
 * no native frames.
 *
 * Context: In a walker. Wait-free.
 * Return: false if there was no room, or if @until is NULL and the root was not
 * reached; the stack is then marked as cut.
 */
HTALLY_API bool htally_walk_native(struct htally_walk *walk, const void *until,
				   const void *hidden);

/**
 * htally_walk_cut() - say that the walker stops short of the root
 * @walk: what the walker was passed
 *
 * Context: In a walker. Wait-free.
 */
HTALLY_API void htally_walk_cut(struct htally_walk *walk);

/**
 * htally_thread_set_place() - say where in its script a thread is
 * @thread: the state
 * @place: any number for that, such as the address of an instruction; or 0
 *
 * The budget spares a quiet caller beside a busy one, but all of a script's
 * allocations come from the same few native callers. This tells them apart
 * without a walk. Call it between htally_alloc_pick() and htally_alloc_record().
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_thread_set_place(struct htally_thread *thread,
					uintptr_t place);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/walk.h>
#endif

#endif
