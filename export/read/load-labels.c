// SPDX-License-Identifier: MIT
/* Loading labels, and the slices that they have of sites and of moments. */
#include <stdlib.h>

#include "export/read/profile.h"

/* The most that string-space allows. */
#define BLOCKS_MAX ((UINT64_C(1) << 29) / HTALLY_BLOCK_SIZE)

static int read_arena(const struct htally_input *in, uint32_t id, void *to,
		      size_t size)
{
	return htally_input_read(in, HTALLY_SECTION_STRINGS,
				 (uint64_t)id * HTALLY_INTERN_ALIGN, to, size);
}

static int load_section(struct htally_loaded_labels *labels,
			const struct htally_input *in)
{
	const uint64_t size = htally_input_size(in, HTALLY_SECTION_LABELS);
	struct htally_labels_section head;
	int ret = htally_input_read(in, HTALLY_SECTION_LABELS, 0, &head,
				    sizeof(head));

	if (ret)
		return ret;
	if (head.labels > HTALLY_LABELS_MAX || head.blocks > BLOCKS_MAX ||
	    head.blocks > htally_input_size(in, HTALLY_SECTION_STRINGS) /
				  HTALLY_BLOCK_SIZE ||
	    head.sites > HTALLY_SITES_MAX + HTALLY_NAMES_MAX + 1 ||
	    htally_labels_section_size(head.labels, head.blocks, head.sites) !=
		    size)
		return htally_input_corrupt(in,
					    "the labels have a wrong shape");
	labels->section = malloc(size);
	if (!labels->section)
		return htally_input_no_memory(in);
	ret = htally_input_read(in, HTALLY_SECTION_LABELS, 0, labels->section,
				size);
	/* The shape that was checked, whatever the file has by now. */
	labels->section->labels = head.labels;
	labels->section->blocks = head.blocks;
	labels->section->sites = head.sites;
	return ret;
}

static const uint32_t *blocks_of(const struct htally_labels_section *section)
{
	return section->ids + section->labels + 1;
}

static void find_owners(struct htally_loaded_profile *profile)
{
	const struct htally_labels_section *section = profile->labels.section;
	const uint16_t *owners =
		(const void *)(blocks_of(section) + section->blocks);

	for (size_t i = 0; i < profile->site_count; i++) {
		struct htally_loaded_site *site = &profile->sites[i];

		if (site->number < section->sites)
			site->label = owners[site->number] & HTALLY_OWNER_LABEL;
		if (site->label == HTALLY_OWNER_UNLABELLED)
			site->label = 0;
	}
}

/* Until they are sorted, slices have their site's number as their stack. */
static void add_slice(struct htally_loaded_profile *profile,
		      const struct htally_site_record *record, uint32_t number)
{
	struct htally_loaded_labels *labels = &profile->labels;
	const struct htally_slice_key key = htally_slice_key_of(record);
	struct htally_loaded_site *site =
		htally_site_numbered(profile, key.site);
	struct htally_loaded_site *slice;

	/* It may be of a spare's earlier stack, or of a site newer than ours. */
	if (!site || site->tag != key.tag)
		return;
	if (!site->slice_count++) {
		labels->slices[labels->slice_count++] =
			(struct htally_loaded_site){ .key.stack = key.site };
		site->slice_count++;
	}
	slice = &labels->slices[labels->slice_count++];
	*slice = (struct htally_loaded_site){ .key.stack = key.site,
					      .number = number,
					      .label = key.label };
	htally_load_sums(&slice->site, record, profile->epoch);
}

static int load_block(struct htally_loaded_profile *profile,
		      const struct htally_input *in, uint32_t block)
{
	const uint32_t id = blocks_of(profile->labels.section)[block];
	struct htally_site_record records[HTALLY_BLOCK_SLICES];
	uint32_t used = 0;
	int ret = read_arena(in, id, records, sizeof(records));

	for (uint32_t i = 0; !ret && i < HTALLY_BLOCK_SLICES; i++)
		used |= (uint32_t)(records[i].samples != 0) << i;
	/*
	 * [site] As for sites: in that read, a key could still be half written.
	 * arm64: DMB ISHLD.
	 */
	if (used)
		ret = read_arena(in, id, records, sizeof(records));
	for (uint32_t i = 0; !ret && i < HTALLY_BLOCK_SLICES; i++)
		if (used >> i & 1)
			add_slice(profile, &records[i],
				  block * HTALLY_BLOCK_SLICES + i + 1);
	return ret;
}

