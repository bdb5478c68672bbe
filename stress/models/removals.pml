/* SPDX-License-Identifier: MIT */
/*
 * sampler/token.c: sample callbacks and allocation callbacks that remove each
 * other. Three threads each hold a token, and walk a list of two callbacks. The
 * first samples, and the second has a stack buffer of the same instance. The
 * third has another such buffer, or either kind of token of another instance.
 * With SIGNAL, the second is left out, and the third removes with no token while
 * its signal handler takes one.
 *
 * It shows that nobody is left waiting; that a callback is not running, and
 * never starts, once its removal has succeeded; and that of a circle just one
 * gives up, and one that can report it if there is one.
 */
#include "fault.pml"

#define FAULT_NO_CIRCLE 1   /* nobody in a circle gives up */
#define FAULT_TRUSTS_LIST 2 /* a holder that is listed is taken to be stopped */
#define FAULT_ANY_PLACE 3   /* it passes a holder stopped in the callback */
#define FAULT_ANYONE 4	    /* a removal that would do more harm gives up first */
#define FAULT_LATE_UNLIST 5 /* it leaves the list after its verdict */

#define THREADS 3
#define NONE 255
#define LIST_OF(callback) ((callback) / 2)

/* By thread, and so by token: each token is taken once. */
byte list[THREADS], running[THREADS] = NONE;
bool held[THREADS];
/* The waiters. Only a holder of the mutex reads or writes them. */
byte waits_for[THREADS] = NONE, target[THREADS];
bool told[THREADS]; /* by its token's holder, that this is waiting too */

bool in_handler; /* the third thread */
bool allocates[THREADS]; /* by list: its removals can fail */
bool unlinked[2 * THREADS];

/* For the checks alone. */
bool removed[2 * THREADS], inside[THREADS];
byte gave_up;

#define NEXT(t) waits_for[t]
#define RANK(t) (running[NEXT(t)] != target[t] -> 2 : allocates[LIST_OF(target[t])])
#define TOLD(t) (NEXT(t) != NONE && \
		 (told[t] || planted(TRUSTS_LIST) && held[NEXT(t)] && NEXT(NEXT(t)) != NONE))
#define AWAKE (self != 2 || !in_handler)

#define WAITING 0
#define DONE 1
#define CIRCLE 2

/* It blocks where the C code polls, so that a deadlock shows as one. */
#define TO_TELL(t) (NEXT(t) == self && held[self] && !told[t])
#define YIELDS_TO(t) (RANK(t) <= RANK(self) || planted(ANYONE))
#define MUST_GIVE_UP (!planted(NO_CIRCLE) && TOLD(self) && TOLD(token) && YIELDS_TO(token) && \
		      (NEXT(token) == self || \
		       TOLD(NEXT(token)) && NEXT(NEXT(token)) == self && YIELDS_TO(NEXT(token))))

inline unlist_locked()
{
	for (at : 0 .. 2) {
		told[at] = told[at] && at != self && NEXT(at) != self
	};
	at = 0;
	target[self] = 0;
	waits_for[self] = NONE
}

inline token_wait()
{
	d_step { AWAKE; waits_for[self] = token; target[self] = callback; how = WAITING };
	do
	:: d_step {
		AWAKE && (TO_TELL(0) || TO_TELL(1) || TO_TELL(2)) ->
		for (at : 0 .. 2) {
			told[at] = told[at] || TO_TELL(at)
		};
		at = 0
	   }
	:: d_step {
		AWAKE && (!held[token] || MUST_GIVE_UP) ->
		how = (!held[token] || RANK(self) == 2 || planted(ANY_PLACE) -> DONE : CIRCLE);
		if
		:: how == CIRCLE ->
			gave_up++;
			assert(gave_up == 1 && RANK(token) <= RANK(self));
			assert(token != 2 || !in_handler)
		:: else
		fi;
		if
		:: planted(LATE_UNLIST)
		:: else -> unlist_locked()
		fi
	   };
	   break
	od;
	atomic { AWAKE; unlist_locked() }
}

/* Not of its own list: callbacks.pml has that, and it involves no wait. */
inline remove()
{
	atomic {
		select(callback : 0 .. 5);
		if
		:: LIST_OF(callback) == list[self] || unlinked[callback] -> callback = NONE
		:: else -> unlinked[callback] = true
		fi
	};
	how = DONE;
	do
	:: callback == NONE || token == THREADS || how == CIRCLE -> break
	:: else ->
		if
		:: list[token] == LIST_OF(callback) && held[token] -> token_wait()
		:: else
		fi;
		token++
	od;
	atomic {
		if
		:: callback != NONE && how == DONE ->
			for (at : 0 .. 2) {
				assert(!inside[at] || running[at] != callback)
			};
			removed[callback] = true
		:: else
		fi;
		at = 0; token = 0; callback = 0; how = 0
	}
}

proctype holder(byte self)
{
	byte mine, token, callback, how, at;
	bool acted;

	d_step {
		held[self] = true;
		acted = self == 2 && SIGNAL; /* a handler removes nothing */
		in_handler = in_handler || acted
	};
	for (mine : 2 * list[self] .. 2 * list[self] + 1) {
		if
		:: !unlinked[mine] ->
			d_step { running[self] = mine; inside[self] = true; assert(!removed[mine]) };
			if
			:: !acted -> acted = true; remove()
			:: true
			fi;
			d_step { running[self] = NONE; inside[self] = false }
		:: else
		fi
	};
	atomic { held[self] = false; in_handler = in_handler && self != 2 }
}

/* What the third thread does below its handler. */
proctype interrupted(byte self)
{
	byte token, callback, how, at;

	remove()
}

init {
	atomic {
		pick_fault();
		list[1] = 1;
		allocates[1] = true;
		if
		:: !SIGNAL -> list[2] = 1
		:: !SIGNAL -> list[2] = 2
		:: !SIGNAL -> list[2] = 2; allocates[2] = true
		:: else -> list[2] = 2; run interrupted(2)
		fi;
		run holder(0);
		run holder(2);
		if
		:: !SIGNAL -> run holder(1)
		:: else
		fi
	}
}
