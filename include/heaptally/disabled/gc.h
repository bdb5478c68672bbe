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

HTALLY_API void htally_gc_reserved(struct htally *tally,
				   uint64_t reserved_pages,
				   uint64_t total_pages)
{
	(void)tally, (void)reserved_pages, (void)total_pages;
}

HTALLY_END_DECLS

#endif
