/* SPDX-License-Identifier: MIT */
/* What <heaptally/census.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_CENSUS_H
#define HEAPTALLY_DISABLED_CENSUS_H

HTALLY_BEGIN_DECLS

HTALLY_API int htally_census_enable(struct htally *tally)
{
	(void)tally;
	return 0;
}

HTALLY_API int htally_census_request(struct htally *tally, const char *path)
{
	(void)tally, (void)path;
	return 0;
}

HTALLY_API bool htally_census_wanted(struct htally *tally)
{
	(void)tally;
	return false;
}

HTALLY_API bool htally_census_exiting(struct htally *tally)
{
	(void)tally;
	return false;
}

HTALLY_API bool htally_census_begin(struct htally *tally)
{
	(void)tally;
	return false;
}

HTALLY_API void htally_census_open(struct htally_census_writer *writer,
				   struct htally *tally)
{
	(void)writer, (void)tally;
}

HTALLY_API void htally_census_add_page(struct htally_census_writer *writer,
				       const void *address, size_t size,
				       size_t object_size)
{
	(void)writer, (void)address, (void)size, (void)object_size;
}

HTALLY_API void htally_census_add_slot(struct htally_census_writer *writer,
				       uint32_t type)
{
	(void)writer, (void)type;
}

HTALLY_API void htally_census_add_slots(struct htally_census_writer *writer,
					uint32_t type, size_t count)
{
	(void)writer, (void)type, (void)count;
}

HTALLY_API void htally_census_add_large(struct htally_census_writer *writer,
					const void *address, size_t size,
					size_t object_size, uint32_t type)
{
	(void)writer, (void)address, (void)size, (void)object_size, (void)type;
}

HTALLY_API void
htally_census_add_mixed_page(struct htally_census_writer *writer,
			     const void *address, size_t size)
{
	(void)writer, (void)address, (void)size;
}

HTALLY_API void htally_census_add_object(struct htally_census_writer *writer,
					 const void *address, size_t size,
					 uint32_t type)
{
	(void)writer, (void)address, (void)size, (void)type;
}

HTALLY_API void htally_census_close(struct htally_census_writer *writer)
{
	(void)writer;
}

HTALLY_API int htally_census_end(struct htally *tally, char *err,
				 size_t err_size)
{
	(void)tally, (void)err, (void)err_size;
	return 0;
}

HTALLY_API void htally_census_join(struct htally_census_walker *walker,
				   struct htally *tally)
{
	(void)walker, (void)tally;
}

HTALLY_API bool htally_census_turn(struct htally_census_walker *walker)
{
	(void)walker;
	return false;
}

HTALLY_API int htally_census_turn_end(struct htally_census_walker *walker,
				      char *err, size_t err_size)
{
	(void)walker, (void)err, (void)err_size;
	return 0;
}

HTALLY_API void htally_census_leave(struct htally_census_walker *walker)
{
	(void)walker;
}

HTALLY_API const struct htally_census *
htally_recording_census(const struct htally_recording *recording)
{
	(void)recording;
	return NULL;
}

HTALLY_API bool
htally_recording_takes_census(const struct htally_recording *recording)
{
	(void)recording;
	return false;
}

HTALLY_API const struct htally_census_page *
htally_census_page_at(const struct htally_census *census, size_t index)
{
	(void)census, (void)index;
	return NULL;
}

HTALLY_API int htally_census_write_json(const struct htally_census *census,
					int fd)
{
	(void)census, (void)fd;
	return 0;
}

HTALLY_API int htally_recording_request_census(const char *path,
					       uint64_t timeout_ns,
					       uint32_t load,
					       struct htally_recording **out,
					       char *err, size_t err_size)
{
	(void)path, (void)timeout_ns, (void)load, (void)err, (void)err_size;
	HTALLY_GIVE(out, struct htally_recording);
	return 0;
}

HTALLY_END_DECLS

#endif
