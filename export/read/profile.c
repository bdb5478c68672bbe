// SPDX-License-Identifier: MIT
/* What a reader may ask of a heap profile that is loaded. */
#include "export/read/profile.h"

#include <stdlib.h>

#include "stats/profile/frames.h"

bool htally_recording_has_profile(const struct htally_recording *recording)
{
	return recording->profile;
}

const struct htally_site *
htally_recording_site(const struct htally_recording *recording, size_t index)
{
	const struct htally_loaded_profile *profile = recording->profile;

	return profile && index < profile->site_count ?
		       &profile->sites[index].site :
		       NULL;
}

const struct htally_module *
htally_recording_module(const struct htally_recording *recording, size_t index)
{
	const struct htally_loaded_profile *profile = recording->profile;

	return profile && index < profile->module_count ?
		       &profile->modules[index].module :
		       NULL;
}

size_t htally_site_frames(const struct htally_recording *recording,
			  const struct htally_site *site,
			  struct htally_frame *frames, size_t count)
{
	const struct htally_loaded_profile *profile = recording->profile;
	uint32_t id = ((const struct htally_loaded_site *)(const void *)site)
			      ->key.stack;
	size_t done = 0;

	while (id && done < count) {
		const struct htally_interned *chunk = htally_interned_at(
			profile->stacks.bytes, profile->stacks.size, id);
		const uint64_t *word = (const void *)chunk->bytes;
		const uint64_t *end = word + chunk->size / sizeof(*word);

		for (; word < end && done < count; word++, done++) {
			const uint32_t module = htally_frame_module(*word);

			htally_frame_unpack(*word, profile->strings.bytes,
					    profile->strings.size,
					    &frames[done]);
			if (module <= HTALLY_MODULES_MAX)
				frames[done].module =
					profile->by_number[module];
		}
		id = chunk->tag;
	}
	return done;
}

const struct htally_site *htally_site_slice(const struct htally_site *site,
					    size_t index)
{
	const struct htally_loaded_site *whole = (const void *)site;

	if (!whole->slices)
		return index ? NULL : site;
	return index < whole->slice_count ? &whole->slices[index].site : NULL;
}

static int by_number(const void *key, const void *element)
{
	const uint32_t a = *(const uint32_t *)key;
	const uint32_t b = ((const struct htally_loaded_site *)element)->number;

	return (a > b) - (a < b);
}

struct htally_loaded_site *
htally_site_numbered(const struct htally_loaded_profile *profile,
		     uint32_t number)
{
	if (!profile->site_count)
		return NULL;
	return bsearch(&number, profile->sites, profile->site_count,
		       sizeof(*profile->sites), by_number);
}
