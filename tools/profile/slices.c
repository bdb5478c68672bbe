// SPDX-License-Identifier: MIT
#include "tools/profile/slices.h"

#include <string.h>

#include "tools/util/cli.h"

struct splitting {
	struct heap *heap;
	struct share *shares; /* the new ones */
	size_t count;
	size_t unsliced_count;
};

/* With the plain estimates, until fit() has seen them all. */
static void add(struct splitting *out, const struct share *whole,
		const struct htally_site *slice, struct htally_estimate bytes,
		struct htally_estimate objects)
{
	struct share *share;

	if (!(bytes.value > 0))
		return;
	out->shares = cli_grow(out->shares, out->count, sizeof(*out->shares));
	share = &out->shares[out->count++];
	*share = *whole;
	share->site = slice;
	share->bytes = bytes.value;
	share->objects = objects.value;
	share->weight = weight_of(bytes);
	share->object_weight = weight_of(objects);
}

static void keep(struct splitting *out, const struct share *whole,
		 const struct htally_site *site)
{
	out->shares = cli_grow(out->shares, out->count, sizeof(*out->shares));
	out->shares[out->count] = *whole;
	out->shares[out->count++].site = site;
}

static double ratio_of(double wanted, double found)
{
	return found > 0 ? wanted / found : 0;
}

/* Scales @shares to add up to @whole, in each figure and its variance. */
static void fit(struct share *shares, size_t count, const struct share *whole)
{
	struct heap_sum sum = { 0 };

	for (size_t i = 0; i < count; i++) {
		sum.bytes += shares[i].bytes;
		sum.objects += shares[i].objects;
		sum.variance += shares[i].bytes * shares[i].weight;
		sum.object_variance +=
			shares[i].objects * shares[i].object_weight;
	}
	for (struct share *share = shares; share < shares + count; share++) {
		share->doubt *= share->bytes / sum.bytes;
		share->bytes *= whole->bytes / sum.bytes;
		share->objects *= ratio_of(whole->objects, sum.objects);
		share->weight *=
			ratio_of(whole->weight * sum.bytes, sum.variance);
		share->object_weight *=
			ratio_of(whole->object_weight * sum.objects,
				 sum.object_variance);
	}
}

/* A copy of @site, for bytes whose label is not known. One for each at most. */
static const struct htally_site *unsliced(struct splitting *out,
					  const struct htally_loaded_site *site,
					  const char *label)
{
	struct heap *heap = out->heap;
	struct htally_loaded_site *copy;

	if (!heap->unsliced)
		heap->unsliced = cli_resize(NULL, heap->count, sizeof(*copy));
	copy = &heap->unsliced[out->unsliced_count++];
	*copy = *site;
	copy->site.label = label;
	return &copy->site;
}

static const struct htally_site *
slice_numbered(const struct htally_loaded_site *site, uint32_t number)
{
	for (uint32_t i = 1; i < site->slice_count; i++)
		if (site->slices[i].number == number)
			return &site->slices[i].site;
	return NULL;
}

static struct htally_estimate part_of(struct htally_estimate whole, double part)
{
	return (struct htally_estimate){ whole.value * part,
					 whole.variance * part };
}

/* What the moment left out of the holder's slices is not the owner's. */
static void split_holder(struct splitting *out, const struct share *whole,
			 const struct htally_moment *moment, uint32_t index,
			 const struct htally_sliced_moment *sliced)
{
	const struct htally_loaded_site *site = (const void *)whole->site;
	struct htally_moment_holder rest = htally_moment_holders(moment)[index];
	const uint64_t owned =
		htally_sub_saturating(rest.bytes, sliced->sliced[index]);
	double part;

	for (uint64_t i = 0; i < sliced->count; i++) {
		const struct htally_moment_holder *one = &sliced->slices[i];
		const struct htally_site *slice =
			one->tag == index ? slice_numbered(site, one->site) :
					    NULL;

		if (!slice)
			continue;
		add(out, whole, slice, moment_bytes(one), moment_objects(one));
		rest.bytes = htally_sub_saturating(rest.bytes, one->bytes);
		rest.objects = MAX_OF(rest.objects - one->objects, 0);
	}
	part = owned < rest.bytes ? (double)owned / (double)rest.bytes : 1;
	add(out, whole, &site->slices->site, part_of(moment_bytes(&rest), part),
	    part_of(moment_objects(&rest), part));
	if (part < 1)
		add(out, whole, unsliced(out, site, "[smaller holders]"),
		    part_of(moment_bytes(&rest), 1 - part),
		    part_of(moment_objects(&rest), 1 - part));
}

static void split_in_moment(struct splitting *out, const struct share *whole,
			    const struct htally_loaded_profile *profile,
			    const struct htally_moment *moment)
{
	const struct htally_loaded_site *site = (const void *)whole->site;
	const uint64_t first = profile->labels.section->first_sliced;
	const struct htally_sliced_moment *sliced = NULL;
	uint32_t index = 0;

	for (size_t i = 0; i < profile->moment_count; i++)
		if (profile->moments[i] == moment)
			sliced = profile->labels.moments[i];
	while (index < moment->holders &&
	       htally_moment_holders(moment)[index].site != site->number)
		index++;
	if (sliced && index < MIN_OF(moment->holders, HTALLY_MOMENT_HOLDERS))
		split_holder(out, whole, moment, index, sliced);
	else if (!first || moment->sequence < first)
		keep(out, whole, &site->slices->site);
	else
		keep(out, whole, unsliced(out, site, HTALLY_LABEL_LOST_NAME));
}

static void split_in_view(struct splitting *out, const struct share *whole,
			  enum htally_view view)
{
	const struct htally_site *slice;

	for (size_t i = 0; (slice = htally_site_slice(whole->site, i)); i++)
		add(out, whole, slice, htally_site_bytes(slice, view),
		    htally_site_objects(slice, view));
}

void slices_split(struct heap *heap,
		  const struct htally_loaded_profile *profile,
		  enum htally_view view, const struct htally_moment *moment)
{
	struct splitting out = { .heap = heap };

	for (size_t i = 0; i < heap->count; i++) {
		const struct share *whole = &heap->shares[i];
		const struct htally_loaded_site *site =
			(const void *)whole->site;
		const size_t first = out.count;

		if (site->slices && moment)
			split_in_moment(&out, whole, profile, moment);
		else if (site->slices)
			split_in_view(&out, whole, view);
		if (out.count == first)
			keep(&out, whole, whole->site);
		else
			fit(out.shares + first, out.count - first, whole);
	}
	free(heap->shares);
	heap->shares = out.shares;
	heap->count = out.count;
}

bool slices_differ(const struct htally_recording *recording)
{
	const struct htally_site *first = htally_recording_site(recording, 0),
				 *site;

	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++)
		if (htally_site_slice(site, 1) ||
		    strcmp(site->label, first->label) != 0)
			return true;
	return false;
}
