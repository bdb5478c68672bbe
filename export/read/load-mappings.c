// SPDX-License-Identifier: MIT
/* Loading mappings and the account. Each byte is read once: see sections.h. */
#include <stdlib.h>
#include <string.h>

#include "export/read/mappings.h"

/* No machine has so much, and the sum of a reading's figures can't wrap. */
#define BYTES_MAX (UINT64_C(1) << 57)

static bool is_sound(const struct htally_reading *reading)
{
	uint64_t left[HTALLY_OWNERS];

	for (size_t i = 0; i < HTALLY_OWNERS; i++) {
		left[i] = reading->resident[i];
		if (left[i] > BYTES_MAX)
			return false;
	}
	if (reading->share_count > HTALLY_READING_SHARES)
		return false;
	for (size_t i = 0; i < reading->share_count; i++) {
		const struct htally_mapped_share *share = &reading->shares[i];

		if (!share->kind || share->kind > HTALLY_MAPPING_STACK ||
		    share->resident > left[share->kind])
			return false;
		left[share->kind] -= share->resident;
	}
	return true;
}

static int load_reading(struct htally_loaded_mappings *mappings,
			const struct htally_input *in)
{
	const uint64_t size = htally_input_size(in, HTALLY_SECTION_ACCOUNT);
	struct htally_account_section section = { 0 };
	const int ret =
		htally_input_read(in, HTALLY_SECTION_ACCOUNT, 0, &section,
				  MIN_OF(size, sizeof(section)));

	for (size_t i = 0; !ret && i < ARRAY_SIZE(section.readings); i++) {
		const struct htally_reading *reading = &section.readings[i];

		if (reading->check != htally_reading_check(reading))
			continue;
		if (!is_sound(reading))
			return htally_input_corrupt(
				in, "a reading of RSS is damaged");
		if (reading->time_ns >= mappings->reading.time_ns)
			mappings->reading = *reading;
		if (htally_reading_gap(reading) >=
		    htally_reading_gap(&mappings->widest))
			mappings->widest = *reading;
	}
	if (size >= sizeof(section))
		mappings->outside_offset =
			in->header.sections[HTALLY_SECTION_ACCOUNT].offset +
			HTALLY_READING_OUTSIDE * sizeof(*section.readings);
	return ret;
}

static int load_records(struct htally_loaded_mappings *mappings,
			const struct htally_input *in)
{
	const size_t each = sizeof(*mappings->records);
	struct htally_mappings_section head;
	int ret = htally_input_read(in, HTALLY_SECTION_MAPPINGS, 0, &head,
				    sizeof(head));

	if (ret)
		return ret;
	if (head.used > HTALLY_MAPPINGS_MAX ||
	    sizeof(head) + head.used * each >
		    htally_input_size(in, HTALLY_SECTION_MAPPINGS))
		return htally_input_corrupt(in, "the mappings' size is wrong");
	mappings->lost = head.lost;
	memcpy(mappings->allocator, head.allocator, sizeof(head.allocator) - 1);
	mappings->records = malloc(head.used * each + 1);
	if (!mappings->records)
		return htally_input_no_memory(in);
	ret = htally_input_read(in, HTALLY_SECTION_MAPPINGS, sizeof(head),
				mappings->records, head.used * each);
	for (size_t i = 0; !ret && i < head.used; i++) {
		const struct htally_mapping_record *record =
			&mappings->records[i];

		if (record->check != htally_mapping_check(record))
			continue;
		if (record->start >= record->end || record->end > BYTES_MAX ||
		    htally_mapping_kind(record) > HTALLY_MAPPING_OWN)
			return htally_input_corrupt(in, "a mapping is damaged");
		mappings->records[mappings->count++] = *record;
	}
	return ret;
}

static int by_number(const void *left, const void *right)
{
	const uint32_t a = *(const uint32_t *)left,
		       b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

static struct htally_loaded_origin origin_from(uint32_t origin, bool stacks)
{
	struct htally_loaded_origin out = {
		.site.site = { .type = "",
			       .label = "",
			       .space = "",
			       .purpose = "" },
		.origin = origin,
	};

	if (origin == HTALLY_ORIGIN_INHERITED) {
		out.site.stand_in = "[inherited]";
	} else if (origin == HTALLY_ORIGIN_MAIN_STACK) {
		out.site.stand_in = "[main thread]";
	} else if (stacks) {
		out.site.key.stack = origin & ~HTALLY_ORIGIN_CUT;
		out.site.site.cut = origin & HTALLY_ORIGIN_CUT;
	}
	return out;
}

static int list_origins(struct htally_loaded_mappings *mappings,
			const struct htally_input *in)
{
	const struct htally_reading *reading = &mappings->reading;
	const bool stacks = htally_input_size(in, HTALLY_SECTION_SITES);
	uint32_t *all =
		calloc(mappings->count + 1 + (size_t)2 * HTALLY_READING_SHARES,
		       sizeof(*all));
	size_t count = 0, distinct = 0;

	if (!all)
		return htally_input_no_memory(in);
	all[count++] = HTALLY_ORIGIN_MAIN_STACK;
	for (size_t i = 0; i < mappings->count; i++)
		all[count++] = mappings->records[i].origin;
	for (size_t i = 0; i < reading->share_count; i++)
		all[count++] = reading->shares[i].origin;
	for (size_t i = 0; i < mappings->widest.share_count; i++)
		all[count++] = mappings->widest.shares[i].origin;
	qsort(all, count, sizeof(*all), by_number);
	for (size_t i = 1; i < count; i++)
		if (all[i] != all[distinct])
			all[++distinct] = all[i];
	mappings->origins = calloc(distinct + 1, sizeof(*mappings->origins));
	for (size_t i = 0; mappings->origins && i <= distinct; i++)
		mappings->origins[mappings->origin_count++] =
			origin_from(all[i], stacks);
	free(all);
	return mappings->origins ? 0 : htally_input_no_memory(in);
}

int htally_load_mappings(struct htally_recording *recording,
			 const struct htally_input *in)
{
	struct htally_loaded_mappings *mappings;

	if (!htally_input_size(in, HTALLY_SECTION_MAPPINGS))
		return 0;
	mappings = recording->mappings = calloc(1, sizeof(*mappings));
	if (!mappings)
		return htally_input_no_memory(in);
	return load_reading(mappings, in)	  ?:
		       load_records(mappings, in) ?:
						    list_origins(mappings, in);
}

void htally_free_mappings(struct htally_loaded_mappings *mappings)
{
	if (!mappings)
		return;
	free(mappings->origins);
	free(mappings->records);
	free(mappings);
}

static int to_origin(const void *key, const void *item)
{
	return by_number(key,
			 &((const struct htally_loaded_origin *)item)->origin);
}

const struct htally_site *
htally_origin_site(const struct htally_loaded_mappings *mappings,
		   uint32_t origin)
{
	const struct htally_loaded_origin *found =
		bsearch(&origin, mappings->origins, mappings->origin_count,
			sizeof(*found), to_origin);

	return &found->site.site;
}
