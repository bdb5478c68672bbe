// SPDX-License-Identifier: MIT
/* Loading which purposes each space lives in. */
#include <stdlib.h>

#include "export/read/reader.h"

/* It also forgets those that a live host has named since we read the names. */
static bool are_sound(const struct htally_recording *recording, uint32_t id)
{
	const struct htally_name *names = recording->names;
	uint32_t *of = recording->outers[id].of;
	bool ended = false;

	for (uint32_t i = 0; i < HTALLY_OUTERS_MAX; i++) {
		ended |= of[i] - 1 >= recording->name_count;
		if (ended)
			of[i] = 0;
		else if (names[id].kind != HTALLY_ROW_MAPPED ||
			 names[of[i] - 1].kind != HTALLY_ROW_PURPOSE ||
			 names[of[i] - 1].space != names[of[0] - 1].space)
			return false;
	}
	return true;
}

static bool leads_to_cycle(const struct htally_recording *recording,
			   uint32_t space)
{
	for (uint32_t i = 0; i < HTALLY_SPACES_MAX; i++) {
		const uint32_t outer = recording->outers[space].of[0];

		if (!outer)
			return false;
		space = recording->names[outer - 1].space;
	}
	return true;
}

int htally_load_outers(struct htally_recording *recording,
		       const struct htally_input *in)
{
	const uint32_t count = recording->name_count;
	int ret;

	if (!htally_input_size(in, HTALLY_SECTION_OUTERS))
		return 0;
	recording->outers = calloc(count + 1, sizeof(*recording->outers));
	if (!recording->outers)
		return htally_input_no_memory(in);
	ret = htally_input_read(in, HTALLY_SECTION_OUTERS, 0, recording->outers,
				count * sizeof(*recording->outers));
	for (uint32_t id = 0; !ret && id < count; id++)
		if (!are_sound(recording, id))
			ret = htally_input_corrupt(
				in,
				"a space lives in what is no purpose of one other");
	for (uint32_t id = 0; !ret && id < count; id++)
		if (leads_to_cycle(recording, id))
			ret = htally_input_corrupt(in,
						   "a space is inside itself");
	return ret;
}
