// SPDX-License-Identifier: MIT
#include "lib/strings.h"

#include <errno.h>
#include <string.h>

#include "lib/vm.h"

/* Sizes the index. */
#define TYPICAL_STRING 24

void htally_strings_plan(struct htally_strings *strings,
			 struct htally_region *region, uint64_t size)
{
	htally_region_plan(region, HTALLY_SECTION_STRINGS, size,
			   HTALLY_CHILD_COPY);
	region->used[HTALLY_SECTION_STRINGS] = &strings->set.used;
	strings->in_region = true;
}

int htally_strings_init(struct htally_strings *strings,
			const struct htally_region *region, uint64_t size,
			uint64_t *lost)
{
	void *arena =
		strings->in_region ?
			htally_region_section(region, HTALLY_SECTION_STRINGS) :
			htally_vm_map(size);

	if (!arena)
		return -ENOMEM;
	strings->lost = lost;
	return htally_intern_init(&strings->set, arena, size, TYPICAL_STRING);
}

void htally_strings_exit(struct htally_strings *strings)
{
	htally_intern_exit(&strings->set);
	if (!strings->in_region)
		htally_vm_unmap(strings->set.arena, strings->set.arena_size);
}

uint32_t htally_string_add(struct htally_strings *strings, const char *text,
			   size_t length, uint32_t tag)
{
	const size_t most = MIN_OF(length, HTALLY_STRING_MAX);
	const struct htally_intern_key key = {
		.tag = tag,
		.parts = { text ? text : "", "" },
		.sizes = { text ? strnlen(text, most) : 0, 1 },
	};
	uint32_t id;

	if (!key.sizes[0] && !tag)
		return 0;
	id = htally_intern(&strings->set, &key);
	if (!id)
		add_relaxed(strings->lost, 1);
	return id;
}

static const struct htally_interned *find(const char *arena, uint64_t size,
					  uint32_t id)
{
	const struct htally_interned *entry =
		htally_interned_at(arena, size, id);

	if (!entry || !entry->size || entry->size > HTALLY_STRING_MAX + 1 ||
	    entry->bytes[entry->size - 1])
		return NULL;
	return entry;
}

const char *htally_string_text(const char *arena, uint64_t size, uint32_t id)
{
	const struct htally_interned *entry = find(arena, size, id);

	return entry ? entry->bytes : "";
}

uint32_t htally_string_tag(const char *arena, uint64_t size, uint32_t id)
{
	const struct htally_interned *entry = find(arena, size, id);

	return entry ? entry->tag : 0;
}
