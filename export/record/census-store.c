// SPDX-License-Identifier: MIT
#include "export/record/census-store.h"

#include <sys/resource.h>
#include <unistd.h>

#include "lib/delay.h"

#define IMAGE_ALIGN 4096

void htally_census_store_plan(struct htally_region *region)
{
	htally_region_plan(region, HTALLY_SECTION_CENSUS,
			   sizeof(struct htally_census_section),
			   HTALLY_CHILD_ZEROED);
}

void htally_census_store_init(struct htally_census_store *store,
			      const struct htally_region *region)
{
	*store = (struct htally_census_store){
		.section = htally_region_section(region, HTALLY_SECTION_CENSUS),
		.start = region->size,
	};
}

/*
 * Before the latest image if it fits there, and otherwise after it. So the file
 * never needs room for more than three.
 */
static struct htally_extent find_room(const struct htally_census_store *store,
				      uint64_t size)
{
	const struct htally_extent *latest = &store->latest;

	if (!latest->size || store->start + size <= latest->offset)
		return (struct htally_extent){ store->start, size };
	return (struct htally_extent){
		htally_align(latest->offset + latest->size, IMAGE_ALIGN), size
	};
}

/* We may have kept no descriptor, or the host may have closed it. */
static int write_image(const struct htally_record *record, const void *image,
		       struct htally_extent at)
{
	struct htally_kept_fd again = record->file;
	int ret;

	if (htally_fd_ours(&record->file))
		return htally_write_all_at(record->file.fd, image, at.size,
					   at.offset);
	ret = htally_fd_reopen(&again, record->path, 0);
	if (ret)
		return ret;
	ret = htally_write_all_at(again.fd, image, at.size, at.offset);
	close(again.fd);
	return ret;
}

int htally_census_store(struct htally_census_store *store,
			const struct htally_record *record,
			const struct htally_census_header *image)
{
	const struct htally_extent at =
		find_room(store, htally_census_image_size(image));
	struct htally_extent *slot;
	struct rlimit limit;
	int ret;

	if (!htally_record_path(record))
		return 0;
	/* Passing the limit would raise SIGXFSZ. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) &&
	    limit.rlim_cur < at.offset + at.size)
		return -EFBIG;
	/*
	 * [census-stored] Pairs with read_latest(). We may be about to
	 * overwrite the image before the latest. The last switch must show
	 * first, or a reader of that image would not notice. arm64: DMB ISH.
	 */
	fence_release();
	ret = write_image(record, image, at);
	if (ret)
		return ret;
	store->latest = at;
	slot = &store->section->images[++store->stored % 2];
	store_relaxed(&slot->offset, at.offset);
	store_relaxed(&slot->size, at.size);
	htally_delay(HTALLY_DELAY_CENSUS_STORE);
	/*
	 * [census-stored] Pairs with read_latest(). Without it a reader could
	 * find the new count with the old extent. arm64: STLR.
	 */
	store_release(&store->section->stored, store->stored);
	return 0;
}
