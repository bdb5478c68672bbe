/* SPDX-License-Identifier: MIT */
/*
 * stats/peaks.[ch], for one peak. The host makes a spike, frees it and resets,
 * twice. Meanwhile two threads measure and raise; or, with RAISERS 1, one does
 * and another resets.
 *
 * It shows that once a reset has returned, no earlier spike is the peak; and
 * that a spike which was measured after it is.
 */
#include "fault.pml"

#define FAULT_ONE_BANK 1      /* a reset clears the bank in use */
#define FAULT_NO_RECHECK 2    /* a raiser doesn't look for a reset again */
#define FAULT_CHECKS_FIRST 3  /* it looks before it counts itself in */
#define FAULT_NOTES_LATE 4    /* it notes the resets after it has measured */
#define FAULT_CHOOSES_FIRST 5 /* a reset picks its bank before it counts */
#define FAULT_PLAIN_CHOICE 6  /* the choice is a plain store */

/* One more than the raisers that can be in the way. */
#define BANKS (RAISERS + 1)

byte live, resets, choice;
byte peak[BANKS], raisers[BANKS];
bool lost; /* a loss was counted */
bool other_resetting;

/* The C code's second visit, once overtaken, is like another raiser's first. */
inline raise()
{
	noted = resets;
	value = live;
	noted = (planted(NOTES_LATE) -> resets : noted);
	bank = choice % BANKS;
	if
	:: value > peak[bank] ->
		overtaken = planted(CHECKS_FIRST) && resets != noted;
		raisers[bank]++;
		overtaken = overtaken ||
			!planted(NO_RECHECK) && !planted(CHECKS_FIRST) && resets != noted;
		peak[bank] = (!overtaken && value > peak[bank] -> value : peak[bank]);
		raisers[bank]--
	:: else
	fi;
	d_step { noted = 0; value = 0; bank = 0; overtaken = false }
}

inline free_bank()
{
	bank = 0;
	do
	:: bank < BANKS && raisers[bank] && !planted(ONE_BANK) -> bank++
	:: else -> break
	od;
	/* Raisers can move on while we look, and so be met twice. That is counted. */
	if
	:: bank == BANKS -> lost = true; bank = choice % BANKS
	:: else
	fi
}

inline reset()
{
	if
	:: planted(CHOOSES_FIRST) -> free_bank(); d_step { resets++; noted = resets }
	:: else -> d_step { resets++; noted = resets }; free_bank()
	fi;
	peak[bank] = 0;
	d_step {
		value = noted * BANKS + bank;
		choice = (value > choice || planted(PLAIN_CHOICE) -> value : choice);
		noted = 0; value = 0; bank = 0
	}
}

proctype raiser()
{
	byte noted, value, bank;
	bool overtaken;

	raise()
}

proctype resetter()
{
	byte noted, value, bank;

	other_resetting = true;
	reset();
	other_resetting = false
}

/* The first spike is the greater, so it would also hide the second. */
proctype host()
{
	byte noted, value, bank, before;
	bool overtaken, quiet;

	live = 2;
	live = 0;
	reset();
	live = 1;
	d_step { before = resets; quiet = !other_resetting };
	raise();
	assert(lost || peak[choice % BANKS] == 1 ||
	       peak[choice % BANKS] == 0 && (!quiet || resets != before));
	live = 0;
	reset();
	/* At any later time. */
	assert(lost || peak[choice % BANKS] == 0)
}

init {
	atomic {
		pick_fault();
		run raiser();
#if RAISERS > 1
		run raiser();
#else
		run resetter();
#endif
		run host()
	}
}
