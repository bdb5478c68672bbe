// SPDX-License-Identifier: MIT
/* Loading the records of the heap profile's sites. */
#include <stdlib.h>

#include "export/read/profile.h"
#include "lib/delay.h"

#define RECORD_SIZE sizeof(struct htally_site_record)
#define BATCH 64

struct loading {
	struct htally_loaded_profile *profile;
	const struct htally_input *in;
	struct htally_sites_section *header;
	uint64_t count;
	/*
	 * A bit for each record that a moment or the survivors refer to. It is
	 * wanted even if its samples have all been given another type since.
	 */
	uint64_t *wanted;
};

static void set_view(struct htally_site *site, enum htally_view view,
		     const struct htally_amount *amount)
{
	site->bytes[view] =
		htally_measure_read(&amount->bytes, HTALLY_BYTE_BITS);
	site->objects[view] =
		htally_measure_read(&amount->objects, HTALLY_OBJECT_BITS);
}

void htally_load_sums(struct htally_site *site,
		      const struct htally_site_record *record, uint64_t epoch)
{
	site->samples = record->samples;
	set_view(site, HTALLY_VIEW_LIVE, &record->live);
	set_view(site, HTALLY_VIEW_ALLOCATED, &record->allocated);
	/*
	 * [site-peak] A site that has not changed in this epoch still has in
	 * @live what it had at the peak. Its @peak would be an older peak's.
	 * See stats/profile/sites.h.
	 */
	set_view(site, HTALLY_VIEW_PEAK,
		 record->epoch < epoch ? &record->live : &record->peak);
	for (uint32_t i = 0; i < HTALLY_LIFETIME_CLASSES; i++)
		site->lifetimes[i] = (double)record->lifetimes[i] /
				     (1 << HTALLY_OBJECT_BITS);
}

static struct htally_loaded_site
site_from(const struct htally_site_record *record,
	  const struct htally_sites_section *header, uint64_t number)
{
	struct htally_loaded_site out = { .number = (uint32_t)number };

	out.site.overflow = number < header->overflows;
	if (out.site.overflow)
		out.key.purpose = (uint32_t)number;
	else
		out.key = record->key;
	out.site.cut = out.key.flags & HTALLY_SITE_CUT;
	htally_load_sums(&out.site, record, header->epoch);
	return out;
}

static bool make_room(struct htally_loaded_profile *profile)
{
	const size_t room = 2 * profile->site_room + BATCH;
	struct htally_loaded_site *sites;

	if (profile->site_count + BATCH <= profile->site_room)
		return true;
	sites = realloc(profile->sites, room * sizeof(*sites));
	if (!sites)
		return false;
	profile->sites = sites;
	profile->site_room = room;
	return true;
}

static int read_records(const struct htally_input *in, uint64_t first,
			struct htally_site_record *records, size_t count)
{
	return htally_input_read(in, HTALLY_SECTION_SITES,
				 sizeof(struct htally_sites_section) +
					 first * RECORD_SIZE,
				 records, count * RECORD_SIZE);
}

static int load_batch(const struct loading *loading, uint64_t first,
		      size_t count)
{
	struct htally_loaded_profile *profile = loading->profile;
	const struct htally_input *in = loading->in;
	struct htally_site_record records[BATCH];
	uint64_t rounding[BATCH] = { 0 };
	uint32_t tags[BATCH];
	uint64_t used = loading->wanted[first / BATCH];
	int ret = read_records(in, first, records, count);

	for (size_t i = 0; !ret && i < count; i++) {
		used |= (uint64_t)(records[i].samples != 0) << i;
		tags[i] = records[i].tag;
	}
	if (ret || !used)
		return ret;
	if (!make_room(profile))
		return htally_input_no_memory(in);
	/*
	 * [site] Pairs with htally_record_allocated(). In the read that found a
	 * count, its key could still be half written, so the records are read
	 * again. arm64: DMB ISHLD.
	 */
	ret = read_records(in, first, records, count);
	if (!ret && htally_input_size(in, HTALLY_SECTION_ROUNDING))
		ret = htally_input_read(in, HTALLY_SECTION_ROUNDING,
					first * sizeof(*rounding), rounding,
					count * sizeof(*rounding));
	for (size_t i = 0; !ret && i < count; i++) {
		struct htally_loaded_site *site =
			&profile->sites[profile->site_count];

		if (!(used >> i & 1))
			continue;
		*site = site_from(&records[i], loading->header, first + i);
		site->tag = tags[i];
		site->rounding = (double)rounding[i] / (1 << HTALLY_BYTE_BITS);
		profile->site_count++;
	}
	return ret;
}

