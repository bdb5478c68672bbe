// SPDX-License-Identifier: MIT
/* Loading the heap profile. */
#include <heaptally/profile.h>
#include <stdlib.h>
#include <string.h>

#include "export/read/mappings.h"
#include "export/read/pins.h"
#include "lib/delay.h"
#include "lib/strings.h"
#include "stats/profile/frames.h"
#include "stats/profile/stacks.h"

#define RECORD_SIZE sizeof(struct htally_site_record)
/* The most that string-space and stack-space allow. */
#define ARENA_MAX                                                              \
	((UINT64_C(1) << 30) + HTALLY_FAILURES_KEPT * HTALLY_STACK_ROOM)

static int load_arena(struct htally_loaded_arena *arena,
		      const struct htally_input *in, enum htally_section id,
		      uint64_t needed)
{
	if (htally_input_size(in, id) > ARENA_MAX)
		return htally_input_corrupt(in, "the profile's size is wrong");
	arena->size = MIN_OF(needed, htally_input_size(in, id));
	arena->bytes = malloc(arena->size + 1);
	if (!arena->bytes)
		return htally_input_no_memory(in);
	return htally_input_read(in, id, 0, arena->bytes, arena->size);
}

/* Gives the highest id of a string that the stack names. */
static uint32_t last_string_of(const struct htally_loaded_arena *stacks,
			       uint32_t id, uint8_t *seen)
{
	uint32_t last = 0;

	while (id && !(seen[id / 8] >> id % 8 & 1)) {
		const struct htally_interned *chunk =
			htally_interned_at(stacks->bytes, stacks->size, id);
		const uint64_t *frames = (const void *)chunk->bytes;

		seen[id / 8] |= 1 << id % 8;
		for (size_t i = 0; i < chunk->size / sizeof(*frames); i++)
			last = MAX_OF(last, htally_frame_function(frames[i]));
		id = chunk->tag;
	}
	return last;
}

/* The sites, then those that stand for failures, and then for mappings. */
static size_t stack_count(const struct htally_loaded_profile *profile)
{
	return profile->site_count + profile->failure_count +
	       profile->origin_count;
}

static struct htally_loaded_site *
stack_at(struct htally_loaded_profile *profile, size_t index)
{
	if (index < profile->site_count)
		return &profile->sites[index];
	index -= profile->site_count;
	return index < profile->failure_count ?
		       &profile->failures[index].site :
		       &profile->origins[index - profile->failure_count].site;
}

static int load_failures(struct htally_loaded_profile *profile,
			 const struct htally_input *in)
{
	struct htally_failures_section first, all;
	int ret;

	if (!htally_input_size(in, HTALLY_SECTION_FAILURES))
		return 0;
	/*
	 * [failure] Pairs with htally_profile_fail(). The sequences are read
	 * first and again in disown_reused(), or two failures could be mixed.
	 * arm64: DMB ISHLD.
	 */
	ret = htally_input_read(in, HTALLY_SECTION_FAILURES, 0, &first,
				sizeof(first));
	if (!ret)
		ret = htally_input_read(in, HTALLY_SECTION_FAILURES, 0, &all,
					sizeof(all));
	for (size_t i = 0; !ret && i < HTALLY_FAILURES_KEPT; i++) {
		const uint64_t sequence = first.records[i].sequence;

		profile->failed = all.count;
		if (!sequence || sequence % 2)
			continue;
		profile->failures[profile->failure_count++] =
			(struct htally_loaded_failure){
				.site.key = all.records[i].key,
				.site.site.cut = all.records[i].key.flags &
						 HTALLY_SITE_CUT,
				.site.number = (uint32_t)i,
				.site.tag = (uint32_t)sequence,
				.time_ns = all.records[i].time_ns,
				.size = all.records[i].size,
			};
	}
	return ret;
}

/* Reads the sequence count of a spare or a failure; other stacks never change. */
static int read_tag(const struct htally_loaded_profile *profile,
		    const struct htally_input *in, size_t index,
		    uint32_t number, uint32_t *tag)
{
	uint64_t sequence = 0;
	int ret;

	if (index >= profile->site_count + profile->failure_count)
		return 0;
	if (index < profile->site_count)
		return !profile->first_spare || number < profile->first_spare ?
			       0 :
			       htally_input_read(
				       in, HTALLY_SECTION_SITES,
				       offsetof(struct htally_sites_section,
						records) +
					       number * RECORD_SIZE +
					       offsetof(struct
							htally_site_record,
							tag),
				       tag, sizeof(*tag));
	ret = htally_input_read(
		in, HTALLY_SECTION_FAILURES,
		offsetof(struct htally_failures_section, records) +
			number * sizeof(struct htally_failure_record),
		&sequence, sizeof(sequence));
	*tag = (uint32_t)sequence;
	return ret;
}

