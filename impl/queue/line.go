package queue

// An op is what a call in a line is there to do.
type op uint8

const (
	opEnqueue op = iota // Enqueue and EnqueueMany
	opClose
	opDequeue // Dequeue and DequeueMany
	opDequeueUpTo
)

// A call is an enqueue, dequeue or close, with its progress.
type call[T any] struct {
	single   bool // it is a Dequeue, and no batch of one
	op       op
	finished bool
	want     int // how many elements the call is to move
	moved    int // and how many it has moved
	err      error

	items      []T     // all that an enqueue offers; a dequeue appends what it holds
	priorities []int64 // those of an enqueue's items, for a priority queue

	// Room for the slices above, so that a call for one element needs no more.
	item     [1]T
	priority [1]int64

	prev, next *call[T]
	wake       chan struct{} // made if the call parks; closed when it finishes
}

func (c *call[T]) left() int { return c.want - c.moved }

// A line is a list of calls in order of arrival. It is doubly linked so that a
// cancelled call can leave from the middle in constant time.
type line[T any] struct {
	head, tail *call[T]
	length     int
}

func (l *line[T]) add(c *call[T]) {
	c.prev = l.tail
	if l.tail == nil {
		l.head = c
	} else {
		l.tail.next = c
	}
	l.tail = c
	l.length++
}

// finish removes c from the line and wakes its goroutine, which from then on
// owns c and may read it without the lock.
func (l *line[T]) finish(c *call[T]) {
	if c.prev == nil {
		l.head = c.next
	} else {
		c.prev.next = c.next
	}
	if c.next == nil {
		l.tail = c.prev
	} else {
		c.next.prev = c.prev
	}
	l.length--
	c.prev, c.next, c.finished = nil, nil, true
	if c.wake != nil {
		close(c.wake)
	}
}
