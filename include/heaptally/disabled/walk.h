/* SPDX-License-Identifier: MIT */
/* What <heaptally/walk.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_WALK_H
#define HEAPTALLY_DISABLED_WALK_H

HTALLY_BEGIN_DECLS

HTALLY_API bool htally_walk_frame(struct htally_walk *walk,
				  const char *function, const char *file,
				  uint32_t line)
{
	(void)walk, (void)function, (void)file, (void)line;
	return false;
}

HTALLY_API bool htally_walk_frame_n(struct htally_walk *walk,
				    const char *function,
				    size_t function_length, const char *file,
				    size_t file_length, uint32_t line)
{
	(void)walk, (void)function, (void)function_length;
	(void)file, (void)file_length, (void)line;
	return false;
}

HTALLY_API void htally_walk_cut(struct htally_walk *walk)
{
	(void)walk;
}

HTALLY_API uint32_t htally_function(struct htally *tally, const char *name,
				    const char *file)
{
	(void)tally, (void)name, (void)file;
	return 0;
}

HTALLY_API bool htally_walk_function(struct htally_walk *walk,
				     uint32_t function, uint32_t line)
{
	(void)walk, (void)function, (void)line;
	return false;
}

HTALLY_API bool htally_walk_native(struct htally_walk *walk, const void *until,
				   const void *hidden)
{
	(void)walk, (void)until, (void)hidden;
	return false;
}

HTALLY_API void htally_thread_set_place(struct htally_thread *thread,
					uintptr_t place)
{
	(void)thread, (void)place;
}

HTALLY_END_DECLS

#endif
