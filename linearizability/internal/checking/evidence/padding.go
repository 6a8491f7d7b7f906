package evidence

import (
	"hash/maphash"
	"strings"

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
