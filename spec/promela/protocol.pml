/*
 * The locking protocol of impl/queue: clients that make calls without end, and
 * contexts that end at any moment. Each atomic block that touches the queue is
 * one critical section of its mutex; everything between them interleaves.
 *
 * A call arrives under the lock. If it is then still in a line it unlocks, and
 * selects on its wake channel and its context. Whoever ends it unlinks it, marks
 * it finished and closes that channel, all under the lock. If the context
 * wins the select, the call locks again: it keeps its result if it was finished
 * meanwhile, and otherwise cancels itself.
 *
 * No state is labelled as an end state, so Spin reports any stop as a deadlock.
 * spec/verify shows how to run this, and sets these with -D:
 */

#define FIFO		0
#define SHUFFLE		1
#define PRIORITY	2

#ifndef KIND
#define KIND		FIFO
#endif
#ifndef CLIENTS
#define CLIENTS		3
#endif
#ifndef CAPACITY
#define CAPACITY	2
#endif
#ifndef BATCH
#define BATCH		4	/* the largest; batches of 2 hide the put-back faults */
#endif
#ifndef CANCELS
#define CANCELS		CLIENTS	/* how many cancelled calls may be open at one time */
#endif
#define FLOOR		(KIND == SHUFFLE -> 1 : 0)

/*
 * TF0		0 or 1, for one dialect alone.
 * SPLIT	A flush is owed, and runs in a later critical section, as in TensorFlow.
 * LIVENESS	Check that a cancelled call always ends. Clients then keep their numbers.
 * LOST_CANCEL	TensorFlow's bug: a cancelled call stays listed until it reaches the
 *		head, and a cancel stops at the first listed call with its identity.
 * TRACE	See trace.pml.
 * CLAIM_...	See checks.pml and the relock below.
 */

#ifdef LOST_CANCEL
#define LINE		(CLIENTS + 1)
#else
#define LINE		CLIENTS
#endif

#if !defined(LIVENESS) && !defined(LOST_CANCEL)
#define SYMMETRY
#endif

/* Where a client is. Running is under the lock; Awaiting ignores the context. */
#define Idle		0
#define Running		1
#define Selecting	2
#define Awaiting	3
#define Relocking	4

typedef Client {
	unsigned pc : 3;
	bit cancelled;	/* its context has ended */
	bit finished;	/* its call has a result */
	bit wake	/* its wake channel, which each call makes afresh, is closed */
}

Client clients[CLIENTS];
byte cancels;	/* how many clients are cancelled */
bool owed;	/* a flush is owed */

/* These are 0 between steps. */
mtype chosen_op;
byte chosen_n;

inline finish(c) {
	assert(clients[c].pc != Idle && !clients[c].finished);	/* no call ends twice */
	clients[c].finished = true;
	if
	:: clients[c].pc != Running ->
		assert(!clients[c].wake);	/* closing a channel twice would panic */
		clients[c].wake = true
	:: else
	fi
}

#include "queue.pml"

/* ---- After each step ---- */

hidden byte place[CLIENTS], order[CLIENTS], was[CLIENTS];

/* A call is parked in one place, or has a result and has been woken. */
inline check_clients() {
	for (i : 0 .. CLIENTS - 1) { place[i] = 0 }
	for (i : 0 .. nenq - 1) { place[enq[i].owner] = place[enq[i].owner] + (enq[i].op != stale) }
	for (i : 0 .. ndeq - 1) { place[deq[i].owner] = place[deq[i].owner] + (deq[i].op != stale) }
	for (i : 0 .. CLIENTS - 1) {
		assert(place[i] == (clients[i].pc != Idle && !clients[i].finished));
		assert(clients[i].wake == clients[i].finished)
	}
}

/*
 * Clients are alike, and keep all their state in the array, so sorting it merges
 * states that differ only in who is who: first the lines, then the idle, then the rest.
 */
inline renumber_clients() {
	for (i : 0 .. CLIENTS - 1) {
		was[i] = clients[i].pc << 3 | clients[i].cancelled << 2 | clients[i].finished << 1 | clients[i].wake;
		order[i] = CLIENTS + was[i]
	}
	for (i : 0 .. nenq - 1) { order[enq[i].owner] = i; enq[i].owner = i }
	for (i : 0 .. ndeq - 1) { order[deq[i].owner] = nenq + i; deq[i].owner = nenq + i }
	for (i : 0 .. CLIENTS - 1) {
		at = 0;
		for (j : 0 .. CLIENTS - 1) { at = at + (order[j] < order[i] || order[j] == order[i] && j < i) }
		clients[at].pc = was[i] >> 3;
		clients[at].cancelled = was[i] >> 2 & 1;
		clients[at].finished = was[i] >> 1 & 1;
		clients[at].wake = was[i] & 1
	}
}

