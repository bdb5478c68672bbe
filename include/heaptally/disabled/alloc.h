/* SPDX-License-Identifier: MIT */
/* What <heaptally/alloc.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_ALLOC_H
#define HEAPTALLY_DISABLED_ALLOC_H

HTALLY_BEGIN_DECLS

HTALLY_API int htally_thread_init(struct htally_thread *thread,
				  struct htally *tally)
{
	(void)thread, (void)tally;
	return 0;
}

HTALLY_API void htally_thread_init_bare(struct htally_thread *thread,
					struct htally *tally)
{
	(void)thread, (void)tally;
}

HTALLY_API void htally_thread_set_stack(struct htally_thread *thread,
					const void *low, size_t size)
{
	(void)thread, (void)low, (void)size;
}

HTALLY_API void htally_thread_set_walker(struct htally_thread *thread,
					 htally_walk_fn *fn, void *arg)
{
	(void)thread, (void)fn, (void)arg;
}

HTALLY_API uint32_t htally_type(struct htally *tally, const char *name)
{
	(void)tally, (void)name;
	return 0;
}

HTALLY_API uint32_t htally_type_n(struct htally *tally, const char *name,
				  size_t length)
{
	(void)tally, (void)name, (void)length;
	return 0;
}

HTALLY_API void htally_alloc_note(struct htally_thread *thread, void *address,
				  size_t size, struct htally_purpose *purpose,
				  uint32_t type)
{
	(void)thread, (void)address, (void)size, (void)purpose, (void)type;
}

HTALLY_API bool htally_alloc_due(struct htally_thread *thread, size_t size)
{
	(void)thread, (void)size;
	return false;
}

HTALLY_API bool htally_alloc_sample(struct htally_thread *thread,
				    const struct htally_allocation *allocation)
{
	(void)thread, (void)allocation;
	return false;
}

HTALLY_API uint64_t htally_alloc_pick(struct htally_thread *thread, size_t size)
{
	(void)thread, (void)size;
	return 0;
}

HTALLY_API void htally_alloc_record(struct htally_thread *thread,
				    const struct htally_allocation *allocation,
				    uint64_t distance)
{
	(void)thread, (void)allocation, (void)distance;
}

HTALLY_API char *htally_bump_arm(struct htally_bump *bump, char *cursor,
				 char *end)
{
	(void)bump, (void)cursor;
	return end;
}

HTALLY_API void htally_bump_disarm(struct htally_bump *bump, const char *cursor)
{
	(void)bump, (void)cursor;
}

HTALLY_API bool htally_bump_sample(struct htally_thread *thread,
				   struct htally_bump *bump,
				   const struct htally_allocation *allocation)
{
	(void)thread, (void)bump, (void)allocation;
	return false;
}

HTALLY_API bool htally_outline_note(struct htally_thread *thread,
				    const struct htally_allocation *allocation)
{
	(void)thread, (void)allocation;
	return false;
}

HTALLY_API void htally_free_note(struct htally *tally, const void *address)
{
	(void)tally, (void)address;
}

HTALLY_API bool htally_maybe_sampled(const struct htally *tally,
				     const void *address)
{
	(void)tally, (void)address;
	return false;
}

HTALLY_API uint64_t htally_sampled_live(const struct htally *tally)
{
	(void)tally;
	return 0;
}

HTALLY_API int htally_space_sampled(struct htally *tally,
				    const struct htally_space *space,
				    uint32_t flags)
{
	(void)tally, (void)space, (void)flags;
	return 0;
}

HTALLY_API void
htally_alloc_record_rounded(struct htally_thread *thread,
			    const struct htally_allocation *allocation,
			    uint64_t distance, size_t counted)
{
	(void)thread, (void)allocation, (void)distance, (void)counted;
}

HTALLY_API void htally_alloc_failed(struct htally_thread *thread,
				    const struct htally_allocation *allocation)
{
	(void)thread, (void)allocation;
}

HTALLY_API bool htally_move_note(struct htally *tally, const void *from,
				 const void *to)
{
	(void)tally, (void)from, (void)to;
	return false;
}

HTALLY_API bool htally_resize_note(struct htally_thread *thread,
				   const void *from, size_t old_size,
				   const struct htally_allocation *allocation)
{
	(void)thread, (void)from, (void)old_size, (void)allocation;
	return false;
}

HTALLY_API void htally_sweep_samples(struct htally *tally,
				     htally_survivor_fn *fn, void *arg)
{
	(void)tally, (void)fn, (void)arg;
}

HTALLY_API bool htally_type_note(struct htally *tally, const void *address,
				 uint32_t type)
{
	(void)tally, (void)address, (void)type;
	return false;
}

HTALLY_API void htally_mark_survivors(struct htally *tally)
{
	(void)tally;
}

HTALLY_API int htally_mark_biased(struct htally *tally, const char *why)
{
	(void)tally, (void)why;
	return 0;
}

HTALLY_API int htally_set_sample_bytes(struct htally *tally,
				       enum htally_stream stream,
				       uint64_t distance)
{
	(void)tally, (void)stream, (void)distance;
	return 0;
}

HTALLY_END_DECLS

#endif
