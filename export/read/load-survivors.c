// SPDX-License-Identifier: MIT
/* Loading what survived the last collection, and giving it to the sites. */
#include <stdlib.h>
#include <string.h>

#include "export/read/profile.h"

/* One is lost only if the host marks twice while a bank is read. */
#define ATTEMPTS 8

static int read_part(const struct htally_input *in, uint64_t offset, void *to,
		     size_t size)
{
	return htally_input_read(in, HTALLY_SECTION_SURVIVORS, offset, to,
				 size);
}

/* Leaves *@sequence 0 if neither bank is whole. */
static int find_latest(const struct htally_input *in, uint32_t names,
		       uint32_t *bank, uint64_t *sequence)
{
	uint32_t odd = 0;
	int ret = 0;

	*sequence = 0;
	for (uint32_t i = 0; !ret && i < HTALLY_SURVIVOR_BANKS; i++) {
		uint64_t seen = 0;

		ret = read_part(in, htally_survivors_bank(names, i), &seen,
				sizeof(seen));
		odd += seen % 2;
		if (seen % 2 == 0 && seen > *sequence) {
			*sequence = seen;
			*bank = i;
		}
	}
	/* Only one is written at a time, so the host has overtaken us. */
	return !ret && odd == HTALLY_SURVIVOR_BANKS ? -EAGAIN : ret;
}

static int load_entries(struct htally_loaded_survivors *out,
			const struct htally_input *in, uint32_t names,
			uint32_t bank)
{
	const uint32_t count = out->counters->holders;
	const uint64_t first = htally_survivors_entry(names, 0);
	const uint64_t end = htally_survivors_entry(names, count);
	int ret;

	if (end > htally_input_size(in, HTALLY_SECTION_SURVIVORS))
		return htally_input_corrupt(in, "the survivors are cut short");
	out->entries = malloc(end - first + 1);
	if (!out->entries)
		return htally_input_no_memory(in);
	ret = read_part(in, first, out->entries, end - first);
	for (size_t i = 0; !ret && i < count; i++)
		out->entries[i] =
			out->entries[i * HTALLY_SURVIVOR_BANKS + bank];
	return ret;
}

static bool is_sound(const struct htally_loaded_survivors *out, uint32_t names)
{
	const struct htally_survivor *entry = out->entries;

	for (uint32_t i = 0; i < out->counters->holders; i++, entry++)
		if (!(entry->variance >= 0 && entry->variance < 0x1p100f &&
		      entry->object_variance >= 0 &&
		      entry->object_variance < 0x1p100f))
			return false;
	return out->counters->names <= names && out->counters->epoch;
}