inline settle_clients() {
	check_clients();
#ifdef SYMMETRY
	renumber_clients();
#endif
	skip
}

inline settle_queue() { end_row(); check_queue(!owed); renumber_elements() }

inline flush_or_owe() {
#ifdef SPLIT
	owed = true
#else
	flush();
	owed = false
#endif
}

/* ---- The processes ---- */

#define me	clients[id]

#ifdef SYMMETRY
#define MAY_CALL	(me.pc == Idle && id == nenq + ndeq)	/* any other idle client would do the same */
#else
#define MAY_CALL	(me.pc == Idle && nenq < LINE && ndeq < LINE)
#endif

inline leave() {
	assert(me.finished);	/* no call returns without a result */
	cancels = cancels - me.cancelled;
	me.pc = Idle; me.cancelled = false; me.finished = false; me.wake = false
}

/* Ends a critical section: the call returns, or goes on to wait in the given way. */
inline unlock(waiting) {
	if
	:: me.finished -> leave()
	:: else -> me.pc = waiting
	fi
}

proctype client(byte id) {
	do
	:: atomic {	/* Make any call. */
		MAY_CALL ->
		if
		:: chosen_op = close
		:: chosen_op = evict
		:: if :: chosen_op = enqueue :: chosen_op = many :: chosen_op = upto fi;
			select (chosen_n : 1 .. BATCH)
		fi;
		me.pc = Running;
		d_step { begin_row(); say_call(id, chosen_op, chosen_n); SAY(" |"); arrive(id, chosen_op, chosen_n); skip }
		flush_or_owe();
		d_step {
			settle_queue();
			unlock((chosen_op == close -> Awaiting : Selecting));
			chosen_op = 0; chosen_n = 0;
			settle_clients()
		}
	}
	:: d_step {	/* The wake channel wins the select. */
		(me.pc == Selecting || me.pc == Awaiting) && me.wake ->
		leave(); settle_clients()
	}
	:: d_step {	/* The context wins the select, even if the channel is closed too. */
		me.pc == Selecting && me.cancelled ->
		me.pc = Relocking; settle_clients()
	}
	:: d_step {	/* Relock, and find the call finished: it keeps its result. */
		me.pc == Relocking && me.finished ->
		leave(); settle_clients()
	}
	:: atomic {	/* Relock, and cancel. */
		me.pc == Relocking && !me.finished ->
		d_step { me.pc = Running; begin_row(); SAY(" %d:cancel |", id); cancel(id); skip }
		flush_or_owe();
		d_step {
			settle_queue();
#if !defined(LOST_CANCEL) || defined(CLAIM_CANCEL_TAKES_EFFECT)
			assert(me.finished);
#endif
			unlock(Awaiting);
			settle_clients()
		}
	}
#ifdef LIVENESS
	:: me.pc == Idle	/* Fairness must not force a client to call, */
#endif
	od
}

/* The context of a parked call ends. A parked Close never looks at its own. */
proctype context(byte id) {
	do
	:: d_step {
		me.pc == Selecting && !me.cancelled && cancels < CANCELS ->
		me.cancelled = true; cancels++; settle_clients()
	}
#ifdef LIVENESS
	:: !me.cancelled	/* nor a context to end. */
#endif
	od
}

proctype flusher() {
	do
	:: atomic {
		owed ->
		d_step { begin_row(); SAY(" flush |") }
		flush();
		owed = false;
		d_step { settle_queue(); settle_clients() }
	}
	od
}

init {
	byte c;
	atomic {
#ifdef TF0
		tf0 = TF0;
#else
		if :: tf0 = false :: tf0 = true fi;
#endif
		say_heading();
		for (c : 0 .. CLIENTS - 1) { run client(c); run context(c) }
#ifdef SPLIT
		run flusher()
#endif
	}
}

#ifdef LIVENESS
/* Under weak fairness. Client 0 stands for any, and only returning clears the flag. */
ltl cancelled_call_ends { [] (clients[0].cancelled -> <> !clients[0].cancelled) }
#endif
