// SPDX-License-Identifier: MIT
#include "stats/profile/sites.h"

#include <string.h>

#include "lib/delay.h"

#define RECORD_SIZE sizeof(struct htally_site_record)
#define SHORTEST_LIFETIME_NS 10000
/*
 * An attempt is lost only to a thread that is still saving for an earlier
 * epoch.
 */
#define SAVE_ATTEMPTS 4

_Static_assert(RECORD_SIZE == 256 && sizeof(struct htally_sites_section) == 256,
	       "recordings have this layout");

void htally_sites_plan(struct htally_sites *sites, struct htally_region *region,
		       uint32_t names, uint32_t fixed, uint32_t spares)
{
	const size_t count = (size_t)names + 1 + fixed + spares;

	sites->overflows = names + 1;
	sites->first_spare = sites->overflows + fixed;
	htally_region_plan(region, HTALLY_SECTION_SITES,
			   sizeof(struct htally_sites_section) +
				   count * RECORD_SIZE,
			   HTALLY_CHILD_ZEROED);
	htally_region_plan(region, HTALLY_SECTION_ROUNDING,
			   count * sizeof(*sites->rounding),
			   HTALLY_CHILD_ZEROED);
}

void htally_sites_show_bias(struct htally_sites *sites)
{
	memcpy(sites->section->bias, sites->bias, sizeof(sites->bias));
	/*
	 * [bias] Pairs with the reader's load, or it could find half the text.
	 * arm64: STLR.
	 */
	store_release(&sites->section->biased, 1);
}

static void describe(struct htally_sites *sites)
{
	sites->section->overflows = sites->overflows;
	sites->section->first_spare = sites->first_spare;
	sites->exact_peak = HTALLY_NO_EXACT_PEAK;
}

int htally_sites_init(struct htally_sites *sites,
		      const struct htally_stats *stats,
		      const struct htally_region *region)
{
	char *arena, *end;

	sites->section = htally_region_section(region, HTALLY_SECTION_SITES);
	sites->rounding =
		htally_region_section(region, HTALLY_SECTION_ROUNDING);
	sites->stats = stats;
	describe(sites);
	/* An arena's first word is never used, so records are all in line. */
	arena = (char *)&sites->section->records[sites->overflows] -
		HTALLY_INTERN_ALIGN;
	end = (char *)&sites->section->records[sites->first_spare];
	return htally_intern_init(&sites->set, arena, (uint64_t)(end - arena),
				  RECORD_SIZE);
}

void htally_sites_exit(struct htally_sites *sites)
{
	htally_intern_exit(&sites->set);
}

void htally_sites_fork_child(struct htally_sites *sites)
{
	const struct htally_peaks *peaks = sites->stats->peaks;

	htally_intern_clear(&sites->set);
	describe(sites);
	if (sites->biased)
		htally_sites_show_bias(sites);
	htally_stats_set(sites->stats, HTALLY_STAT_PROFILE_LIVE_BYTES, 0);
	store_relaxed(
		htally_peak_word(peaks, htally_peaks_bank(peaks), peaks->names),
		0);
	htally_stats_set(sites->stats, HTALLY_STAT_PROFILE_PEAK_NS, 0);
}

uint32_t htally_site_find(struct htally_sites *sites,
			  const struct htally_site_key *key)
{
	const struct htally_intern_key wanted = {
		.parts = { key },
		.sizes = { sizeof(*key) },
		.payload = RECORD_SIZE -
			   offsetof(struct htally_site_record, samples),
	};
	const uint32_t id = htally_intern(&sites->set, &wanted);

	return id ? sites->overflows +
			       id / (RECORD_SIZE / HTALLY_INTERN_ALIGN) :
		    0;
}

uint32_t htally_site_purpose(const struct htally_sites *sites, uint32_t site)
{
	if (site < sites->overflows)
		return site;
	/* The key is in a file that others can write to. */
	return MIN_OF(load_relaxed(&sites->section->records[site].key.purpose),
		      sites->overflows - 1);
}

