/* SPDX-License-Identifier: MIT */
/*
 * Who pins an allocator's pages, from a sample of addresses.
 *
 * The objects that keep pages in use are few bytes, which a sample of bytes
 * misses. So a hash picks some windows of the address space, and each object in
 * them is kept in the recording, with its size and a short stack. That is a true
 * census of some pages, which `heaptally pages` scales to the whole heap. It
 * needs the option pins, and nothing of the allocator's layout.
 */
#ifndef HEAPTALLY_PINS_H
#define HEAPTALLY_PINS_H

#include <heaptally/alloc.h>

HTALLY_BEGIN_DECLS

/* For htally_opts.pins: watch one window in so many at first. */
#define HTALLY_PINS_ALL 1
#define HTALLY_PINS_DEFAULT 16
/* The default, if the instance has a profile and exact counts; or else off. */
#define HTALLY_PINS_AUTO (UINT64_MAX - 1)

/*
 * Which windows are watched, for a fast path to keep at hand. They only become
 * fewer, so an old copy is still right. Its fields are not API.
 */
struct htally_windows {
	uint64_t near;
	uint64_t exact;
	uint64_t within;
};

/**
 * htally_pins_windows() - the windows that an instance watches now
 * @tally: the instance
 * @windows: receives them
 *
 * Call it again now and then, to make fewer needless calls. Other threads may
 * be using @windows, or calling this, meanwhile.
 *
 * Context: Wait-free.
 * Return: false if pins are off, and no window is watched.
 */
HTALLY_API bool htally_pins_windows(const struct htally *tally,
				    struct htally_windows *windows);

/**
 * htally_pins_meet() - whether an object may lie in a watched window
 * @windows: from htally_pins_windows()
 * @address: the object
 * @size: its bytes
 *
 * This is the test for the fast paths of both allocating and freeing. To be quick
 * it errs towards true, as for every object that is as large as a window.
 *
 * Context: Wait-free.
 * Return: true if htally_pins_add() or htally_pins_remove() is to be called.
 */
HTALLY_INLINE bool htally_pins_meet(const struct htally_windows *windows,
				    const void *address, size_t size);

/**
 * htally_pins_add() - note an object that has just been allocated
 * @thread: the calling thread's state, which gives the stack
 * @address: the object, aligned to 8 bytes
 * @size: the bytes that it takes up
 * @caller: a return address where the stack starts; NULL for this call's own
 *
 * Call it before another thread can know of the object. To resize or move one,
 * remove it and add it again.
 *
 * Context: Wait-free; safe in a signal handler. Keeps errno. The child of a
 * handler that interrupts it and forks must not return to it.
 * Return: false if there was no room, which is counted as a loss. With the
 * option record-grows that happens now and then: call htally_pins_retry().
 */
HTALLY_API bool htally_pins_add(struct htally_thread *thread,
				const void *address, size_t size,
				const void *caller);

/**
 * htally_pins_retry() - make room in a growing recording, and add again
 * @thread: the calling thread's state
 * @address: as just given to htally_pins_add(), which returned false
 * @size: likewise
 * @caller: likewise
 *
 * Nothing is lost after all: on a full disk, fewer windows are watched.
 *
 * Context: As htally_reserve(), so it may make system calls. Keeps errno.
 */
HTALLY_API void htally_pins_retry(struct htally_thread *thread,
				  const void *address, size_t size,
				  const void *caller);

/**
 * htally_pins_remove() - forget an object that is about to be freed
 * @tally: the instance
 * @address: the object; one that was never added is ignored
 * @size: what it was added with
 *
 * Call it before its memory can be given out again.
 *
 * Context: Wait-free; safe in a signal handler; any thread.
 */
HTALLY_API void htally_pins_remove(struct htally *tally, const void *address,
				   size_t size);

/**
 * htally_pins_refresh() - find out which watched pages are resident
 * @tally: the instance
 *
 * The reading stays in the recording, for after the host has gone. Call it now
 * and then, as from a timer, and before a clean exit. Tools read a running
 * host's pages for themselves.
 *
 * Context: Makes a system call for each window, and some for each large object:
 * it reads /proc's pagemap or, if that is refused and there is no seccomp filter,
 * calls mincore(). Takes no lock, and does not allocate. Keeps errno.
 * Return: 0, also if pins are off; or -errno.
 */
HTALLY_API int htally_pins_refresh(struct htally *tally);

/**
 * htally_pins_inherit() - tell a forked child's new instance what it can't see
 * @tally: the new instance, before its first htally_pins_add()
 * @former: the one from before the fork
 *
 * Windows that may hold the parent's objects are then left out of the census,
 * and counted, where they would have seemed empty.
 *
 * Context: In the child, while it has one thread.
 */
HTALLY_API void htally_pins_inherit(struct htally *tally,
				    const struct htally *former);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/pins.h>
#else
#include <heaptally/pins-inline.h>
#endif

#endif
