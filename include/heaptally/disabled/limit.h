/* SPDX-License-Identifier: MIT */
/* What <heaptally/limit.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_LIMIT_H
#define HEAPTALLY_DISABLED_LIMIT_H

HTALLY_BEGIN_DECLS

HTALLY_API int htally_limit_add(struct htally_purpose *purpose, int64_t units,
				htally_limit_fn *fn, void *arg,
				struct htally_limit **out)
{
	(void)purpose, (void)units, (void)fn, (void)arg;
	HTALLY_GIVE(out, struct htally_limit);
	return 0;
}

HTALLY_API int htally_space_limit_add(struct htally_space *space, int64_t units,
				      htally_limit_fn *fn, void *arg,
				      struct htally_limit **out)
{
	(void)space;
	return htally_limit_add(NULL, units, fn, arg, out);
}

HTALLY_API int htally_limit_set(struct htally_limit *limit, int64_t units)
{
	(void)limit, (void)units;
	return 0;
}

HTALLY_API void htally_limit_remove(struct htally_limit *limit)
{
	(void)limit;
}

HTALLY_END_DECLS

#endif
