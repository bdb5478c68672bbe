/* SPDX-License-Identifier: MIT */
/*
 * sampler/callbacks.c and the token of sampler/token.[ch]. Each inline is the C
 * function of its name. Two threads sample, one adds and removes, and a
 * callback may remove itself or the other, and add another.
 *
 * It shows that callbacks never overlap; that none runs once its removal has
 * returned; that no node is reused under a walk; that a walk calls each
 * callback that stays linked exactly once, and none that it added itself; and
 * that nobody is left waiting. removals.pml has the waits among several tokens.
 */
#include "fault.pml"

#define FAULT_NO_WAIT 1	     /* removal doesn't wait for the walk */
#define FAULT_WAITS_LOCKED 2 /* it waits with the mutex held */
#define FAULT_WAITS_SELF 3   /* a callback waits for its own walk */
#define FAULT_REUSE 4	     /* a retired node is reused in the same walk */
#define FAULT_NEXT_CLEARED 5 /* an unlinked node loses its next pointer */
#define FAULT_NO_STATE 6     /* a walk calls nodes that were removed */
#define FAULT_LINK_FIRST 7   /* a node is linked before it is filled */
#define FAULT_NO_CAS 8	     /* the token is taken with a plain store */
#define FAULT_RUNS_AT_ONCE 9 /* a walk calls what its callbacks added */
#define FAULT_SECOND_GOES 10 /* the second of two removers doesn't wait */

#define CAPACITY 2
#define NODES (2 * CAPACITY)
#define HEAD NODES /* next[HEAD] is the list's head */
#define NONE 255

#define FREE 0
#define LINKED 1
#define UNLINKED 2
#define RETIRED 3

byte next[NODES + 1] = NONE;
byte state[NODES], runs_from[NODES], retired_in[NODES];
byte arg[NODES]; /* a bit of its own for each callback ever added */
byte holder, generation;
bool mutex;

byte changes = 1; /* how many calls may change the list */

/* For the checks alone. From alive on, they are sets of such bits. */
byte new_arg, walkers;
byte standing = NONE; /* the node that the walk is on */
byte alive;	      /* whose removal has not returned */
byte listed, running, owed, called, young;

inline lock() { d_step { !mutex -> mutex = true } }
inline unlock() { mutex = false }

inline token_wait()
{
	seen = generation;
	d_step { holder == 0 || generation != seen -> seen = 0 }
}

/* Only a holder of the mutex writes links, so the search is one step. */
inline relink_locked(old, new)
{
	i = HEAD;
	do
	:: next[i] != old -> i = next[i]
	:: else -> break
	od;
	next[i] = new;
	i = 0
}

inline find_free_locked()
{
	i = next[HEAD];
	do
	:: i != NONE -> seen++; i = next[i]
	:: else -> break
	od;
	i = (seen < CAPACITY -> 0 : NODES);
	do
	:: i == NODES -> node = NONE; break
	:: i < NODES && (state[i] == FREE || state[i] == RETIRED &&
			 (retired_in[i] != generation || planted(REUSE))) ->
		node = i; break
	:: else -> i++
	od;
	i = 0;
	seen = 0
}

inline fill()
{
	assert(node != standing);
	next[node] = NONE;
	arg[node] = new_arg;
	alive = alive | new_arg;
	new_arg = new_arg << 1;
	retired_in[node] = 0;
	runs_from[node] = (holder == _pid && !planted(RUNS_AT_ONCE) -> generation + 1 : 0);
	young = young | (holder == _pid -> arg[node] : 0);
	state[node] = LINKED
}

inline add()
{
	lock();
	d_step { find_free_locked() };
	if
	:: node == NONE
	:: node != NONE && planted(LINK_FIRST) ->
		d_step { relink_locked(NONE, node) };
		d_step { fill() }
	:: else ->
		d_step { fill() };
		d_step { relink_locked(NONE, node); listed = listed | arg[node] }
	fi;
	unlock()
}

/* A handle is good until its node is reused, and callers must see to that. */
inline remove()
{
	lock();
	if
	:: arg[node] != mine || state[node] == FREE -> unlock()
	:: else ->
		linked = state[node] == LINKED;
		if
		:: linked ->
			d_step {
				relink_locked(node, next[node]);
				next[node] = (planted(NEXT_CLEARED) -> NONE : next[node]);
				listed = listed & ~mine;
				owed = owed & ~mine
			};
			state[node] = UNLINKED
		:: else
		fi;
		if
		:: planted(WAITS_LOCKED) && holder != _pid -> token_wait()
		:: else
		fi;
		unlock();
		if
		:: holder == _pid && !planted(WAITS_SELF) ->
			alive = alive & ~mine;
			if
			:: linked ->
				lock();
				d_step { retired_in[node] = generation; state[node] = RETIRED };
				unlock()
			:: else
			fi
		:: else ->
			if
			:: planted(NO_WAIT) || planted(SECOND_GOES) && !linked
			:: else -> token_wait()
			fi;
			d_step { assert(!(running & mine)); alive = alive & ~mine };
			if
			:: linked -> lock(); state[node] = FREE; unlock()
			:: else
			fi
		fi
	fi;
	d_step { node = 0; mine = 0; linked = false }
}

/* The first two callbacks are in nodes 0 and 1. */
inline callback()
{
	if
	:: true
	:: d_step { changes && arg[standing] <= 2 ->
		    changes--; node = standing; mine = arg[node] };
	   remove();
	   if
	   :: true
	   :: d_step { node = 1; mine = 2 }; remove()
	   :: add()
	   fi
	fi
}

inline run_shared()
{
	do
	:: d_step { standing = next[(standing == NONE -> HEAD : standing)] };
	   if
	   :: standing == NONE -> break
	   :: standing != NONE && (state[standing] == LINKED || planted(NO_STATE)) &&
	      runs_from[standing] <= generation ->
		d_step {
			running = arg[standing];
			assert(running & alive & ~called & ~young);
			called = called | running
		};
		callback();
		d_step { running = 0; node = 0 }
	   :: else -> assert(state[standing] != FREE)
	   fi
	od
}

proctype sampler()
{
	byte node, mine, seen, i;
	bool linked;

	if
	:: holder != 0 -> goto passed
	:: else
	fi;
	if
	:: d_step {
		holder == 0 || planted(NO_CAS) ->
		holder = _pid;
		walkers++;
		assert(walkers == 1);
		owed = listed
	   }
	:: d_step { holder != 0 -> skip }; goto passed
	fi;
	run_shared();
	atomic {
		assert(!(owed & ~called));
		owed = 0; called = 0; young = 0;
		walkers--;
		generation++
	};
	holder = 0;
passed:	skip
}

/* Removes either callback, adds one, and may remove that too. */
proctype changer()
{
	byte node, mine, seen, i;
	bool linked;

	if
	:: d_step { node = 0; mine = 1 }
	:: d_step { node = 1; mine = 2 }
	fi;
	remove();
	add();
	if
	:: d_step { node != NONE -> mine = arg[node] }; remove()
	:: true
	fi
}

init {
	atomic {
		pick_fault();
		next[HEAD] = 0; next[0] = 1;
		state[0] = LINKED; state[1] = LINKED;
		arg[0] = 1; arg[1] = 2;
		alive = 3; listed = 3; new_arg = 4;
		run sampler(); run sampler(); run changer()
	}
}
