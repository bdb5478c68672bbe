/* SPDX-License-Identifier: MIT */
/* What <heaptally/picked.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_PICKED_H
#define HEAPTALLY_DISABLED_PICKED_H

HTALLY_BEGIN_DECLS

HTALLY_API uint64_t htally_picked_distance(struct htally *tally)
{
	(void)tally;
	return 0;
}

HTALLY_API void htally_picked_drawn(struct htally_thread *thread,
				    uint64_t distance)
{
	(void)thread, (void)distance;
}

HTALLY_API bool htally_picked_record(struct htally_thread *thread,
				     const struct htally_allocation *allocation,
				     uint64_t next)
{
	(void)thread, (void)allocation, (void)next;
	return false;
}

HTALLY_END_DECLS

#endif
