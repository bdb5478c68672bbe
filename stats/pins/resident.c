// SPDX-License-Identifier: MIT
#include "stats/pins/resident.h"

#define PROBES_IN_ALL 1024
#define PROBES_EACH_MIN 2
#define PROBES_EACH_MAX 256

int htally_read_window(const struct htally_prober *prober, uint64_t window,
		       uint32_t added, uint64_t *reading)
{
	uint64_t resident = 0;
	const int ret = htally_resident_pages(
		&prober->residence, window,
		prober->window_size / prober->residence.page, &resident);

	*reading = htally_reading_pack(window, added, (uint16_t)resident);
	return ret;
}

/*
 * One that is too large to read whole is cut into equal stretches, and each is
 * probed at a place of its own: the same place could keep step with its layout.
 */
int htally_read_large(const struct htally_prober *prober, uint64_t address,
		      uint64_t size, uint32_t added, uint32_t count,
		      uint64_t *reading)
{
	const struct htally_inside inside =
		htally_inside_of(address, size, prober->window_size);
	const uint64_t pages =
		inside.count * (prober->window_size / prober->residence.page);
	const uint64_t allowed =
		MIN_OF(MAX_OF(PROBES_IN_ALL / count, PROBES_EACH_MIN),
		       PROBES_EACH_MAX);
	const uint64_t stretch =
		MAX_OF((pages + allowed - 1) / allowed, HTALLY_RESIDENT_PAGES);
	uint64_t seen = 0, resident = 0;

	for (uint64_t first = 0; first < pages; first += stretch) {
		const uint64_t length = MIN_OF(stretch, pages - first);
		const uint32_t probed = MIN_OF(length, HTALLY_RESIDENT_PAGES);
		const uint64_t skipped =
			htally_mix(address + first) % (length - probed + 1);
		uint64_t bits = 0;
		const int ret = htally_resident_pages(
			&prober->residence,
			inside.start +
				(first + skipped) * prober->residence.page,
			probed, &bits);

		if (ret)
			return ret;
		seen += probed;
		resident += (uint64_t)__builtin_popcountll(bits);
	}
	*reading = htally_reading_pack(
		address, added,
		(uint16_t)(seen ? resident * HTALLY_READING_WHOLE / seen : 0));
	return 0;
}