static int by_site(const void *left, const void *right)
{
	const struct htally_loaded_site *a = left, *b = right;

	if (a->key.stack != b->key.stack)
		return a->key.stack < b->key.stack ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

static int load_slices(struct htally_loaded_profile *profile,
		       const struct htally_input *in)
{
	struct htally_loaded_labels *labels = &profile->labels;
	const uint32_t *blocks = blocks_of(labels->section);
	size_t most = 0;
	int ret = 0;

	for (uint32_t i = 0; i < labels->section->blocks; i++)
		most += blocks[i] ? HTALLY_BLOCK_SLICES : 0;
	if (!most)
		return 0;
	/* Each site that has slices has one more, for its owner. */
	labels->slices = calloc(most + MIN_OF(most, profile->site_count),
				sizeof(*labels->slices));
	if (!labels->slices)
		return htally_input_no_memory(in);
	for (uint32_t i = 0; !ret && i < labels->section->blocks; i++)
		if (blocks[i])
			ret = load_block(profile, in, i);
	qsort(labels->slices, labels->slice_count, sizeof(*labels->slices),
	      by_site);
	return ret;
}

/* Keeps it if it is whole, and its moment was loaded. */
static int load_moment(struct htally_loaded_profile *profile,
		       const struct htally_input *in, uint32_t id)
{
	struct htally_sliced_moment *sliced = malloc(sizeof(*sliced));
	uint64_t before = 0, after = 1;
	int ret;

	if (!sliced)
		return htally_input_no_memory(in);
	/*
	 * [moment] As for the moment itself, or two could pass for one.
	 * arm64: DMB ISHLD.
	 */
	ret = read_arena(in, id, &before, sizeof(before));
	if (!ret)
		ret = read_arena(in, id, sliced, sizeof(*sliced));
	if (!ret)
		ret = read_arena(in, id, &after, sizeof(after));
	for (size_t i = 0; !ret && before == after && i < profile->moment_count;
	     i++) {
		if (profile->moments[i]->sequence != before ||
		    profile->labels.moments[i])
			continue;
		profile->labels.moments[i] = sliced;
		if (sliced->count > HTALLY_MOMENT_HOLDERS ||
		    !htally_holders_are_sound(sliced->slices,
					      (uint32_t)sliced->count))
			return htally_input_corrupt(in, "a moment is damaged");
		return 0;
	}
	free(sliced);
	return ret;
}

int htally_load_labels(struct htally_loaded_profile *profile,
		       const struct htally_input *in, uint32_t *last_string)
{
	struct htally_labels_section *section;
	int ret;

	if (!htally_input_size(in, HTALLY_SECTION_LABELS))
		return 0;
	ret = load_section(&profile->labels, in);
	if (ret)
		return ret;
	section = profile->labels.section;
	find_owners(profile);
	ret = load_slices(profile, in);
	for (uint32_t i = 0; !ret && i < HTALLY_SLICED_MOMENTS; i++)
		if (section->moments[i])
			ret = load_moment(profile, in, section->moments[i]);
	/*
	 * [site] Again, since a slice that we found may have a newer label.
	 * arm64: DMB ISHLD.
	 */
	if (!ret)
		ret = htally_input_read(in, HTALLY_SECTION_LABELS,
					sizeof(*section), section->ids,
					(section->labels + 1) *
						sizeof(*section->ids));
	for (uint32_t label = 1; label <= section->labels; label++)
		*last_string = MAX_OF(*last_string, section->ids[label]);
	return ret;
}

static const char *name_of(const struct htally_loaded_profile *profile,
			   uint32_t label)
{
	const struct htally_labels_section *section = profile->labels.section;
	const char *name = "";

	if (label && label <= section->labels)
		name = htally_string_text(profile->strings.bytes,
					  profile->strings.size,
					  section->ids[label]);
	return label && !*name ? HTALLY_LABEL_LOST_NAME : name;
}

/* A live host's slices are read after their site, and may have outgrown it. */
static void take_from(double *whole, double part)
{
	*whole = MAX_OF(*whole - part, 0);
}

static void take_estimate(struct htally_estimate *whole,
			  struct htally_estimate part)
{
	take_from(&whole->value, part.value);
	take_from(&whole->variance, part.variance);
}

static void subtract(struct htally_site *rest, const struct htally_site *slice)
{
	rest->samples = htally_sub_saturating(rest->samples, slice->samples);
	for (int view = 0; view < HTALLY_VIEWS; view++) {
		take_estimate(&rest->bytes[view], slice->bytes[view]);
		take_estimate(&rest->objects[view], slice->objects[view]);
	}
	take_estimate(&rest->survived_bytes, slice->survived_bytes);
	take_estimate(&rest->survived_objects, slice->survived_objects);
	for (int i = 0; i < HTALLY_LIFETIME_CLASSES; i++)
		take_from(&rest->lifetimes[i], slice->lifetimes[i]);
}

static void complete_slices(const struct htally_loaded_profile *profile,
			    struct htally_loaded_site *site,
			    struct htally_loaded_site *slices)
{
	slices->site = site->site;
	slices->label = site->label;
	for (uint32_t i = 0; i < site->slice_count; i++) {
		struct htally_site *slice = &slices[i].site;

		slices[i].key = site->key;
		slice->space = site->site.space;
		slice->purpose = site->site.purpose;
		slice->type = site->site.type;
		slice->depth = site->site.depth;
		slice->cut = site->site.cut;
		slice->overflow = site->site.overflow;
		slice->label = name_of(profile, slices[i].label);
		slice->collected = site->site.collected;
		slice->biased = site->site.biased;
		if (!i)
			continue;
		htally_load_survived(&slices[i], &profile->survivors,
				     HTALLY_SURVIVOR_SLICE, site->tag);
		subtract(&slices->site, slice);
	}
	site->slices = slices;
}

void htally_name_labels(struct htally_loaded_profile *profile)
{
	struct htally_loaded_site *next = profile->labels.slices;

	for (size_t i = 0; profile->labels.section && i < profile->site_count;
	     i++) {
		struct htally_loaded_site *site = &profile->sites[i];

		if (!site->slice_count) {
			site->site.label = name_of(profile, site->label);
			continue;
		}
		complete_slices(profile, site, next);
		next += site->slice_count;
	}
}

void htally_free_labels(struct htally_loaded_labels *labels)
{
	for (size_t i = 0; i < HTALLY_MOMENTS; i++)
		free(labels->moments[i]);
	free(labels->slices);
	free(labels->section);
}
