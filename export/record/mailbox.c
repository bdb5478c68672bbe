// SPDX-License-Identifier: MIT
#include "export/record/mailbox.h"

#include <errno.h>

#include "lib/clock.h"
#include "lib/delay.h"

_Static_assert(sizeof(struct htally_mailbox_words) == HTALLY_LINE,
	       "recordings fix the size of a mailbox");

void htally_mailbox_plan(struct htally_region *region)
{
	htally_region_plan(region, HTALLY_SECTION_REQUESTS,
			   HTALLY_MAILBOXES *
				   sizeof(struct htally_mailbox_words),
			   HTALLY_CHILD_ZEROED);
}

void htally_mailbox_init(struct htally_mailbox *box,
			 const struct htally_region *region,
			 enum htally_mailbox_id id)
{
	struct htally_mailbox_words *all =
		htally_region_section(region, HTALLY_SECTION_REQUESTS);

	*box = (struct htally_mailbox){ .words = &all[id] };
}

static bool expired(uint64_t expires_ns)
{
	return htally_system_ns(CLOCK_REALTIME) >= expires_ns;
}

bool htally_mailbox_waiting(const struct htally_mailbox *box)
{
	const struct htally_mailbox_words *words = box->words;
	const uint64_t word = load_relaxed(&words->word);

	return word && word != load_relaxed(&box->seen) &&
	       word == load_relaxed(&words->letter.ticket) &&
	       !expired(load_relaxed(&words->letter.expires_ns));
}

bool htally_mailbox_take(struct htally_mailbox *box,
			 struct htally_letter *letter)
{
	struct htally_mailbox_words *words = box->words;
	/*
	 * [letter] Pairs with post(), which writes the word last. Without it we
	 * could act on the values of an earlier letter. arm64: LDAR.
	 */
	const uint64_t word = load_acquire(&words->word);

	if (word == load_relaxed(&box->seen))
		return false;
	store_relaxed(&box->seen, word);
	if (!word || word != load_relaxed(&words->letter.ticket))
		return false;
	/*
	 * [withdraw] Pairs with withdraw(). Either the sender sees that we took
	 * it, or we see its expiry cleared. Were both missed, we would act on a
	 * request that it reported as not made. arm64: STLR, LDAR.
	 */
	store_seq(&words->taken, word);
	htally_delay(HTALLY_DELAY_LETTER);
	letter->ticket = word;
	letter->expires_ns = load_seq(&words->letter.expires_ns);
	for (size_t i = 0; i < HTALLY_LETTER_VALUES; i++)
		letter->values[i] = load_acquire(&words->letter.values[i]);
	/*
	 * [letter] The next sender clears the word before it writes, and the
	 * acquires above keep this load last. Without it we could mix two
	 * letters. arm64: LDAR.
	 */
	if (load_relaxed(&words->word) != word)
		return false;
	if (!expired(letter->expires_ns))
		return true;
	htally_mailbox_answer(box, word, -ETIMEDOUT);
	return false;
}

void htally_mailbox_answer(const struct htally_mailbox *box, uint64_t ticket,
			   int result)
{
	store_relaxed(&box->words->error, (uint64_t)-result);
	/*
	 * [answer] Pairs with read_answer(). Without it the sender could find
	 * its ticket with an old error, or before the work was done.
	 * arm64: STLR.
	 */
	store_release(&box->words->answered, ticket);
}
