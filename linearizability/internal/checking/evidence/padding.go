package evidence

import (
	"hash/maphash"
	"strings"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec/tensor"
)

var seed = maphash.MakeSeed()

// hashUnpadded returns a hash that padding does not change: that of the items
// other than zeros, empty strings and nones, each with its place.
func hashUnpadded(e *model.Element) (hash uint64) {
	for i, t := range e.Components() {
		hash += placed(i, hashItems(t))
	}
	return hash
}

// hashItems returns 0 for a tensor that is all padding.
func hashItems(t tensor.Tensor) (hash uint64) {
	switch {
	case t.Len() == 0 || t.DType().Size() > 0 && strings.TrimLeft(t.Bytes(), "\x00") == "":
	case t.Rank() > 0:
		for i := range t.Dim(0) {
			hash += placed(i, hashItems(t.Row(i)))
		}
	case !t.Equal(emptyString) && !t.Equal(none):
		hash = t.Hash()
	}
	return hash
}

var emptyString, none = tensor.Scalar(""), tensor.Scalar(tensor.Optional{})

func placed(i int, hash uint64) uint64 {
	if hash == 0 {
		return 0
	}
	return maphash.Comparable(seed, [2]uint64{uint64(i), hash})
}