/*
 * [spare-tag] [failure] A stack that was rewritten while we read may belong to
 * other figures than ours, so those are left with none. arm64: DMB ISHLD.
 */
static int disown_reused(struct htally_loaded_profile *profile,
			 const struct htally_input *in)
{
	for (size_t i = 0; i < stack_count(profile); i++) {
		struct htally_loaded_site *site = stack_at(profile, i);
		uint32_t tag = site->tag;
		const int ret = read_tag(profile, in, i, site->number, &tag);

		if (ret)
			return ret;
		if (tag == site->tag && tag % 2 == 0)
			continue;
		site->key.stack = site->key.type = 0;
		site->site.overflow = i < profile->site_count;
		site->site.cut = false;
		if (site->label)
			site->label = HTALLY_LABEL_LOST;
	}
	return 0;
}

/* Only as far as the sites refer: most of an arena is usually empty. */
static int load_stacks(struct htally_loaded_profile *profile,
		       const struct htally_input *in, uint32_t *last_string)
{
	struct htally_loaded_arena *stacks = &profile->stacks;
	uint64_t last = 0;
	uint8_t *seen;
	int ret;

	for (size_t i = 0; i < stack_count(profile); i++)
		last = MAX_OF(last, stack_at(profile, i)->key.stack);
	htally_delay(HTALLY_DELAY_SPARE);
	ret = load_arena(stacks, in, HTALLY_SECTION_STACKS,
			 (last + 1 + HTALLY_CHUNK_FRAMES) * sizeof(uint64_t));
	if (!ret)
		ret = disown_reused(profile, in);
	if (ret)
		return ret;
	seen = calloc(stacks->size / HTALLY_INTERN_ALIGN / 8 + 1, 1);
	if (!seen)
		return htally_input_no_memory(in);
	for (size_t i = 0; i < stack_count(profile); i++) {
		struct htally_loaded_site *site = stack_at(profile, i);
		const int32_t depth = htally_stack_depth(
			stacks->bytes, stacks->size, site->key.stack);
		uint32_t named;

		if (depth < 0) {
			ret = htally_input_corrupt(in, "a stack is damaged");
			break;
		}
		site->site.depth = (uint32_t)depth;
		named = last_string_of(stacks, site->key.stack, seen);
		named = MAX_OF(named, site->key.type);
		*last_string = MAX_OF(*last_string, named);
	}
	free(seen);
	return ret;
}

static const char *string_of(const struct htally_loaded_profile *profile,
			     uint32_t id)
{
	return htally_string_text(profile->strings.bytes, profile->strings.size,
				  id);
}

static void add_module(struct htally_loaded_profile *profile, uint32_t number,
		       const struct htally_module_record *record)
{
	static const char digits[] = "0123456789abcdef";
	struct htally_loaded_module *module =
		&profile->modules[profile->module_count++];
	const size_t size = MIN_OF(record->build_id_size, HTALLY_BUILD_ID_MAX);
	const char *long_id = string_of(profile, record->long_id);

	for (size_t i = 0; i < size; i++) {
		module->build_id[2 * i] = digits[record->build_id[i] >> 4];
		module->build_id[2 * i + 1] = digits[record->build_id[i] & 15];
	}
	module->module = (struct htally_module){
		.path = string_of(profile, record->path),
		.build_id = module->build_id,
		.start = record->start,
		.end = record->end,
		.bias = record->bias,
		.file_size = record->file_size,
		.file_mtime_ns = record->file_mtime_ns,
		.real_path = string_of(profile, record->real_path),
	};
	if (*long_id && !long_id[strspn(long_id, digits)])
		module->module.build_id = long_id;
	profile->by_number[number] = &module->module;
}

static int load_modules_and_strings(struct htally_loaded_profile *profile,
				    const struct htally_input *in,
				    uint64_t last_string)
{
	struct htally_module_record *records, *first;
	const size_t count =
		MIN_OF(htally_input_size(in, HTALLY_SECTION_MODULES) /
			       sizeof(*records),
		       HTALLY_MODULES_MAX);
	int ret;

	records = calloc(2 * count + 1, sizeof(*records));
	if (!records)
		return htally_input_no_memory(in);
	first = records + count;
	ret = htally_input_read(in, HTALLY_SECTION_MODULES, 0, first,
				count * sizeof(*records));
	/*
	 * [module-ready] Pairs with the unwinder's store. In the read that found
	 * a record ready, its other fields could be older, so they are read again.
	 * arm64: DMB ISHLD.
	 */
	if (!ret)
		ret = htally_input_read(in, HTALLY_SECTION_MODULES, 0, records,
					count * sizeof(*records));
	for (size_t i = 0; i < count; i++) {
		if (!first[i].ready)
			continue;
		last_string = MAX_OF(last_string, records[i].path);
		last_string = MAX_OF(last_string, records[i].real_path);
		last_string = MAX_OF(last_string, records[i].long_id);
	}
	if (!ret)
		ret = load_arena(
			&profile->strings, in, HTALLY_SECTION_STRINGS,
			last_string * HTALLY_INTERN_ALIGN +
				htally_interned_size(HTALLY_STRING_MAX + 1));
	for (uint32_t i = 0; !ret && i < count; i++)
		if (first[i].ready)
			add_module(profile, i + 1, &records[i]);
	free(records);
	return ret;
}

