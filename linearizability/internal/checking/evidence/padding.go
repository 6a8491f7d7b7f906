package evidence

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec/tensor"
)

var seed = maphash.MakeSeed()

// hashUnpadded returns a hash that padding does not change: that of the items other
// than zeros, empty strings and nones, each with its place. It is 0 if there are none.
func hashUnpadded(t tensor.Tensor) (hash uint64) {
	switch {
	case t.Len() == 0 || t.DType().Size() > 0 && strings.TrimLeft(t.Bytes(), "\x00") == "":
	case t.Rank() > 0:
		for i := range t.Dim(0) {
			hash += placed(i, hashUnpadded(t.Row(i)))
		}
	case !t.Equal(emptyString) && !t.Equal(none):
		hash = t.Hash()
	}
	return hash
}

var emptyString, none = tensor.Scalar(""), tensor.Scalar(tensor.Optional{})

// placed returns the share that a hash at place i has in a sum of hashes.
func placed(i int, hash uint64) uint64 {
	if hash == 0 {
		return 0
	}
	return maphash.Comparable(seed, [2]uint64{uint64(i), hash})
}

// Misshapen reports whether dequeue c received elements in another shape than that of
// the largest of them, in each dimension. Their hashes leave that open if they are padded.
func (ev *Evidence) Misshapen(c *part.Call) bool {
	items := ev.Of(c)
	if !ev.padded || len(items) == 0 || slices.ContainsFunc(items, func(i int32) bool { return ev.Items[i].Offered != 1 }) {
		return false
	}
	for component, got := range ev.tuple(c, 0, 0) {
		want := make(tensor.Shape, got.Rank())
		for _, i := range items {
			for d, size := range ev.tuple(ev.Items[i].In, ev.Items[i].InAt, 1)[component].Shape() {
				want[d] = max(want[d], size)
			}
		}
		if !slices.Equal(got.Shape(), want) {
			return true
		}
	}
	return false
}
