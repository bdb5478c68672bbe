/* SPDX-License-Identifier: MIT */
/*
 * export/ring.c and export/rcu.c. Each inline is the C function of its name,
 * and each access to shared memory is a step of its own.
 *
 * It shows that the writer never claims a slot that a reader holds, and never
 * drops with no reader inside; that a reader gets the snapshot of the position
 * it asked for, whole; and that nobody is left waiting.
 *
 * check.sh defines HISTORY, SAMPLES, and the read sections that each of two
 * readers makes: NEXTS for one that follows the history, LATESTS for the other.
 * With OUTSIDE, the reader is another process, as in export/read/load-history.c.
 * With RCU_OFF, the reader count stands alone, as with rcu=off or after fork.
 */
#include "fault.pml"

#define FAULT_NO_RECHECK 1 /* the sequence is not read again after the copy */
#define FAULT_ODD_TAKEN 2  /* a slot with an odd sequence is taken */
#define FAULT_ENDS_EARLY 3 /* the sequence is made even before the fill ends */
#define FAULT_NO_GRACE 4    /* a retired slot is safe at once */
#define FAULT_UNCOUNTED 5   /* a reader is not counted */
#define FAULT_NO_POSITION 6 /* a reader doesn't check the slot's position */
#define FAULT_STAMP_EARLY 7 /* the stamp is read before the exchange */
#define FAULT_STAMP_LOW 8   /* the stamp is a grace period already begun */
#define FAULT_NO_WAIT 9	    /* a grace period doesn't wait for readers */
#define FAULT_WAITS_INSIDE 10 /* it waits from inside its own section */

#define SPARES 2
#define SLOTS (HISTORY + SPARES)
#define READERS 2
#define NONE 255

/* A snapshot is two words, each its position plus one. */
byte low[SLOTS], high[SLOTS], sequence[SLOTS];
byte position_of[SLOTS], safe_at[SLOTS];
byte entries[HISTORY] = NONE;
byte latest = NONE;
byte published, readers, grace_started, grace_done, grace_wanted;
bool grace_running;

/* liburcu: who holds its read lock, and whom a grace period still awaits. */
byte locked, awaited;

/* For the checks alone: the slot that each reader has a pointer to. */
byte held[READERS] = NONE;

#define queued(nth) queue[(oldest + (nth)) % SPARES]

inline find_safe()
{
	done = grace_done;
	d_step {
		if
		:: readers == 0 || planted(NO_GRACE) -> safe = SPARES
		:: else
		fi;
		do
		:: safe < SPARES && safe_at[queued(safe)] <= done -> safe++
		:: else -> break
		od;
		done = 0;
		assert(safe || readers)
	}
}

inline retire()
{
	d_step {
		if
		:: planted(STAMP_EARLY)
		:: planted(STAMP_LOW) -> stamp = grace_started
		:: else -> stamp = grace_started + 1
		fi;
		safe_at[displaced] = stamp;
		queue[oldest] = displaced;
		oldest = (oldest + 1) % SPARES;
		safe--
	};
	find_safe();
	d_step {
		grace_wanted = (safe <= SPARES / 2 -> stamp : 0);
		stamp = 0;
		displaced = 0;
		slot = 0
	}
}

inline publish()
{
	d_step {
		if
		:: unused < SLOTS -> displaced = unused; unused++
		:: else -> displaced = entries[published % HISTORY]
		fi;
		sequence[slot] = sequence[slot] + (!planted(ENDS_EARLY));
		position_of[slot] = published;
		stamp = (planted(STAMP_EARLY) -> grace_started + 1 : 0)
	};
	latest = slot;
	entries[published % HISTORY] = slot;
	published++;
	retire()
}

/* Nothing here can block: that is the writer's wait-freedom. */
proctype writer()
{
	byte queue[SPARES], oldest, safe = SPARES, unused = SPARES;
	byte sample, slot, displaced, stamp, done;

	queue[1] = 1;
	do
	:: sample == SAMPLES -> break
	:: d_step { sample < SAMPLES -> sample++ };
		find_safe();
		if
		:: !safe /* dropped */
		:: else ->
			d_step {
				slot = queued(0);
				assert(held[0] != slot && held[1] != slot);
				sequence[slot]++
			};
			d_step {
				low[slot] = published + 1;
				sequence[slot] = sequence[slot] + (planted(ENDS_EARLY))
			};
			high[slot] = published + 1;
			publish()
		fi
	od
}

inline run_grace_period()
{
	d_step { grace_started++; number = grace_started };
	if
	:: readers == 0 -> grace_done = number
	:: else ->
		if
		:: true /* it may not wait: inside another section, or no RCU */
#ifndef RCU_OFF
		:: awaited = (planted(NO_WAIT) -> 0 : locked);
		   awaited == 0;
		   grace_done = number
#endif
		fi
	fi
}

inline refill_spares()
{
	number = grace_wanted;
	if
	:: number > grace_done ->
		if
		:: d_step { !grace_running -> grace_running = true };
		   run_grace_period();
		   grace_running = false
		:: d_step { grace_running -> skip }
		fi
	:: else
	fi
}

inline rcu_enter()
{
	if
	:: planted(WAITS_INSIDE) -> locked = locked | 1 << me
	:: else
	fi;
	refill_spares();
	d_step { locked = locked | 1 << me; number = 0 };
	readers = readers + (!planted(UNCOUNTED))
}

inline end_section()
{
	d_step { held[me] = NONE; readers = readers - (!planted(UNCOUNTED)) };
	d_step {
		locked = locked & ~(1 << me);
		awaited = awaited & ~(1 << me)
	}
}

#define whole(at) (low[held[me]] == (at) + 1 && high[held[me]] == (at) + 1)

inline ring_latest()
{
	held[me] = latest;
	assert(held[me] == NONE || whole(position_of[held[me]]))
}

inline ring_next()
{
	do
	:: if
	   :: d_step {
		cursor < published ->
		cursor = (published - cursor > HISTORY ->
			  published - HISTORY : cursor)
	      }
	   :: d_step { cursor >= published -> skip }; break
	   fi;
	   held[me] = entries[cursor % HISTORY];
	   if
	   :: position_of[held[me]] == cursor || planted(NO_POSITION) ->
		d_step { assert(whole(cursor)); cursor++ };
		break
	   :: else -> cursor++ /* lost */
	   fi
	od
}

proctype reader(byte me, sections)
{
	byte number, cursor;

	do
	:: sections == 0 -> break
	:: d_step { sections -> sections-- };
		rcu_enter();
		if
		:: me == 0 -> ring_next()
		:: else -> ring_latest()
		fi;
		end_section()
	od
}

/* It never waits, so a writer that is killed is one that is slow. */
proctype outsider()
{
	byte slot, before, first, second;

	select (slot : 0 .. (SLOTS - 1));
	before = sequence[slot];
	first = low[slot];
	second = high[slot];
	if
	:: before && (before % 2 == 0 || planted(ODD_TAKEN)) &&
	   (before == sequence[slot] || planted(NO_RECHECK)) ->
		assert(first == second)
	:: else
	fi
}

init {
	atomic {
		pick_fault();
		run writer();
#ifdef OUTSIDE
		run outsider()
#else
		run reader(0, NEXTS);
		run reader(1, LATESTS)
#endif
	}
}
