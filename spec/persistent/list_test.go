package persistent_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice/sluice/spec/persistent"
)

type number int

func (n number) Equal(m number) bool { return n == m }
func (n number) Hash() uint64        { return uint64(n) + 1 }

func listOf(numbers []number) persistent.List[number] {
	var d persistent.Draft[number]
	for _, n := range numbers {
		d.Append(n)
	}
	return d.List()
}

// The lists grow to three levels and shrink to nothing, and some branch off older ones.
func TestEveryListKeepsItsItems(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	lists, wants := []persistent.List[number]{{}}, [][]number{nil}
	for i := range 240 {
		from := max(0, i-r.IntN(8)/7)
		d, want := lists[from].Edit(), slices.Clone(wants[from])
		for range r.IntN(60) {
			item := number(r.IntN(1000))
			if len(want) == 0 || r.IntN(10) < 8-i/120*7 {
				at := []int{0, len(want), r.IntN(len(want) + 1)}[r.IntN(3)]
				d.Insert(at, item)
				want = slices.Insert(want, at, item)
				continue
			}
			at := []int{0, len(want) - 1, r.IntN(len(want))}[r.IntN(3)]
			if r.IntN(8) == 0 {
				d.Set(at, item)
				want[at] = item
			} else if got := d.Remove(at); got == want[at] {
				want = slices.Delete(want, at, at+1)
			} else {
				t.Fatalf("version %d: Remove(%d) = %d, want %d", i, at, got, want[at])
			}
		}
		lists, wants = append(lists, d.List()), append(wants, want)
		d.Insert(0, -1) // which must not show in the list just taken
	}
	for i, l := range lists {
		rebuilt := listOf(wants[i])
		if !slices.Equal(l.Slice(), wants[i]) || !l.Equal(rebuilt) || !rebuilt.Equal(l) || l.Hash() != rebuilt.Hash() {
			t.Fatalf("version %d holds %v, want %v and the same hash", i, l.Slice(), wants[i])
		}
		if l.Len() > 0 {
			d := l.Edit()
			d.Set(r.IntN(l.Len()), -1)
			if other := d.List(); other.Equal(l) || rebuilt.Equal(other) || other.Hash() == l.Hash() {
				t.Fatalf("version %d cannot be told from one with an item changed", i)
			}
		}
	}
}
