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

	return profile && index < profile->listed_count ?
		       &profile->sites[profile->listed[index]].site :
		       NULL;
}

struct htally_estimate htally_site_bytes(const struct htally_site *site,
					 enum htally_view view)
{
	return (uint32_t)view < HTALLY_VIEWS ? site->bytes[view] :
					       site->survived_bytes;
}

struct htally_estimate htally_site_objects(const struct htally_site *site,
					   enum htally_view view)
{
	return (uint32_t)view < HTALLY_VIEWS ? site->objects[view] :
					       site->survived_objects;
}

const struct htally_survivors_mark *
htally_recording_survivors(const struct htally_recording *recording)
{
	const struct htally_loaded_profile *profile = recording->profile;

	return profile && profile->survivors.counters ?
		       &profile->survivors.mark :
		       NULL;
}

const char *htally_recording_bias(const struct htally_recording *recording)
{
	const struct htally_loaded_profile *profile = recording->profile;

	return profile && *profile->bias ? profile->bias : NULL;
}

/* A mark is about the spaces that have its flag or, if none has, about all. */
static bool is_about(const struct htally_recording *recording, uint32_t purpose,
		     uint8_t flag)
{
	const struct htally_loaded_profile *profile = recording->profile;
	uint32_t space;

	if (!(profile->flags & flag) || !purpose)
		return true;
	space = recording->names[purpose - 1].space;
	return space < profile->watched->names &&
	       profile->watched->flags[space] & flag;
}

bool htally_purpose_collected(const struct htally_recording *recording,
			      uint32_t purpose)
{
	const struct htally_loaded_profile *profile = recording->profile;

	return profile &&
	       (profile->survivors.counters ||
		profile->flags & HTALLY_SAMPLED_COLLECTED) &&
	       is_about(recording, purpose, HTALLY_SAMPLED_COLLECTED);
}

bool htally_purpose_biased(const struct htally_recording *recording,
			   uint32_t purpose)
{
	return htally_recording_bias(recording) &&
	       is_about(recording, purpose, HTALLY_SAMPLED_BIASED);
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
