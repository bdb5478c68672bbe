/* SPDX-License-Identifier: MIT */
/* What <heaptally/pins.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_PINS_H
#define HEAPTALLY_DISABLED_PINS_H

HTALLY_BEGIN_DECLS

HTALLY_API bool htally_pins_windows(const struct htally *tally,
				    struct htally_windows *windows)
{
	(void)tally;
	windows->near = windows->exact = windows->within = 0;
	return false;
}

HTALLY_API bool htally_pins_meet(const struct htally_windows *windows,
				 const void *address, size_t size)
{
	(void)windows, (void)address, (void)size;
	return false;
}

HTALLY_API bool htally_pins_add(struct htally_thread *thread,
				const void *address, size_t size,
				const void *caller)
{
	(void)thread, (void)address, (void)size, (void)caller;
	return true;
}

HTALLY_API void htally_pins_retry(struct htally_thread *thread,
				  const void *address, size_t size,
				  const void *caller)
{
	(void)thread, (void)address, (void)size, (void)caller;
}

HTALLY_API void htally_pins_remove(struct htally *tally, const void *address,
				   size_t size)
{
	(void)tally, (void)address, (void)size;
}

HTALLY_API int htally_pins_refresh(struct htally *tally)
{
	(void)tally;
	return 0;
}

HTALLY_API void htally_pins_inherit(struct htally *tally,
				    const struct htally *former)
{
	(void)tally, (void)former;
}

HTALLY_END_DECLS

#endif
