// SPDX-License-Identifier: MIT
/* In an object of its own, since the reader allocates. */
#include "export/read/reader.h"
#include "lib/vm.h"
#include "sampler/instance/instance.h"

int htally_recording_capture(struct htally *tally, uint32_t load,
			     struct htally_recording **out, char *err,
			     size_t err_size)
{
	struct htally_input in = { .fd = -1, .error = { err, err_size } };
	int ret;

	if (!tally || !out)
		return htally_fail(&in.error, -EINVAL, "an argument is NULL");
	if (tally->region.off)
		return htally_recording_empty(&in, out);
	in.memory = tally->region.base;
	in.size = tally->region.size;
	if (!htally_region_writable(&tally->region))
		return htally_fail(
			&in.error, -ECHILD,
			"this child bypassed the fork handlers, or had no memory for its copy");
	/* The reader passes over whole tables, and must meet no hole. */
	ret = htally_reserve(tally, HTALLY_RESERVE_ALL, 0);
	if (ret)
		return htally_fail_errno(&in.error, ret,
					 "can't reserve the rest of the file");
	htally_stats_raise(&tally->stats, HTALLY_STAT_TIME_NS,
			   htally_clock_now(&tally->clock));
	if ((load & HTALLY_LOAD_CENSUS) &&
	    htally_census_present(&tally->census) &&
	    htally_census_copy(&tally->census.images, &in.census,
			       &in.census_size))
		return htally_input_no_memory(&in);
	ret = htally_recording_load(&in, load, out);
	htally_vm_unmap(in.census, in.census_size);
	return ret;
}
