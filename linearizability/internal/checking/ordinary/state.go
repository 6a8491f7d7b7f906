package ordinary

import (
	"fmt"
	"math/bits"
	"sort"
	"strconv"

	"github.com/sluice/sluice/spec/persistent"
)

// A state is the queue between two steps. It shares nearly all of a long backlog with
// the state before it.
type state struct {
	capacity int
	items    persistent.List[element] // oldest first, or sorted if age does not matter
	close    *call                    // once it has taken effect, with only the Puts among its Overlaps
}

type element int

func (e element) Equal(other element) bool { return e == other }
func (e element) Hash() uint64             { return uint64(e) }

func (e element) String() string {
	if e == unseen {
		return "?"
	}
	return strconv.Itoa(int(e))
}

func (s state) String() string {
	if s.close != nil {
		return fmt.Sprintf("closed, holding %v", s.items.Slice())
	}
	return fmt.Sprintf("open, holding %v", s.items.Slice())
}

func (s state) equal(t state) bool {
	return (s.close == nil) == (t.close == nil) && s.items.Equal(t.items)
}

func (s state) hash() uint64 { return s.items.Hash() }

// bytes estimates the path through the list that a change copies.
func (s state) bytes() int64 { return 64 * int64(bits.Len(uint(s.items.Len()/32))) }

// with returns s with v as element i.
func (s state) with(i, v int) state {
	items := s.items.Edit()
	items.Insert(i, element(v))
	s.items = items.List()
	return s
}

// without returns s without element i.
func (s state) without(i int) state {
	items := s.items.Edit()
	items.Remove(i)
	s.items = items.List()
	return s
}

// rank returns how many of the sorted elements are less than v.
func (s state) rank(v int) int {
	return sort.Search(s.items.Len(), func(i int) bool { return s.items.At(i) >= element(v) })
}

// find returns the place of the first v, or -1.
func (s state) find(v int, sorted bool) int {
	from, to := 0, s.items.Len()
	if sorted {
		from = s.rank(v)
		to = min(to, from+1)
	}
	for i := from; i < to; i++ {
		if s.items.At(i) == element(v) {
			return i
		}
	}
	return -1
}