uint32_t htally_sites_used(const struct htally_sites *sites)
{
	return (uint32_t)(MIN_OF(load_relaxed(&sites->set.used),
				 htally_intern_size(&sites->set)) /
			  RECORD_SIZE);
}

void htally_record_allocated(struct htally_site_record *record,
			     const struct htally_weight *weight)
{
	const struct htally_amount amount = htally_amount_of(weight);

	htally_amount_add(&record->allocated, &amount, false);
	/*
	 * [site] Pairs with the reader of the recording, which could otherwise
	 * find a count whose key, stack or label is half written.
	 * arm64: LDADDL.
	 */
	add_release(&record->samples, 1);
}

void htally_site_allocated(struct htally_sites *sites, uint32_t site,
			   const struct htally_weight *weight,
			   uint64_t rounding)
{
	if (rounding)
		add_relaxed(&sites->rounding[site], rounding);
	htally_record_allocated(&sites->section->records[site], weight);
}

bool htally_site_claim(struct htally_sites *sites, uint32_t site,
		       uint32_t label)
{
	const uint16_t own = label ? (uint16_t)label : HTALLY_OWNER_UNLABELLED;
	uint16_t owner = load_relaxed(&sites->owners[site]);

	/* It orders nothing: [site] brings it to readers. */
	if (!owner && cas_seq(&sites->owners[site], &owner, own))
		return true;
	return (owner & HTALLY_OWNER_LABEL) == own;
}

void htally_site_mark(struct htally_sites *sites, uint32_t site, uint16_t bits)
{
	if ((load_relaxed(&sites->owners[site]) & bits) != bits)
		__atomic_fetch_or(&sites->owners[site], bits, __ATOMIC_RELAXED);
}

bool htally_site_in_peak(const struct htally_sites *sites, uint32_t site)
{
	const struct htally_site_record *record =
		&sites->section->records[site];

	return load_relaxed(&record->peak.bytes.value) &&
	       load_relaxed(&record->claimed) >=
		       load_relaxed(&sites->section->epoch);
}

static void move_word(uint64_t *to, uint64_t *from)
{
	const uint64_t value = load_relaxed(from);

	store_relaxed(from, 0);
	if (value)
		add_relaxed(to, value);
}

/* Sums that are handed over count as the heir's owner's, so that must be so. */
static void hand_over_owner(struct htally_sites *sites, uint32_t site,
			    uint32_t heir)
{
	const uint16_t owner = load_relaxed(&sites->owners[site]);

	if (owner && (owner & HTALLY_OWNER_SHARED ||
		      !htally_site_claim(sites, heir, owner)))
		htally_site_mark(sites, heir, HTALLY_LABEL_LOST);
	store_relaxed(&sites->owners[site], 0);
}

void htally_site_retire(struct htally_sites *sites, uint32_t site)
{
	static const struct htally_amount nothing;
	struct htally_site_record *record = &sites->section->records[site];
	const uint32_t heir = htally_site_purpose(sites, site);
	struct htally_site_record *overflow = &sites->section->records[heir];
	struct htally_amount allocated;

	htally_stats_add(sites->stats, HTALLY_STAT_ALLOC_OVERFLOWS,
			 load_relaxed(&record->samples));
	hand_over_owner(sites, site, heir);
	htally_amount_copy(&allocated, &record->allocated);
	htally_amount_copy(&record->allocated, &nothing);
	htally_amount_add(&overflow->allocated, &allocated, false);
	for (uint32_t i = 0; i < HTALLY_LIFETIME_CLASSES; i++)
		move_word(&overflow->lifetimes[i], &record->lifetimes[i]);
	move_word(&sites->rounding[heir], &sites->rounding[site]);
	move_word(&overflow->samples, &record->samples);
}

