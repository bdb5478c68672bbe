/* SPDX-License-Identifier: MIT */
/* What <heaptally/gc.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_GC_H
#define HEAPTALLY_DISABLED_GC_H

HTALLY_BEGIN_DECLS

HTALLY_API void htally_gc_request(struct htally *tally,
				  const struct htally_space *space,
				  const char *reason, uint64_t reserved_pages,
				  uint64_t total_pages)
{
	(void)tally, (void)space, (void)reason, (void)reserved_pages,
		(void)total_pages;
}

HTALLY_API void htally_gc_start(struct htally *tally,
				struct htally_gc_cycle *cycle,
				uint64_t reserved_pages, uint64_t total_pages)
{
	(void)tally, (void)cycle, (void)reserved_pages, (void)total_pages;
}

HTALLY_API void htally_gc_end(struct htally *tally,
			      struct htally_gc_cycle *cycle,
			      uint64_t reserved_pages, uint64_t total_pages)
{
	(void)tally, (void)cycle, (void)reserved_pages, (void)total_pages;
}

HTALLY_API int htally_gc_kind_add(struct htally *tally, const char *name,
				  struct htally_gc_kind **out)
{
	(void)tally, (void)name;
	HTALLY_GIVE(out, struct htally_gc_kind);
	return 0;
}

HTALLY_API void htally_gc_start_as(struct htally *tally,
				   struct htally_gc_stack *stack,
				   const struct htally_gc_kind *kind,
				   uint64_t reserved_pages,
				   uint64_t total_pages)
{
	(void)tally, (void)stack, (void)kind, (void)reserved_pages,
		(void)total_pages;
}

HTALLY_API void htally_gc_end_as(struct htally *tally,
				 struct htally_gc_stack *stack,
				 const struct htally_gc_kind *kind,
				 uint64_t pause_ns, uint64_t reserved_pages,
				 uint64_t total_pages)
{
	(void)tally, (void)stack, (void)kind, (void)pause_ns,
		(void)reserved_pages, (void)total_pages;
}

HTALLY_API void htally_gc_allocated(struct htally *tally, uint64_t bytes)
{
	(void)tally, (void)bytes;
}

HTALLY_API void htally_gc_reserved(struct htally *tally,
				   uint64_t reserved_pages,
				   uint64_t total_pages)
{
	(void)tally, (void)reserved_pages, (void)total_pages;
}

HTALLY_END_DECLS

#endif
