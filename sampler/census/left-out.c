// SPDX-License-Identifier: MIT
/* A host's calls under --disable-page-census. Censuses can still be read. */
#include <heaptally/census.h>

#include "sampler/instance/instance.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

int htally_census_enable(struct htally *tally)
{
	return tally && tally->region.off ? 0 : -ENOTSUP;
}

int htally_census_request(struct htally *tally, const char *path)
{
	return tally && tally->region.off ? 0 : -ENOTSUP;
}

bool(htally_census_wanted)(struct htally *tally)
{
	return false;
}

bool(htally_census_exiting)(struct htally *tally)
{
	return false;
}

bool(htally_census_begin)(struct htally *tally)
{
	return false;
}

void htally_census_open(struct htally_census_writer *writer,
			struct htally *tally)
{
	*writer = (struct htally_census_writer){ 0 };
}

void htally_census_add_page(struct htally_census_writer *writer,
			    const void *address, size_t size,
			    size_t object_size)
{
}

void htally_census_add_slots(struct htally_census_writer *writer, uint32_t type,
			     size_t count)
{
}

void htally_census_add_large(struct htally_census_writer *writer,
			     const void *address, size_t size,
			     size_t object_size, uint32_t type)
{
}

void htally_census_add_mixed_page(struct htally_census_writer *writer,
				  const void *address, size_t size)
{
}

void htally_census_add_object(struct htally_census_writer *writer,
			      const void *address, size_t size, uint32_t type)
{
}

void htally_census_close(struct htally_census_writer *writer)
{
}

int htally_census_end(struct htally *tally, char *err, size_t err_size)
{
	const struct htally_error error = { err, err_size };

	return tally->region.off ?
		       0 :
		       htally_fail(&error, -EINVAL, "census: none has begun");
}

void htally_census_join(struct htally_census_walker *walker,
			struct htally *tally)
{
}

bool(htally_census_turn)(struct htally_census_walker *walker)
{
	return false;
}

int htally_census_turn_end(struct htally_census_walker *walker, char *err,
			   size_t err_size)
{
	return 0;
}

void htally_census_leave(struct htally_census_walker *walker)
{
}