/*
 * Stores one word of the peak view, unless a later epoch has claimed the
 * record.
 *
 * A thread that is stopped just before its CAS fails it, once a later epoch's
 * thread has changed the word. If that thread had nothing to change, the CAS
 * succeeds and a stale value stands until the next peak. A word has no spare
 * bit to tell the two cases apart.
 */
static void save_word(const struct htally_site_record *record, uint64_t epoch,
		      uint64_t *word, uint64_t value)
{
	uint64_t seen = load_seq(word);

	for (uint32_t i = 0; i < SAVE_ATTEMPTS && seen != value; i++)
		if (load_seq(&record->claimed) != epoch ||
		    cas_seq(word, &seen, value))
			return;
}

static void save_measure(const struct htally_site_record *record,
			 uint64_t epoch, struct htally_measure *to,
			 const struct htally_measure *from)
{
	save_word(record, epoch, &to->value, from->value);
	save_word(record, epoch, &to->variance_high, from->variance_high);
	save_word(record, epoch, &to->variance_low, from->variance_low);
}

static void save_peak(const struct htally_sites *sites,
		      struct htally_site_record *record)
{
	const uint64_t epoch = load_relaxed(&sites->section->epoch);
	/*
	 * [site-claim] Pairs with the CAS below. If another thread has claimed
	 * this epoch, its copy comes before our change; otherwise the peak view
	 * could include that change. arm64: LDAR.
	 */
	uint64_t claimed = load_acquire(&record->claimed);
	struct htally_amount live;

	if (claimed >= epoch)
		return;
	htally_delay(HTALLY_DELAY_SITE_PEAK);
	htally_amount_copy(&live, &record->live);
	/*
	 * [site-claim] Nobody changes a site before its epoch is claimed. So if
	 * we win the claim, what we copied is still what it had at the peak.
	 * arm64: CASAL.
	 */
	for (uint32_t i = 1; !cas_seq(&record->claimed, &claimed, epoch); i++)
		if (claimed >= epoch || i == SAVE_ATTEMPTS)
			return;
	htally_delay(HTALLY_DELAY_SITE_PEAK);
	save_measure(record, epoch, &record->peak.bytes, &live.bytes);
	save_measure(record, epoch, &record->peak.objects, &live.objects);
	/*
	 * [site-peak] Last, so that a kill in mid-copy leaves the old epoch. A
	 * reader then uses @live, and not a @peak that is half saved.
	 * arm64: CASAL.
	 */
	htally_raise(&record->epoch, epoch, htally_stats_lost(sites->stats));
}

void htally_record_change(const struct htally_sites *sites,
			  struct htally_site_record *record,
			  const struct htally_weight *weight, bool subtract)
{
	const struct htally_amount amount = htally_amount_of(weight);

	save_peak(sites, record);
	htally_amount_add(&record->live, &amount, subtract);
}

bool htally_record_change_peak(const struct htally_sites *sites,
			       struct htally_site_record *record,
			       uint64_t epoch,
			       const struct htally_weight *weight,
			       bool subtract)
{
	const struct htally_amount amount = htally_amount_of(weight);

	save_peak(sites, record);
	/*
	 * [site-peak] Pairs with the end of save_peak(). A thread that is still
	 * saving would overwrite our change. arm64: LDAR.
	 */
	if (load_acquire(&record->epoch) != epoch ||
	    load_relaxed(&record->claimed) != epoch ||
	    (subtract && !htally_amount_has(&record->peak, &amount)))
		return false;
	htally_amount_add(&record->peak, &amount, subtract);
	return true;
}

/* Returns the live bytes of all sites. */
static uint64_t change_live(struct htally_sites *sites, uint32_t site,
			    const struct htally_weight *weight, bool subtract)
{
	struct htally_site_record *record = &sites->section->records[site];
	const uint64_t bytes = record->key.flags & HTALLY_SITE_INNER ?
				       0 :
				       weight->bytes >> HTALLY_BYTE_BITS;
	const uint64_t change = subtract ? -bytes : bytes;

	htally_record_change(sites, record, weight, subtract);
	return change +
	       add_relaxed(
		       &sites->stats->values[HTALLY_STAT_PROFILE_LIVE_BYTES],
		       change);
}

