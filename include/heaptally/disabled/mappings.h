/* SPDX-License-Identifier: MIT */
/* What <heaptally/mappings.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_MAPPINGS_H
#define HEAPTALLY_DISABLED_MAPPINGS_H

HTALLY_BEGIN_DECLS

HTALLY_API uint32_t htally_mapping_origin(struct htally_thread *thread,
					  const void *caller)
{
	(void)thread, (void)caller;
	return 0;
}

HTALLY_API void htally_mapping_add(struct htally *tally,
				   const struct htally_mapping *mapping)
{
	(void)tally, (void)mapping;
}

HTALLY_API bool htally_mapping_find(struct htally *tally, const void *address,
				    struct htally_mapping *out)
{
	(void)tally, (void)address, (void)out;
	return false;
}

HTALLY_API uint64_t htally_unmap_begin(struct htally *tally)
{
	(void)tally;
	return 0;
}

HTALLY_API void htally_unmap_end(struct htally *tally, uint64_t ticket,
				 const void *start, size_t size)
{
	(void)tally, (void)ticket, (void)start, (void)size;
}

HTALLY_API void htally_mappings_inherit(struct htally *tally,
					struct htally *parent)
{
	(void)tally, (void)parent;
}

HTALLY_API void htally_account_allocator(struct htally *tally, const char *name)
{
	(void)tally, (void)name;
}

HTALLY_API int htally_account_take(struct htally *tally, uint64_t max_age_ns)
{
	(void)tally, (void)max_age_ns;
	return 0;
}

HTALLY_END_DECLS

#endif
