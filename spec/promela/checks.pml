/*
 * What must hold of the queue, and the renumbering that lets clients make any
 * number of calls in a finite state space.
 *
 * Between steps the elements in the system have the ids 0 .. live-1, in the order
 * held, buffered, waiting. A step may add more. Each must then have left, or be
 * found by renumber_elements, exactly once.
 */

byte live;
int seen;	/* a bit for each id accounted for in this step */
byte passed;	/* FIFO: one more than the last id delivered or found in this step */
bool dropped;	/* a dequeue failed in this step while it held elements */

inline account(e) {
	assert(!(seen >> ID(e) & 1));	/* no element is in two places */
	seen = seen | 1 << ID(e)
}

inline check_order(e) {
	assert(KIND != FIFO || ID(e) >= passed);	/* FIFO keeps the order offered */
	passed = ID(e) + 1
}

inline check_take(e) {
	assert(closed || size > FLOOR);	/* the floor holds while open */
	for (i : 0 .. size - 1) { assert(RANK(e) <= RANK(buffer[i])) }	/* a take is a minimum */
}

inline check_release(e, code) {
	account(e);
	if
	:: code == OK -> check_order(e)
	:: else -> dropped = true
	fi
}

inline renumber(e) { account(e); check_order(e); e = e - ID(e) + at; at++ }

inline renumber_elements() {
	at = 0;
	for (i : 0 .. nheld - 1) { renumber(held[i]) }
	for (i : 0 .. size - 1) { renumber(buffer[i]) }
	for (i : 0 .. nenq - 1) {
		for (j : 1 .. enq[i].n) { account(enq[i].next + j - 1); check_order(enq[i].next + j - 1) }
		enq[i].next = at;
		at = at + enq[i].n
	}
	assert(seen == (1 << live) - 1);	/* no element is lost */
	live = at;
	seen = 0;
	passed = 0;
	dropped = false
}

inline check_queue(flushed) {
	assert(size <= CAPACITY || closed && size < BATCH);
	assert(nheld == 0 || ndeq > 0 && KIND != PRIORITY);
	if
	:: flushed ->
		/* No lost wake-up: the head of each line has a reason to wait. */
		assert(nenq == 0 || !closed && enq[0].n > 0 && size >= CAPACITY);
		assert(ndeq == 0 || !closed && deq[0].n > 0 && (size <= FLOOR || KIND == PRIORITY && size < deq[0].n))
	:: else
	fi;

	/* Claims that are false of TensorFlow. spec/verify asks for one at a time. */
#ifdef CLAIM_NO_LOSS
	assert(!dropped);
#endif
#ifdef CLAIM_WITHIN_CAPACITY
	assert(size <= CAPACITY);
#endif
}
