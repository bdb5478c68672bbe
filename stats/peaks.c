// SPDX-License-Identifier: MIT
#include "stats/peaks.h"

#include <string.h>

#include "lib/delay.h"

/* Each lost attempt means that another thread raised the word meanwhile. */
#define RAISE_ATTEMPTS 8
#define REPEATS_MAX 1

__noinline uint64_t htally_raise(uint64_t *word, uint64_t value, uint64_t *lost)
{
	uint64_t seen = load_relaxed(word);

	for (uint32_t attempts = 0; seen < value; attempts++) {
		if (attempts == RAISE_ATTEMPTS) {
			add_relaxed(lost, 1);
			break;
		}
		htally_delay(HTALLY_DELAY_PEAK);
		/*
		 * It is also the release of [peak-choice] and [site-peak], whose
		 * readers must find what the caller wrote before.
		 */
		if (cas_seq(word, &seen, value))
			break;
	}
	return MAX_OF(seen, value);
}

uint64_t htally_raiser_raise(struct htally_raiser *raiser, uint32_t id,
			     uint64_t value)
{
	struct htally_peaks *peaks = raiser->peaks;
	uint64_t *word = htally_peak_word(peaks, raiser->bank, id);
	const uint64_t peak = load_relaxed(word);

	if (value <= peak)
		return peak;
	if (!raiser->counted_in) {
		htally_delay(HTALLY_DELAY_PEAK_BANK);
		/*
		 * [peak-raisers] Pairs with htally_peaks_reset(): either that
		 * sees us in the bank and avoids it, or we see the reset and
		 * store nothing. Were both missed, a value from before the
		 * reset could outlive it. arm64: LDADDAL, LDAR.
		 */
		add_seq(&peaks->raisers[raiser->bank], 1);
		raiser->overtaken = load_seq(&peaks->resets) != raiser->resets;
		raiser->counted_in = true;
	}
	return raiser->overtaken ? value :
				   htally_raise(word, value, peaks->lost);
}

bool htally_raiser_again(struct htally_raiser *raiser)
{
	struct htally_peaks *peaks = raiser->peaks;
	const uint8_t repeats = raiser->repeats;

	/*
	 * [peak-raisers] Pairs with free_bank(). Without it our stores could
	 * land after a reset had found the bank free, and cleared it.
	 * arm64: LDADDAL.
	 */
	if (raiser->counted_in)
		add_seq(&peaks->raisers[raiser->bank], UINT32_MAX);
	if (!raiser->overtaken)
		return false;
	if (repeats == REPEATS_MAX) {
		add_relaxed(peaks->lost, 1);
		return false;
	}
	*raiser = htally_raiser_start(peaks);
	raiser->repeats = repeats + 1;
	return true;
}

static uint32_t free_bank(const struct htally_peaks *peaks)
{
	/*
	 * [peak-raisers] A raiser that this misses sees the reset, and stores
	 * nothing. arm64: LDAR.
	 */
	for (uint32_t bank = 0; bank < HTALLY_PEAK_BANKS; bank++)
		if (!load_seq(&peaks->raisers[bank]))
			return bank;
	add_relaxed(peaks->lost, 1);
	return htally_peaks_bank(peaks);
}

__cold void htally_peaks_reset(struct htally_peaks *peaks,
			       const uint32_t *count)
{
	/*
	 * [peak-resets] Pairs with htally_raiser_start(): a raiser that sees
	 * the new number also sees the frees that our caller made before it.
	 * arm64: LDADDAL.
	 */
	const uint64_t number = add_seq(&peaks->resets, 1) + 1;
	const uint32_t bank = free_bank(peaks);

	htally_delay(HTALLY_DELAY_PEAK_RESET);
	/* Counted only now, or a newer name could keep an old word in @bank. */
	for (uint32_t id = load_relaxed(count); id--;)
		store_relaxed(htally_peak_word(peaks, bank, id), 0);
	store_relaxed(htally_peak_word(peaks, bank, peaks->names), 0);
	/*
	 * [peak-choice] Pairs with htally_peaks_bank(), which must find the
	 * bank cleared. It is a maximum, or a slow reset could undo a later
	 * one's choice. arm64: CASAL.
	 */
	htally_raise(peaks->choice, number * HTALLY_PEAK_BANKS + bank,
		     peaks->lost);
}

void htally_peaks_fork_child(struct htally_peaks *peaks)
{
	memset(peaks->raisers, 0, sizeof(peaks->raisers));
}
