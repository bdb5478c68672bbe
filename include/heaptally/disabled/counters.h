/* SPDX-License-Identifier: MIT */
/* What <heaptally/counters.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_COUNTERS_H
#define HEAPTALLY_DISABLED_COUNTERS_H

HTALLY_BEGIN_DECLS

HTALLY_API int htally_space_add(struct htally *tally, const char *name,
				size_t unit_bytes, struct htally_space **out)
{
	(void)tally, (void)name, (void)unit_bytes;
	HTALLY_GIVE(out, struct htally_space);
	return 0;
}

HTALLY_API int htally_purpose_add(struct htally_space *space, const char *name,
				  struct htally_purpose **out)
{
	(void)space, (void)name;
	HTALLY_GIVE(out, struct htally_purpose);
	return 0;
}

HTALLY_API struct htally_purpose *
htally_purpose_unknown(struct htally_space *space)
{
	(void)space;
	return HTALLY_HANDLE(struct htally_purpose);
}

HTALLY_API int htally_space_nest(struct htally_space *space,
				 const struct htally_purpose *outer)
{
	(void)space, (void)outer;
	return 0;
}

HTALLY_API int htally_source_add(struct htally_space *space, const char *name,
				 struct htally_source **out)
{
	(void)space, (void)name;
	HTALLY_GIVE(out, struct htally_source);
	return 0;
}

HTALLY_API int htally_gauge_add(struct htally *tally, const char *name,
				struct htally_gauge **out)
{
	(void)tally, (void)name;
	HTALLY_GIVE(out, struct htally_gauge);
	return 0;
}

HTALLY_API const char *htally_add_strerror(int error)
{
	(void)error;
	return "no error";
}

HTALLY_API void htally_count_alloc(struct htally_purpose *purpose,
				   uint64_t units)
{
	(void)purpose, (void)units;
}

HTALLY_API void htally_count_free(struct htally_purpose *purpose,
				  uint64_t units)
{
	(void)purpose, (void)units;
}

HTALLY_API void htally_count_alloc_batch(struct htally_purpose *purpose,
					 uint64_t units, uint64_t calls)
{
	(void)purpose, (void)units, (void)calls;
}

HTALLY_API void htally_count_free_batch(struct htally_purpose *purpose,
					uint64_t units, uint64_t calls)
{
	(void)purpose, (void)units, (void)calls;
}

HTALLY_API void htally_count_resize(struct htally_purpose *purpose,
				    uint64_t old_units, uint64_t new_units)
{
	(void)purpose, (void)old_units, (void)new_units;
}

HTALLY_API int64_t htally_purpose_live(const struct htally_purpose *purpose)
{
	(void)purpose;
	return 0;
}

HTALLY_API void htally_count_map(struct htally_space *space, uint64_t units)
{
	(void)space, (void)units;
}

HTALLY_API void htally_count_unmap(struct htally_space *space, uint64_t units)
{
	(void)space, (void)units;
}

HTALLY_API void htally_count_source_map(struct htally_source *source,
					uint64_t units)
{
	(void)source, (void)units;
}

HTALLY_API void htally_count_source_unmap(struct htally_source *source,
					  uint64_t units)
{
	(void)source, (void)units;
}

HTALLY_API void htally_purpose_set(struct htally_purpose *purpose,
				   uint64_t units)
{
	(void)purpose, (void)units;
}

HTALLY_API void htally_mapped_set(struct htally_space *space, uint64_t units)
{
	(void)space, (void)units;
}

HTALLY_API void htally_gauge_set(struct htally_gauge *gauge, int64_t value)
{
	(void)gauge, (void)value;
}

HTALLY_END_DECLS

#endif
