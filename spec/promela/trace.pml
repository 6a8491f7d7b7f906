/*
 * With TRACE defined, each step prints a row: the state, the action, what ended,
 * and the next state. spec/internal/tie describes the notation.
 */

#ifdef TRACE

#define SAY(...)	printf(__VA_ARGS__)

/*
 * A search backtracks in the middle of a step, so printf appends to a row that
 * backtracks with it, and the row is written once it is whole. pan undoes only
 * what a d_step prints. Its printf calls vprintf when compiled with -DPRINTF.
 */
c_decl {
	char row[512];
	\#define vprintf add_to_row
	void add_to_row(const char *format, va_list args) {
		size_t n = strlen(row);
		if (vsnprintf(row + n, sizeof row - n, format, args) >= sizeof row - n) abort();
		if (strchr(row, '\n')) { fputs(row, stdout); row[0] = 0; }
	}
}
c_track "row" "512" "UnMatched"

hidden byte t, u, word;

inline say_element(e) {
	printf("%c%d", (t == 0 -> '[' : ','), ID(e));
#if KIND == PRIORITY
	printf("p%d", RANK(e))
#endif
}

#define say_elements(array, length) \
	for (t : 0 .. length - 1) { say_element(array[t]) }; \
	if :: length > 0 -> printf("]") :: else fi

inline say_range(first, length) {
	for (t : 0 .. length - 1) { printf("%c%d", (t == 0 -> '[' : ','), first + t) }
	if :: length > 0 -> printf("]") :: else fi
}

inline say_unsent(call) { say_range(call.next, call.n) }

/* Spin 6.5 cannot build a verifier from printm. */
#define WORD(w)		:: word == w -> printf(#w)

inline say_word(who, what) {
	printf(" %d:", who);
	word = what;
	if
	WORD(enqueue) WORD(close) WORD(evict) WORD(many) WORD(upto)
	WORD(OK) WORD(CANCELLED) WORD(ABORTED) WORD(OUT_OF_RANGE) WORD(UNIMPLEMENTED)
	fi
}

inline say_state() {
	if :: closed -> printf("closed") :: else -> printf("open") fi;
	say_elements(buffer, size);
	for (u : 0 .. nenq - 1) {
		if
		:: enq[u].op != stale -> say_word(enq[u].owner, enq[u].op); say_unsent(enq[u])
		:: else
		fi
	}
	for (u : 0 .. ndeq - 1) {
		if
		:: deq[u].op != stale ->
			say_word(deq[u].owner, deq[u].op);
			printf("(%d)", deq[u].n);
			say_elements(held, (u == 0 -> nheld : 0))
		:: else
		fi
	}
}

inline say_heading() {
	if
	:: KIND == FIFO -> printf("queue fifo")
	:: KIND == SHUFFLE -> printf("queue shuffle(%d)", FLOOR)
	:: KIND == PRIORITY -> printf("queue priority")
	fi;
	printf(" capacity(%d) tf%d", CAPACITY, (tf0 -> 0 : 2));
#ifdef SPLIT
	printf(" split\n")
#else
	printf(" atomic\n")
#endif
}

inline begin_row() { printf("tf%d ", (tf0 -> 0 : 2)); say_state(); printf(" |") }

inline say_call(who, what, count) {
	say_word(who, what);
	if
	:: what == enqueue -> say_range(live, count)
	:: what == many || what == upto -> printf("(%d)", count)
	:: else
	fi
}

inline end_row() { printf(" | "); say_state(); printf("\n") }

#else

#define SAY(...)		skip
#define say_elements(...)	skip
#define say_unsent(...)		skip
#define say_word(...)		skip
#define say_call(...)		skip
#define say_heading()		skip
#define begin_row()		skip
#define end_row()		skip

#endif
