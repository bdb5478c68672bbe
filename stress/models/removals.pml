/* SPDX-License-Identifier: MIT */
/*
 * sampler/token.c: sample callbacks and allocation callbacks that remove each
 * other. Three threads each hold a token, and walk a list of two callbacks. The
 * first samples, and the second has a stack buffer of the same instance. The
 * third has another such buffer, or either kind of token of another instance.
 *
 * It shows that nobody is left waiting; that a callback is not running, and
 * never starts, once its removal has succeeded; and that of a circle just one
 * gives up, and one that can report it if there is one.
 */
#include "fault.pml"

#define FAULT_WHOLE_TOKEN 1 /* a remover always waits for the token's release */
#define FAULT_NO_CIRCLE 2   /* nobody in a circle gives up */
#define FAULT_NOT_STOPPED 3 /* it trusts where a running holder is */
#define FAULT_ANY_PLACE 4   /* it passes a holder stopped in the callback */
#define FAULT_ANYONE 5	    /* a removal that can't fail gives up first */
#define FAULT_LATE_UNLIST 6 /* it leaves the list after its verdict */

#define THREADS 3
#define NONE 255
#define LIST_OF(callback) ((callback) / 2)

/* By thread, and so by token: each token is taken once. */
byte list[THREADS], running[THREADS] = NONE;
bool held[THREADS];
/* The waiters. Only a holder of the mutex reads or writes them. */
byte waits_for[THREADS] = NONE, target[THREADS];

bool allocates[THREADS]; /* by list: its removals can fail */
bool unlinked[2 * THREADS];

/* For the checks alone. */
bool removed[2 * THREADS], inside[THREADS];
byte gave_up;

#define CAN_FAIL(thread) allocates[LIST_OF(target[thread])]
#define STOPPED(token) (held[token] && waits_for[token] != NONE)

#define WAITING 0
#define DONE 1
#define CIRCLE 2

inline must_give_up_locked()
{
	at = self;
	do
	:: steps < THREADS && STOPPED(waits_for[at]) &&
	   running[waits_for[at]] == target[at] ->
		at = waits_for[at];
		steps++;
		others_can = others_can || at != self && CAN_FAIL(at);
		if
		:: at == self ->
			how = (CAN_FAIL(self) || !others_can || planted(ANYONE) -> CIRCLE : WAITING);
			assert(how == WAITING || CAN_FAIL(self) || !others_can);
			break
		:: else
		fi
	:: else -> break
	od;
	at = 0; steps = 0; others_can = false
}

/* It blocks where the C code polls, so that a deadlock shows as one. */
#define ELSEWHERE (running[token] != callback || planted(ANY_PLACE))
#define PASSES (!planted(WHOLE_TOKEN) && ELSEWHERE && \
		(STOPPED(token) || planted(NOT_STOPPED)))
#define BLOCKED(t) (waits_for[t] != NONE && STOPPED(waits_for[t]) && \
		    running[waits_for[t]] == target[t])
#define NEXT(t) waits_for[t]
#define OF_TWO (BLOCKED(self) && BLOCKED(token) && NEXT(token) == self)
#define OF_THREE (BLOCKED(self) && BLOCKED(token) && NEXT(token) != self && \
		  BLOCKED(NEXT(token)) && NEXT(NEXT(token)) == self)
#define MINE(others) (CAN_FAIL(self) || !(others) || planted(ANYONE))
#define IN_CIRCLE (!planted(NO_CIRCLE) && !planted(WHOLE_TOKEN) && \
		   (OF_TWO && MINE(CAN_FAIL(token)) || \
		    OF_THREE && MINE(CAN_FAIL(token) || CAN_FAIL(NEXT(token)))))

inline token_wait()
{
	d_step { waits_for[self] = token; target[self] = callback; how = WAITING };
	d_step {
		!held[token] || PASSES || IN_CIRCLE ->
		if
		:: !held[token] || PASSES -> how = DONE
		:: else -> must_give_up_locked(); assert(how == CIRCLE); gave_up++
		fi;
		assert(gave_up <= 1);
		waits_for[self] = (planted(LATE_UNLIST) -> token : NONE)
	};
	waits_for[self] = NONE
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
	byte mine, token, callback, how, at, steps;
	bool others_can, acted;

	held[self] = true;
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
	held[self] = false
}

init {
	atomic {
		pick_fault();
		list[1] = 1;
		allocates[1] = true;
		if
		:: list[2] = 1
		:: list[2] = 2
		:: list[2] = 2; allocates[2] = true
		fi;
		run holder(0); run holder(1); run holder(2)
	}
}