/* Starts an epoch for our peak of @live, unless that has been superseded. */
static void mark_peak(struct htally_sites *sites,
		      const struct htally_raiser *raiser, uint64_t live,
		      uint64_t now)
{
	const struct htally_peaks *peaks = raiser->peaks;
	/*
	 * [site-epoch] Pairs with the next peak's CAS, and with
	 * htally_sites_make_peak(). Either the loads below see that peak or
	 * reset, or our CAS can't follow its epoch. Otherwise we could wake up
	 * late, and replace its view with the present. arm64: LDAR, CASAL.
	 */
	uint64_t epoch = load_seq(&sites->section->epoch);

	if (load_seq(&peaks->resets) != raiser->resets ||
	    load_seq(htally_peak_word(peaks, raiser->bank, peaks->names)) !=
		    live)
		return;
	htally_delay(HTALLY_DELAY_SITE_PEAK);
	/* An epoch that began since the load has our sample in it. */
	cas_seq(&sites->section->epoch, &epoch, epoch + 1);
	htally_stats_raise(sites->stats, HTALLY_STAT_PROFILE_PEAK_NS, now);
}

uint64_t htally_site_born(struct htally_sites *sites, uint32_t site,
			  const struct htally_weight *weight, uint64_t now)
{
	const struct htally_stats *stats = sites->stats;
	struct htally_raiser raiser = htally_raiser_start(stats->peaks);
	uint64_t live = change_live(sites, site, weight, false);
	const uint64_t epoch = load_relaxed(&sites->section->epoch);

	for (;;) {
		const uint64_t exact = load_relaxed(&sites->exact_peak);

		htally_raiser_measured(&raiser);
		htally_raiser_raise(&raiser, stats->peaks->names,
				    MIN_OF(live, exact));
		/* A raiser counts itself in only for a value above the peak. */
		if (raiser.counted_in && exact == HTALLY_NO_EXACT_PEAK)
			mark_peak(sites, &raiser, live, now);
		if (!htally_raiser_again(&raiser))
			return epoch;
		live = load_relaxed(
			&stats->values[HTALLY_STAT_PROFILE_LIVE_BYTES]);
	}
}

void htally_sites_make_peak(struct htally_sites *sites,
			    struct htally_raiser raiser, uint64_t bytes,
			    uint64_t now)
{
	const struct htally_stats *stats = sites->stats;
	uint64_t figure = bytes;

	htally_delay(HTALLY_DELAY_SITE_PEAK);
	/*
	 * [site-epoch] Pairs with mark_peak(), or an older peak could follow
	 * us. arm64: LDADDAL.
	 */
	add_seq(&sites->section->epoch, 1);
	if (!figure) {
		const uint64_t estimate = load_relaxed(
			&stats->values[HTALLY_STAT_PROFILE_LIVE_BYTES]);

		figure = MIN_OF(estimate, load_relaxed(&sites->exact_peak));
	}
	htally_raiser_measured(&raiser);
	htally_raiser_raise(&raiser, stats->peaks->names, figure);
	/* No second try: a reset that overtook us is owed a peak of its own. */
	htally_raiser_again(&raiser);
	htally_stats_set(stats, HTALLY_STAT_PROFILE_PEAK_NS, figure ? now : 0);
}

void htally_site_forget(struct htally_sites *sites, uint32_t site,
			const struct htally_weight *weight)
{
	change_live(sites, site, weight, true);
}

void htally_record_lived(struct htally_site_record *record,
			 const struct htally_weight *weight, uint64_t age_ns)
{
	uint32_t rank = 0;

	for (uint64_t limit = SHORTEST_LIFETIME_NS;
	     age_ns >= limit && rank < HTALLY_LIFETIME_CLASSES - 1; limit *= 10)
		rank++;
	add_relaxed(&record->lifetimes[rank], weight->objects);
}
