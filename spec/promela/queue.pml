/*
 * The queue behind the lock: arrive, cancel and flush. protocol.pml includes
 * this file, and reads beside docs/queues.md.
 *
 * A call of one element is a batch of 1. Calls that end on arrival and change
 * nothing (Size, a batch of 0, one already cancelled) are left to spec/coq.
 */

mtype = {
	enqueue, close, evict, many, upto,	/* evict: Close with cancel_pending_enqueues */
	stale,					/* see LOST_CANCEL in protocol.pml */
	OK, CANCELLED, ABORTED, OUT_OF_RANGE, UNIMPLEMENTED
};

/*
 * An element is an id, plus 64 if it has the greater of two priorities. Nothing
 * reads a priority before the element enters the buffer, so it is chosen then.
 */
#define ID(e)		((e) % 64)
#define RANK(e)		((e) / 64)

typedef Call {
	byte owner;	/* the client */
	mtype op;
	byte n;		/* elements still to put, or to take */
	byte next	/* an enqueue has the elements next, next+1, ... to put */
}

bool tf0, closed;
byte buffer[CAPACITY + BATCH], size;
byte held[BATCH], nheld;	/* taken by the head of the dequeue line */
Call enq[LINE], deq[LINE];
byte nenq, ndeq;

/* These are 0 between steps, so they add no states. */
bool moved;
byte choice;

/* Scratch, used only within one d_step. */
hidden byte i, j, at, item;

#include "trace.pml"
#include "checks.pml"

/* ---- The buffer ---- */

inline swap(a, b) { item = buffer[a]; buffer[a] = buffer[b]; buffer[b] = item }

inline rise() {
	do
	:: i > 0 && RANK(buffer[i]) < RANK(buffer[(i - 1) / 2]) -> swap(i, (i - 1) / 2); i = (i - 1) / 2
	:: else -> break
	od
}

inline put(e) {
	buffer[size] = e;
	size++;
#if KIND == PRIORITY
	i = size - 1;
	rise()
#endif
}

/* Moves buffer[choice] to held. Only a shuffle chooses anything but 0. */
inline take() {
#if KIND == SHUFFLE
	SAY(" draw(%d,%d)", choice, size);
#endif
	check_take(buffer[choice]);
	held[nheld] = buffer[choice];
	nheld++;
	size--;
#if KIND == FIFO
	for (i : 1 .. size) { buffer[i - 1] = buffer[i] }
#else
	buffer[choice] = buffer[size];
#endif
	buffer[size] = 0;
#if KIND == PRIORITY
	i = 0;
	do
	:: 2 * i + 1 < size ->
		j = (2 * i + 2 < size && RANK(buffer[2 * i + 2]) <= RANK(buffer[2 * i + 1]) -> 2 * i + 2 : 2 * i + 1);
		swap(i, j);
		i = j
	:: else -> break
	od;
	rise()
#endif
}

inline put_back() {
	do
	:: nheld > 0 ->
		nheld--;
#if KIND == FIFO
		for (i : 1 .. size) { buffer[size - i + 1] = buffer[size - i] }
		buffer[0] = held[nheld];
#else
		buffer[size] = held[nheld];
#endif
		held[nheld] = 0;
		size++
	:: else -> break
	od
}

/* ---- The lines ---- */

inline write(to, who, what, count, first) { to.owner = who; to.op = what; to.n = count; to.next = first }

/* A macro, as is find, because an inline cannot take an array. */
#define unlink(line, length, k) \
	length--; \
	for (i : k .. length - 1) { write(line[i], line[i + 1].owner, line[i + 1].op, line[i + 1].n, line[i + 1].next) }; \
	write(line[length], 0, 0, 0, 0)

/* Ends enq[k], and hands back what it has not put in. */
inline end_enqueuer(k, code) {
	say_word(enq[k].owner, code);
	say_unsent(enq[k]);
	for (i : 1 .. enq[k].n) { account(enq[k].next + i - 1) }
	finish(enq[k].owner)
}

/* What the head of the dequeue line holds leaves with it. */
inline release(code) {
	say_elements(held, nheld);
	for (i : 0 .. nheld - 1) { check_release(held[i], code); held[i] = 0 }
	nheld = 0
}

inline end_head_dequeuer(code) { release(code); finish(deq[0].owner); unlink(deq, ndeq, 0) }

/* ---- Arrive ---- */

