/* SPDX-License-Identifier: MIT */
/*
 * Limits: a callback when a purpose, or what a space has mapped, grows too far.
 *
 * Counting never looks at a limit. Polls do, so that they notice one within
 * 10 ms whatever the interval is, and so does htally_sample(). Such a check
 * takes no snapshot and moves no period. What comes and goes between two checks
 * is not seen.
 *
 * A limit fires when a check finds its units reached, and then rests until a
 * check finds less than seven eighths of them. Threads that count during a
 * check can only put either off to a later one.
 */
#ifndef HEAPTALLY_LIMIT_H
#define HEAPTALLY_LIMIT_H

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

struct htally_limit;

/*
 * At least @live units were live, or mapped, during the check. It runs as a
 * sample callback does: on the thread that polled, with that call's @ctx, and
 * never beside another. @arg comes from registration.
 */
typedef void htally_limit_fn(int64_t live, void *ctx, void *arg);

/**
 * htally_limit_add() - run a function when a purpose reaches a limit
 * @purpose: the purpose, which may have several limits
 * @units: the limit, above 0, in the units of its space
 * @fn: the function
 * @arg: passed to @fn
 * @out: receives a handle, before @fn can run; may be NULL
 *
 * If @units are live already, it fires at the next poll. Each firing is a
 * crossing in the recording, and fires the USDT probe limit.
 *
 * Context: Takes a mutex. May be called from a callback.
 * Return: 0, -EINVAL, or -ENOSPC at max-callbacks, which limits count towards.
 */
HTALLY_API int htally_limit_add(struct htally_purpose *purpose, int64_t units,
				htally_limit_fn *fn, void *arg,
				struct htally_limit **out);

/**
 * htally_space_limit_add() - htally_limit_add() for what a space has mapped
 * @space: the space; its sources count too
 * @units: the limit, above 0
 * @fn: the function
 * @arg: passed to @fn
 * @out: receives a handle, before @fn can run; may be NULL
 *
 * Context: As htally_limit_add().
 * Return: As htally_limit_add().
 */
HTALLY_API int htally_space_limit_add(struct htally_space *space, int64_t units,
				      htally_limit_fn *fn, void *arg,
				      struct htally_limit **out);

/**
 * htally_limit_set() - change a limit, and arm it
 * @limit: the limit
 * @units: the new value, above 0; INT64_MAX puts it out of reach
 *
 * It is armed even if @units is what it was, so one that is set at or below
 * what is live fires at the next check. A check under way on another thread
 * may still fire for the old value.
 *
 * Context: Wait-free. May be called from any callback, that of @limit included.
 * Return: 0 or -EINVAL.
 */
HTALLY_API int htally_limit_set(struct htally_limit *limit, int64_t units);

/**
 * htally_limit_remove() - end a limit
 * @limit: its handle, which ends here; or NULL
 *
 * On return its argument may be freed, as after htally_callback_remove().
 *
 * Context: As htally_callback_remove().
 */
HTALLY_API void htally_limit_remove(struct htally_limit *limit);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/limit.h>
#endif

#endif
