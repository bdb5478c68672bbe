/* SPDX-License-Identifier: MIT */
/*
 * Requests from another process, through the recording. This is the host's
 * side; request.h has the other.
 *
 * A sender holds the mailbox's file lock throughout. It clears the word,
 * writes the letter, and sets the word to the letter's ticket. The host sees a
 * word that it has not seen before, notes it as taken, copies the letter, and
 * later answers. It believes nothing: a letter counts only if it repeats the
 * word and has not expired, and the values in it are checked as options are.
 *
 * [withdraw] A sender that gives up clears the expiry and then reads @taken;
 * the host stores @taken and then reads the expiry. So a request that the
 * sender finds untaken will never be acted on.
 */
#ifndef HTALLY_EXPORT_RECORD_MAILBOX_H
#define HTALLY_EXPORT_RECORD_MAILBOX_H

#include "lib/region.h"

/* A census may wait long for a collection, and must not hold settings up. */
enum htally_mailbox_id {
	HTALLY_MAILBOX_CENSUS,
	HTALLY_MAILBOX_SETTINGS,
	HTALLY_MAILBOXES,
};

/* Places in a letter of settings. 0 leaves one as it is. */
enum htally_setting {
	HTALLY_SETTING_INTERVAL,
	HTALLY_SETTING_SAMPLE_BYTES,
	HTALLY_SETTING_OUTLINE_BYTES,
	HTALLY_SETTING_RESET_PEAKS,
	HTALLY_SETTINGS,
};

#define HTALLY_LETTER_VALUES 10

struct htally_letter {
	uint64_t ticket;
	/* CLOCK_REALTIME, the one that no time namespace shifts. */
	uint64_t expires_ns;
	uint64_t values[HTALLY_LETTER_VALUES];
};

/* The requests section is an array of these. */
struct htally_mailbox_words {
	uint64_t word;
	struct htally_letter letter;
	uint64_t taken;	   /* a ticket */
	uint64_t answered; /* likewise */
	uint64_t error;	   /* that answer: 0 or a positive errno */
};

struct htally_mailbox {
	struct htally_mailbox_words *words;
	uint64_t seen;
};

void htally_mailbox_plan(struct htally_region *region);
void htally_mailbox_init(struct htally_mailbox *box,
			 const struct htally_region *region,
			 enum htally_mailbox_id id);

/* All below are wait-free. These two are only hints. */
static inline bool htally_mailbox_flagged(const struct htally_mailbox *box)
{
	return load_relaxed(&box->words->word) != load_relaxed(&box->seen);
}

bool htally_mailbox_waiting(const struct htally_mailbox *box);

/*
 * For one thread at a time, with the region writable. Returns true for a
 * letter that is to be acted on, and then answered with 0 or -errno.
 */
bool htally_mailbox_take(struct htally_mailbox *box,
			 struct htally_letter *letter);
void htally_mailbox_answer(const struct htally_mailbox *box, uint64_t ticket,
			   int result);

#endif
