// SPDX-License-Identifier: MIT
/* Shrinking: any file is safe to try, and one that then opens says what it did. */
#include <heaptally/census.h>
#include <heaptally/export.h>
#include <heaptally/profile.h>
#include <string.h>

#include "export/read/profile.h"
#include "lib/hash.h"
#include "stress/fuzz/fuzz.h"
#include "tools/run/shrink.h"

#define FRAMES 128

static uint64_t hash_text(uint64_t hash, const char *text)
{
	return text ? htally_hash_bytes(hash, text, strlen(text)) : hash;
}

static uint64_t hash_site(uint64_t hash,
			  const struct htally_recording *recording,
			  const struct htally_site *site)
{
	struct htally_frame frames[FRAMES];
	size_t depth = htally_site_frames(recording, site, frames, FRAMES);

	hash = htally_hash_bytes(hash, site->bytes, sizeof(site->bytes));
	hash = htally_hash_bytes(hash, &site->survived_bytes,
				 sizeof(site->survived_bytes));
	hash = hash_text(hash_text(hash, site->type), site->label);
	while (depth--)
		hash = hash_text(hash + frames[depth].address,
				 frames[depth].module ?
					 frames[depth].module->path :
					 frames[depth].function);
	return hash;
}

static uint64_t hash_of(const struct htally_recording *recording)
{
	const struct htally_loaded_profile *profile = recording->profile;
	const struct htally_census *census = htally_recording_census(recording);
	static char text[1 << 20];
	const struct htally_site *site, *slice;
	uint64_t hash;

	htally_recording_format(&recording, 1, HTALLY_FORMAT_JSON, text,
				sizeof(text));
	hash = hash_text(hash_text(0, text), htally_recording_bias(recording));
	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++) {
		hash = hash_site(hash, recording, site);
		for (size_t n = 0; (slice = htally_site_slice(site, n)); n++)
			hash = hash_site(hash, recording, slice);
	}
	for (size_t i = 0; census && htally_census_page_at(census, i); i++)
		hash += htally_census_page_at(census, i)->size;
	if (profile)
		hash += profile->moment_count + profile->failure_count +
			!profile->peak;
	return hash | 1;
}

/* 0 if it doesn't open. */
static uint64_t says(const void *data, size_t size)
{
	struct htally_recording *recording;
	uint64_t hash;

	if (htally_recording_open(fuzz_file(data, size), HTALLY_LOAD_ALL,
				  &recording, NULL, 0))
		return 0;
	hash = hash_of(recording);
	htally_recording_close(recording);
	return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct htally_input in = { .fd = -1,
				   .memory = (const char *)data,
				   .size = size };
	struct image image = { .size = size };
	uint64_t before, after;

	if (htally_input_start(&in))
		return 0;
	image.bytes = memcpy(malloc(size), data, size);
	for (uint32_t id = 0; id < HTALLY_SECTIONS; id++) {
		const struct htally_extent *at = &in.header.sections[id];

		image.used[id] = at->size;
		while (image.used[id] && !data[at->offset + image.used[id] - 1])
			image.used[id]--;
	}
	if (image_shrink(&image)) {
		before = says(data, size);
		after = says(image.bytes, image.size);
		fuzz_check(image.size <= size);
		fuzz_check(!before || !after || before == after);
	}
	free(image.bytes);
	return 0;
}
