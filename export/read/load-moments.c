// SPDX-License-Identifier: MIT
/* Loading the moments of a heap profile, and the counters at its peak. */
#include <stdlib.h>

#include "export/read/profile.h"

#define HOLDERS_MAX 65536

static int by_time(const void *left, const void *right)
{
	const struct htally_moment *a = *(struct htally_moment *const *)left;
	const struct htally_moment *b = *(struct htally_moment *const *)right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

bool htally_holders_are_sound(const struct htally_moment_holder *holder,
			      uint32_t count)
{
	for (uint32_t i = 0; i < count; i++, holder++)
		if (!(holder->variance >= 0 && holder->variance < 0x1p100f &&
		      holder->objects >= 0 && holder->objects < 0x1p100f))
			return false;
	return true;
}

/* Leaves *@out NULL if the slot is vacant, or was being written. */
static int load_slot(const struct htally_moments_section *head,
		     const struct htally_input *in, uint32_t slot,
		     struct htally_moment **out)
{
	const uint64_t offset =
		htally_moment_offset(head->names, head->holders, slot);
	const size_t size = htally_moment_size(head->names, head->holders);
	struct htally_moment *moment;
	uint64_t before, after = 0;
	/*
	 * [moment] Pairs with the writer's two stores of the sequence. Without
	 * both reads, parts of two moments could pass for one.
	 * arm64: DMB ISHLD.
	 */
	int ret = htally_input_read(in, HTALLY_SECTION_MOMENTS, offset, &before,
				    sizeof(before));

	*out = NULL;
	if (ret || !before || before % 2)
		return ret;
	moment = malloc(size);
	if (!moment)
		return htally_input_no_memory(in);
	ret = htally_input_read(in, HTALLY_SECTION_MOMENTS, offset, moment,
				size);
	if (!ret)
		ret = htally_input_read(in, HTALLY_SECTION_MOMENTS, offset,
					&after, sizeof(after));
	if (!ret && after == before &&
	    (moment->names > head->names || moment->holders > head->holders ||
	     !htally_holders_are_sound(htally_moment_holders(moment),
				       moment->holders)))
		ret = htally_input_corrupt(in, "a moment is damaged");
	if (!ret && after == before)
		*out = moment;
	else
		free(moment);
	return ret;
}

static int load_head(struct htally_loaded_profile *profile,
		     const struct htally_input *in)
{
	struct htally_moments_section head;
	const int ret = htally_input_read(in, HTALLY_SECTION_MOMENTS, 0, &head,
					  sizeof(head));

	if (ret)
		return ret;
	if (head.names > HTALLY_NAMES_MAX || head.holders > HOLDERS_MAX ||
	    head.slots < HTALLY_PEAK_MOMENTS ||
	    head.slots > HTALLY_PEAK_MOMENTS + HTALLY_MOMENTS ||
	    htally_moment_offset(head.names, head.holders, head.slots) !=
		    htally_input_size(in, HTALLY_SECTION_MOMENTS))
		return htally_input_corrupt(in,
					    "the moments have a wrong shape");
	profile->watched = malloc(sizeof(head) + head.names);
	if (!profile->watched)
		return htally_input_no_memory(in);
	*profile->watched = head;
	return htally_input_read(in, HTALLY_SECTION_MOMENTS, sizeof(head),
				 profile->watched->flags, head.names);
}

int htally_load_moments(struct htally_loaded_profile *profile,
			const struct htally_input *in)
{
	int ret;

	if (!htally_input_size(in, HTALLY_SECTION_MOMENTS))
		return 0;
	ret = load_head(profile, in);
	for (uint32_t slot = HTALLY_PEAK_MOMENTS;
	     !ret && slot < profile->watched->slots; slot++) {
		struct htally_moment **next =
			&profile->moments[profile->moment_count];

		ret = load_slot(profile->watched, in, slot, next);
		profile->moment_count += *next != NULL;
	}
	qsort(profile->moments, profile->moment_count,
	      sizeof(struct htally_moment *), by_time);
	return ret;
}

/*
 * An older epoch's counters are another peak's. A newer one's will do: a live
 * host has gone on growing, and the sites that were read show that too.
 */
int htally_load_peak(struct htally_loaded_profile *profile,
		     const struct htally_input *in)
{
	for (uint32_t slot = 0; profile->watched && slot < HTALLY_PEAK_MOMENTS;
	     slot++) {
		struct htally_moment *moment;
		const int ret = load_slot(profile->watched, in, slot, &moment);

		if (ret)
			return ret;
		if (moment && moment->epoch >= profile->epoch &&
		    (!profile->peak || moment->epoch < profile->peak->epoch)) {
			free(profile->peak);
			profile->peak = moment;
		} else {
			free(moment);
		}
	}
	return 0;
}

void htally_free_moments(struct htally_loaded_profile *profile)
{
	for (size_t i = 0; i < profile->moment_count; i++)
		free(profile->moments[i]);
	free(profile->peak);
	free(profile->watched);
}
