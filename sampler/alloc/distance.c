// SPDX-License-Identifier: MIT
/*
 * The mean distance between allocation samples. Every host links this, since an
 * option or another process may set it.
 */
#include <errno.h>

#include "sampler/instance/instance.h"

/* Each lost attempt means that the distance was set again meanwhile. */
#define PUBLISH_ATTEMPTS 8

/* At the default distance, candidates cost less than the countdown's legs. */
static uint64_t widen(uint64_t distance, uint32_t doublings)
{
	if (distance == HTALLY_SAMPLE_ALL || distance >= HTALLY_SAMPLE_DEFAULT)
		return distance;
	return MIN_OF(distance << doublings, HTALLY_SAMPLE_DEFAULT);
}

/* A needless store would take the cache line from every other CPU. */
static void store_if_changed(const struct htally *tally, enum htally_stat stat,
			     uint64_t value)
{
	uint64_t *figure = &tally->stats.values[stat];

	if (load_seq(figure) != value)
		store_seq(figure, value);
}

uint64_t htally_distance_publish(struct htally *tally)
{
	const struct htally_alloc *alloc = &tally->alloc;
	const uint64_t *distance = &alloc->distances[HTALLY_STREAM_ALL];
	uint64_t asked, widened, thinned;
	uint32_t attempts = 0;

	/*
	 * [distance] Pairs with htally_set_sample_bytes(). If our stores
	 * overwrite the figures of a newer distance, the last load finds that
	 * distance, and we store again. Otherwise snapshots would go on showing
	 * the old one. arm64: LDAR.
	 */
	do {
		asked = load_seq(distance);
		widened = widen(asked,
				load_relaxed(&alloc->candidates.doublings));
		thinned = asked > HTALLY_SAMPLE_ALL ?
				  load_relaxed(&alloc->thinned_to) :
				  0;
		store_if_changed(tally, HTALLY_STAT_SAMPLE_BYTES, asked);
		store_if_changed(tally, HTALLY_STAT_SAMPLE_BYTES_NOW,
				 MAX_OF(widened, thinned));
	} while (load_seq(distance) != asked && ++attempts < PUBLISH_ATTEMPTS);
	return widened;
}

int htally_set_sample_bytes(struct htally *tally, enum htally_stream stream,
			    uint64_t distance)
{
	if (!distance || (uint32_t)stream >= HTALLY_STREAMS)
		return -EINVAL;
	if (distance == HTALLY_OFF)
		distance = 0;
	if (distance > HTALLY_SAMPLE_MAX)
		return -ERANGE;
	/*
	 * [distance] Pairs with htally_distance_publish(): a thread that is
	 * about to overwrite our figures with older ones must see this
	 * afterwards. arm64: STLR.
	 */
	store_seq(&tally->alloc.distances[stream], distance);
	if (stream == HTALLY_STREAM_ALL &&
	    htally_region_writable(&tally->region))
		htally_distance_publish(tally);
	return 0;
}
