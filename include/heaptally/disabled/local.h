/* SPDX-License-Identifier: MIT */
/* What <heaptally/local.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_LOCAL_H
#define HEAPTALLY_DISABLED_LOCAL_H

HTALLY_BEGIN_DECLS

HTALLY_API int htally_local_init(struct htally_local *local,
				 struct htally *tally)
{
	(void)local, (void)tally;
	return 0;
}

HTALLY_API void htally_local_release(struct htally_local *local)
{
	(void)local;
}

HTALLY_API void htally_local_alloc(struct htally_local *local,
				   struct htally_purpose *purpose,
				   uint64_t units)
{
	(void)local, (void)purpose, (void)units;
}

HTALLY_API void htally_local_free(struct htally_local *local,
				  struct htally_purpose *purpose,
				  uint64_t units)
{
	(void)local, (void)purpose, (void)units;
}

HTALLY_API void htally_local_alloc_batch(struct htally_local *local,
					 struct htally_purpose *purpose,
					 uint64_t units, uint64_t calls)
{
	(void)local, (void)purpose, (void)units, (void)calls;
}

HTALLY_API void htally_local_free_batch(struct htally_local *local,
					struct htally_purpose *purpose,
					uint64_t units, uint64_t calls)
{
	(void)local, (void)purpose, (void)units, (void)calls;
}

HTALLY_API void htally_local_resize(struct htally_local *local,
				    struct htally_purpose *purpose,
				    uint64_t old_units, uint64_t new_units)
{
	(void)local, (void)purpose, (void)old_units, (void)new_units;
}

HTALLY_API void htally_local_map(struct htally_local *local,
				 struct htally_space *space, uint64_t units)
{
	(void)local, (void)space, (void)units;
}

HTALLY_API void htally_local_unmap(struct htally_local *local,
				   struct htally_space *space, uint64_t units)
{
	(void)local, (void)space, (void)units;
}

HTALLY_API bool htally_local_owns(const struct htally_local *local)
{
	(void)local;
	return false;
}

HTALLY_END_DECLS

#endif