static int by_id(const void *left, const void *right)
{
	const struct htally_survivor *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

/*
 * [moment] One that has changed since @head was read may be half of each.
 * arm64: DMB ISHLD.
 */
static int keep_bounds(struct htally_loaded_survivors *out,
		       const struct htally_input *in,
		       const struct htally_survivors_section *head)
{
	const int ret = read_part(
		in, offsetof(struct htally_survivors_section, of_moments),
		out->of_moments, sizeof(out->of_moments));

	for (size_t i = 0; i < HTALLY_MOMENTS; i++)
		if (memcmp(&out->of_moments[i], &head->of_moments[i],
			   sizeof(*out->of_moments)) != 0)
			out->of_moments[i].sequence = 0;
	return ret;
}

/* Returns -EAGAIN if the host has written to the bank meanwhile. */
static int load_latest(struct htally_loaded_survivors *out,
		       const struct htally_input *in, uint32_t names)
{
	const size_t size = htally_moment_size(names, 0);
	struct htally_survivors_section head;
	uint64_t before, after = 0, offset;
	uint32_t bank = 0;
	/*
	 * [moment] Pairs with the writer's two stores of the sequence. Without
	 * both reads, parts of two marks could pass for one. arm64: DMB ISHLD.
	 */
	int ret = find_latest(in, names, &bank, &before);

	if (ret || !before)
		return ret;
	offset = htally_survivors_bank(names, bank);
	out->counters = malloc(size);
	if (!out->counters)
		return htally_input_no_memory(in);
	ret = read_part(in, offset, out->counters, size)    ?:
		      read_part(in, 0, &head, sizeof(head)) ?:
		      load_entries(out, in, names, bank)    ?:
		      read_part(in, offset, &after, sizeof(after));
	if (ret || after != before)
		return ret ? ret : -EAGAIN;
	if (!is_sound(out, names))
		return htally_input_corrupt(in, "the survivors are damaged");
	qsort(out->entries, out->counters->holders, sizeof(*out->entries),
	      by_id);
	out->bound = head.of_banks[bank];
	out->mark.time_ns = out->counters->time_ns;
	out->mark.collection = out->counters->epoch - 1;
	return keep_bounds(out, in, &head);
}

int htally_load_survivors(struct htally_loaded_survivors *out,
			  const struct htally_input *in)
{
	const uint64_t size = htally_input_size(in, HTALLY_SECTION_SURVIVORS);
	uint32_t names = 0;
	int ret = size ? read_part(in, 0, &names, sizeof(names)) : 0;

	if (ret || !names)
		return ret;
	if (names > HTALLY_NAMES_MAX || htally_survivors_entry(names, 0) > size)
		return htally_input_corrupt(in,
					    "the survivors have a wrong shape");
	for (uint32_t i = 0; i < ATTEMPTS; i++) {
		ret = load_latest(out, in, names);
		if (ret != -EAGAIN)
			return ret;
		htally_free_survivors(out);
	}
	/* Such a host leaves little garbage, and the live view stands in. */
	return 0;
}

const struct htally_survivors_bound *
htally_survivors_bound_at(const struct htally_loaded_survivors *survivors,
			  const struct htally_moment *moment)
{
	if (!moment)
		return &survivors->bound;
	for (size_t i = 0; i < HTALLY_MOMENTS; i++)
		if (survivors->of_moments[i].sequence == moment->sequence)
			return &survivors->of_moments[i];
	return NULL;
}

const struct htally_survivor *
htally_survivor_find(const struct htally_loaded_survivors *survivors,
		     enum htally_survivor_kind kind, uint32_t number)
{
	const struct htally_survivor key = {
		.id = (uint32_t)kind << HTALLY_SURVIVOR_NUMBER_BITS | number,
	};

	if (!survivors->counters)
		return NULL;
	return bsearch(&key, survivors->entries, survivors->counters->holders,
		       sizeof(key), by_id);
}

static struct htally_estimate estimate_of(uint64_t fixed, uint32_t bits,
					  float variance_each)
{
	const double value = (double)fixed / (double)(UINT64_C(1) << bits);

	return (struct htally_estimate){ value, value * variance_each };
}

void htally_load_survived(struct htally_loaded_site *loaded,
			  const struct htally_loaded_survivors *survivors,
			  enum htally_survivor_kind kind, uint32_t tag)
{
	static const struct htally_survivor nothing;
	const struct htally_survivor *entry =
		htally_survivor_find(survivors, kind, loaded->number);
	struct htally_site *site = &loaded->site;

	if (!site->collected || !survivors->counters) {
		site->survived_bytes = site->bytes[HTALLY_VIEW_LIVE];
		site->survived_objects = site->objects[HTALLY_VIEW_LIVE];
		return;
	}
	if (!entry || entry->tag != tag)
		entry = &nothing;
	site->survived_bytes =
		estimate_of(entry->bytes, HTALLY_BYTE_BITS, entry->variance);
	site->survived_objects = estimate_of(entry->objects, HTALLY_OBJECT_BITS,
					     entry->object_variance);
}

void htally_free_survivors(struct htally_loaded_survivors *survivors)
{
	free(survivors->counters);
	free(survivors->entries);
	survivors->counters = NULL;
	survivors->entries = NULL;
}