/* Each part is read after those that refer to it. */
int htally_load_profile(struct htally_recording *recording,
			const struct htally_input *in)
{
	struct htally_loaded_profile *profile;
	uint32_t last_string =
		recording->pins ? recording->pins->last_string : 0;
	int ret;

	if (!htally_input_size(in, HTALLY_SECTION_SITES))
		return 0;
	profile = recording->profile = calloc(1, sizeof(*profile));
	if (!profile)
		return htally_input_no_memory(in);
	if (recording->mappings) {
		profile->origins = recording->mappings->origins;
		profile->origin_count = recording->mappings->origin_count;
	}
	/* Moments first, so that the sites cover them; the peak's goes with them. */
	ret = htally_load_moments(profile, in);
	if (!ret)
		ret = htally_load_survivors(&profile->survivors, in);
	if (!ret)
		ret = htally_load_sites(profile, in);
	if (!ret)
		ret = htally_load_labels(profile, in, &last_string);
	if (!ret)
		ret = htally_load_peak(profile, in);
	if (!ret)
		ret = load_failures(profile, in);
	if (!ret)
		ret = load_stacks(profile, in, &last_string);
	return ret ? ret : load_modules_and_strings(profile, in, last_string);
}

static void qualify(const struct htally_recording *recording,
		    struct htally_loaded_site *site)
{
	const struct htally_loaded_profile *profile = recording->profile;
	const uint32_t purpose = site->key.purpose;

	site->site.collected = htally_purpose_collected(recording, purpose);
	site->site.biased = htally_purpose_biased(recording, purpose);
	htally_load_survived(site, &profile->survivors, HTALLY_SURVIVOR_SITE,
			     site->tag);
}

/* One that only a moment refers to has nothing for the API to show. */
static int list_sites(struct htally_loaded_profile *profile,
		      const struct htally_input *in)
{
	profile->listed =
		calloc(profile->site_count + 1, sizeof(*profile->listed));
	if (!profile->listed)
		return htally_input_no_memory(in);
	for (uint32_t i = 0; i < profile->site_count; i++)
		if (profile->sites[i].site.samples ||
		    profile->sites[i].site.survived_bytes.value > 0)
			profile->listed[profile->listed_count++] = i;
	return 0;
}

static void find_flags(struct htally_recording *recording)
{
	const struct htally_moments_section *watched =
		recording->profile->watched;

	for (uint32_t id = 0; watched && id < watched->names; id++)
		recording->profile->flags |= watched->flags[id];
}

int htally_name_profile(struct htally_recording *recording,
			const struct htally_input *in)
{
	struct htally_loaded_profile *profile = recording->profile;

	for (size_t i = 0; profile && i < stack_count(profile); i++) {
		struct htally_loaded_site *site = stack_at(profile, i);
		const struct htally_name *name;

		site->site.type = string_of(profile, site->key.type);
		site->site.label = "";
		site->site.space = "";
		site->site.purpose = "";
		if (!site->key.purpose)
			continue;
		if (site->key.purpose > recording->name_count)
			return htally_input_corrupt(in,
						    "a site has no purpose");
		name = &recording->names[site->key.purpose - 1];
		site->site.purpose = name->text;
		site->site.space = recording->names[name->space].text;
	}
	if (!profile)
		return 0;
	find_flags(recording);
	for (size_t i = 0; i < profile->site_count; i++)
		qualify(recording, &profile->sites[i]);
	htally_name_labels(profile);
	return list_sites(profile, in);
}

void htally_free_profile(struct htally_loaded_profile *profile)
{
	if (!profile)
		return;
	htally_free_moments(profile);
	htally_free_labels(&profile->labels);
	htally_free_survivors(&profile->survivors);
	free(profile->listed);
	free(profile->sites);
	free(profile->stacks.bytes);
	free(profile->strings.bytes);
	free(profile);
}
