/* SPDX-License-Identifier: MIT */
/*
 * Maxima that any thread may raise, and reset, without waiting.
 *
 * A thread measures a value and then raises the peak to it. If it is preempted
 * in between, a reset may come, and its late store would bring back a spike
 * that the reset had ended. A word has no spare bit by which to refuse that
 * store, and a reset can't wait for it. So the peaks have several banks, one of
 * them in use:
 *
 *   a raiser  notes the number of resets, and measures; then counts itself into
 *             the bank in use, and stores only if that number still stands
 *   a reset   adds to that number; then clears the first bank that has no
 *             raiser in it, and makes it the one in use
 *
 * So a late store lands in a bank that nobody reads. As a rule no raiser is in
 * the way, and bank 0 stays in use. If every bank has a stopped raiser, the
 * reset clears the one in use, and counts that as a loss.
 *
 * A raiser that finds the number changed can't tell on which side of the reset
 * it measured. It measures again, and counts a loss if that keeps happening.
 */
#ifndef HTALLY_STATS_PEAKS_H
#define HTALLY_STATS_PEAKS_H

#include "lib/region.h"

#define HTALLY_PEAK_BANKS 8

/*
 * An entry of the peaks section, which is bank 0; both as htally_mark_encode().
 */
struct htally_mark_words {
	uint64_t peak;
	uint64_t high;
};

/*
 * The other banks lie in a section of their own. Each has a word for every
 * name, and then one for the heap profile. The section's last word is the
 * choice: resets * HTALLY_PEAK_BANKS + the bank in use. It is last because a
 * forked child's copy is made backwards, and must not pair a new choice with
 * old words.
 */
static inline uint64_t htally_spare_peaks_size(uint64_t names)
{
	return ((HTALLY_PEAK_BANKS - 1) * (names + 1) + 1) * sizeof(uint64_t);
}

struct htally_peaks {
	struct htally_mark_words *marks;
	uint64_t *profile; /* bank 0's word for the heap profile */
	uint64_t *spares;
	uint64_t *choice;
	uint64_t *lost;
	uint32_t names; /* also the id of the heap profile's peak */
	char gap[HTALLY_LINE];
	uint64_t resets;
	uint32_t raisers[HTALLY_PEAK_BANKS];
};

/* One thread's visit, in which it may raise any number of peaks. */
struct htally_raiser {
	struct htally_peaks *peaks;
	uint64_t resets;
	uint32_t bank;
	uint8_t repeats;
	bool counted_in;
	bool overtaken; /* by a reset, so that it stores nothing */
};

/*
 * Raises *@word to @value if that is more, and returns the greater. It gives
 * up, and adds one to *@lost, if others keep storing smaller values in between.
 */
uint64_t htally_raise(uint64_t *word, uint64_t value, uint64_t *lost);

/* Call it before measuring. */
static inline struct htally_raiser
htally_raiser_start(struct htally_peaks *peaks)
{
	/*
	 * [peak-resets] Pairs with htally_peaks_reset(). Without it we could
	 * see a reset, and yet measure a spike that was freed before that
	 * reset. arm64: LDAR.
	 */
	return (struct htally_raiser){ .peaks = peaks,
				       .resets = load_seq(&peaks->resets) };
}

static inline uint32_t htally_peaks_bank(const struct htally_peaks *peaks)
{
	/*
	 * [peak-choice] Pairs with htally_peaks_reset(). Without it we could
	 * read a bank's words from before they were cleared. arm64: LDAR.
	 */
	return load_acquire(peaks->choice) % HTALLY_PEAK_BANKS;
}

/* Call it after measuring. */
static inline void htally_raiser_measured(struct htally_raiser *raiser)
{
	/*
	 * [peak-choice] Pairs with htally_peaks_reset(): if we measured what was
	 * allocated after a reset, we see its choice. Without it we could take
	 * the bank that it left, find an old, higher peak there, and drop ours.
	 * arm64: DMB ISHLD.
	 */
	fence_acquire();
	raiser->bank = htally_peaks_bank(raiser->peaks);
}

static inline uint64_t *htally_peak_word(const struct htally_peaks *peaks,
					 uint32_t bank, uint32_t id)
{
	if (unlikely(bank))
		return &peaks->spares[(size_t)(bank - 1) * (peaks->names + 1) +
				      id];
	return id < peaks->names ? &peaks->marks[id].peak : peaks->profile;
}

/* Returns the greater of the peak and @value. */
uint64_t htally_raiser_raise(struct htally_raiser *raiser, uint32_t id,
			     uint64_t value);

/* Ends the visit. If this is true, another has begun: measure again. */
bool htally_raiser_again(struct htally_raiser *raiser);

/* Makes the profile's peak, and those of *@count names, "nothing seen yet". */
void htally_peaks_reset(struct htally_peaks *peaks, const uint32_t *count);
/* The raisers were other threads. */
void htally_peaks_fork_child(struct htally_peaks *peaks);

#endif