inline arrive(who, what, count) {
	if
	:: what == enqueue -> write(enq[nenq], who, what, count, live); nenq++; live = live + count
	:: what == close -> write(enq[nenq], who, what, 0, 0); nenq++
	:: what == upto && tf0 -> say_word(who, UNIMPLEMENTED); finish(who)
	:: what == upto && !tf0 || what == many -> write(deq[ndeq], who, what, count, 0); ndeq++
	:: what == evict ->
		closed = true;
		do
		:: nenq > 0 && enq[0].op != stale -> end_enqueuer(0, CANCELLED); unlink(enq, nenq, 0)
		:: nenq > 0 && enq[0].op == stale -> unlink(enq, nenq, 0)
		:: else -> break
		od;
		say_word(who, OK);
		finish(who)
	fi
}

/* ---- Cancel ---- */

#define find(line, length, who) \
	at = 0; \
	do \
	:: at < length && line[at].owner != who -> at++ \
	:: else -> break \
	od

#ifdef LOST_CANCEL
#define WITHDRAW(line, length)	write(line[at], line[at].owner, stale, 0, 0)
#else
#define WITHDRAW(line, length)	unlink(line, length, at)
#endif

inline cancel(who) {
	find(enq, nenq, who);
	if
	:: at < nenq && enq[at].op != stale -> end_enqueuer(at, CANCELLED); WITHDRAW(enq, nenq)
	:: else ->
		find(deq, ndeq, who);
		if
		:: at < ndeq && deq[at].op != stale ->
			say_word(who, CANCELLED);
			if
			:: at == 0 -> release(CANCELLED)
			:: else
			fi;
			finish(who);
			WITHDRAW(deq, ndeq)
		:: else ->
#ifndef LOST_CANCEL
			assert(false);	/* only a call that is in a line is unlinked */
#endif
			skip
		fi
	fi
}

/* ---- Flush ---- */

#define CAN_PUT		(!closed && enq[0].op == enqueue && enq[0].n > 0 && size < CAPACITY)

inline serve_enqueuers() {
	do
	:: d_step { nenq > 0 && enq[0].op == stale -> unlink(enq, nenq, 0) }
	:: d_step {
		nenq > 0 && enq[0].op != stale && (closed || enq[0].n == 0) ->
		at = (closed -> (tf0 -> ABORTED : CANCELLED) : OK);
		closed = closed || enq[0].op == close;
		end_enqueuer(0, at);
		unlink(enq, nenq, 0);
		moved = true
	}
	:: nenq > 0 && CAN_PUT ->
#if KIND == PRIORITY
		if :: choice = 0 :: choice = 1 fi;
#endif
		d_step { put(enq[0].next + 64 * choice); enq[0].next++; enq[0].n--; choice = 0; moved = true }
	:: else -> break
	od
}

#define NEEDS		(ndeq > 0 && deq[0].n > 0)
#define SHORT		(closed && size < deq[0].n)
#define PUTS_BACK	(!tf0 && KIND != PRIORITY)
/* A priority queue's DequeueUpTo takes all that is left, and still fails. */
#define DRAINS		(KIND == PRIORITY && deq[0].op == upto && size > 0)
#define ENOUGH		(KIND == PRIORITY -> size >= deq[0].n : size > (closed -> 0 : FLOOR))

inline serve_dequeuers() {
	do
	:: d_step { ndeq > 0 && deq[0].op == stale -> unlink(deq, ndeq, 0) }
	:: d_step {
		ndeq > 0 && deq[0].op != stale && deq[0].n == 0 ->
		say_word(deq[0].owner, OK);
		end_head_dequeuer(OK);
		moved = true
	}
	:: d_step {
		NEEDS && SHORT && !DRAINS ->
		at = size;
		if
		:: PUTS_BACK -> put_back()
		:: else
		fi;
		if
		:: deq[0].op == upto && size > 0 -> deq[0].n = size
		:: else ->
			say_word(deq[0].owner, OUT_OF_RANGE);
			SAY("(%d,%d)", deq[0].n, at);
			end_head_dequeuer(OUT_OF_RANGE)
		fi;
		moved = true
	}
	:: NEEDS && (SHORT -> DRAINS : ENOUGH) ->
#if KIND == SHUFFLE
		do
		:: choice < size - 1 -> choice++
		:: break
		od;
		skip;	/* a break may not land in a d_step */
#endif
		d_step { take(); deq[0].n--; choice = 0; moved = true }
	:: else -> break
	od
}

inline flush() {
	do
	:: moved = false;
		serve_enqueuers();
		serve_dequeuers();
		if
		:: !moved -> break
		:: else
		fi
	od
}