static void want(const struct loading *loading, uint32_t number)
{
	if (number < loading->count)
		loading->wanted[number / BATCH] |= UINT64_C(1)
						   << number % BATCH;
}

static void want_holders(const struct loading *loading)
{
	const struct htally_loaded_profile *profile = loading->profile;
	const struct htally_loaded_survivors *survivors = &profile->survivors;

	for (size_t i = 0; i < profile->moment_count; i++)
		for (uint32_t n = 0; n < profile->moments[i]->holders; n++)
			want(loading,
			     htally_moment_holders(profile->moments[i])[n]
				     .site);
	/* The ids of other kinds lie past every record. */
	for (uint32_t i = 0;
	     survivors->counters && i < survivors->counters->holders; i++)
		want(loading, survivors->entries[i].id);
}

/* What a site has lost since it was read may be at one that was read later. */
static int drop_departed(const struct loading *loading,
			 struct htally_loaded_site *site)
{
	struct htally_site_record record;
	const int ret = read_records(loading->in, site->number, &record, 1);

	if (!ret && record.tag == site->tag)
		htally_load_sums(&site->site, &record, loading->header->epoch);
	return ret;
}

/*
 * [retype] Pairs with the move of a sample to another type's site. Sites with no
 * type only lose samples that way, and the others as a rule only gain them. So
 * if the former are read last, no sample is found at both. arm64: DMB ISHLD.
 */
static int reread_untyped(const struct loading *loading)
{
	const struct htally_loaded_profile *profile = loading->profile;
	uint64_t retyped;
	int ret = htally_input_read(
		loading->in, HTALLY_SECTION_SITES,
		offsetof(struct htally_sites_section, retyped), &retyped,
		sizeof(retyped));

	if (ret || retyped == loading->header->retyped)
		return ret;
	for (size_t i = 0; !ret && i < profile->site_count; i++)
		if (!profile->sites[i].key.type &&
		    !profile->sites[i].site.overflow)
			ret = drop_departed(loading, &profile->sites[i]);
	return ret;
}

static int load_bias(const struct loading *loading)
{
	char *bias = loading->profile->bias;
	int ret;

	if (!loading->header->biased)
		return 0;
	/*
	 * [bias] Pairs with the host's store: that read may have half the text.
	 * arm64: DMB ISHLD.
	 */
	ret = htally_input_read(loading->in, HTALLY_SECTION_SITES,
				offsetof(struct htally_sites_section, bias),
				bias, HTALLY_BIAS_SIZE);
	if (!ret && (!*bias || bias[HTALLY_BIAS_SIZE - 1]))
		return htally_input_corrupt(loading->in,
					    "the reason for a bias is damaged");
	return ret;
}

int htally_load_sites(struct htally_loaded_profile *profile,
		      const struct htally_input *in)
{
	struct htally_sites_section header;
	struct loading loading = { .profile = profile,
				   .in = in,
				   .header = &header };
	int ret = htally_input_read(in, HTALLY_SECTION_SITES, 0, &header,
				    sizeof(header));

	if (ret)
		return ret;
	loading.count =
		(htally_input_size(in, HTALLY_SECTION_SITES) - sizeof(header)) /
		RECORD_SIZE;
	if (header.overflows > loading.count ||
	    loading.count > HTALLY_SITES_MAX + HTALLY_NAMES_MAX + 1)
		return htally_input_corrupt(in, "the profile's size is wrong");
	profile->epoch = header.epoch;
	profile->first_spare = header.first_spare;
	loading.wanted =
		calloc(loading.count / BATCH + 1, sizeof(*loading.wanted));
	if (!loading.wanted)
		return htally_input_no_memory(in);
	want_holders(&loading);
	for (uint64_t first = 0; !ret && first < loading.count;
	     first += BATCH) {
		ret = load_batch(&loading, first,
				 MIN_OF(loading.count - first, BATCH));
		if (!first)
			htally_delay(HTALLY_DELAY_SLOT_READ);
	}
	free(loading.wanted);
	return ret ? ret : reread_untyped(&loading) ?: load_bias(&loading);
}
