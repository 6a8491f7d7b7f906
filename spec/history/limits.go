package history

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// This file holds the limits of the format. docs/limits.md lists them, and each
// may be raised but never lowered.

// MaxLineBytes is the longest line that can be read.
const MaxLineBytes = 64 << 20

const (
	// maxList bounds every list but a tensor's data: inputs, outputs, the
	// components of an optional, and lists of dtypes or shapes.
	maxList = 1 << 16

	// maxEmptyRows bounds the first dimension of an input that has no items and
	// is cut into rows. Each row becomes an element, yet takes no room in the file.
	maxEmptyRows = 1 << 12

	// maxBatchRows bounds the rows of all the inputs of QueueEnqueueMany in one
	// history. A row may be two bytes in the file, but is hundreds in the checker.
	maxBatchRows = 1 << 21

	// maxNestedBytes bounds a variant's text times the depth of the optionals in
	// it, because each level of them is read from a copy.
	maxNestedBytes = 2 * MaxLineBytes

	// A gzip stream may unpack to gzipSlack bytes plus gzipRatio times its own
	// size. Real histories shrink about 15-fold; gzip can reach 1,000.
	gzipSlack = 16 << 20
	gzipRatio = 200
)

func pastLimit(format string, limit int) error { return refusal(fmt.Sprintf(format, limit)) }

var (
	errLongLine   = pastLimit("the line is past the line size limit of %d MiB", MaxLineBytes>>20)
	errLongList   = pastLimit("a list is past the limit of %d tensors, dtypes or shapes", maxList)
	errRank       = pastLimit("a shape's rank is above the limit of %d", tensor.MaxRank)
	errNesting    = pastLimit("optionals are nested past the limit of %d", tensor.MaxNesting)
	errNestedSize = pastLimit("a variant's size times the depth of its optionals is past the limit of %d MiB", maxNestedBytes>>20)
	errBatchRows  = pastLimit("the inputs of QueueEnqueueMany are past the limit of %d rows in one history", maxBatchRows)
)

// longValue is the size from which JSON is measured as it is read. Anything
// shorter is cheap to read whole, and has no room for a list past maxList.
const longValue = maxList

// cappedLists makes json.Unmarshal stop at the first item past a limit, where it
// would otherwise build a list of millions before anyone could refuse it.
var cappedLists = json.WithUnmarshalers(json.JoinUnmarshalers(
	capped[size](tensor.MaxRank, errRank),
	capped[[]size](maxList, errLongList),
	capped[string](maxList, errLongList),
	capped[tensorJSON](maxList, errLongList),
))

func capped[T any](limit int, past error) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(tokens *jsontext.Decoder, list *[]T) error {
		if tokens.PeekKind() != '[' {
			return errors.ErrUnsupported // leave null and mistakes to the library
		}
		_, err := tokens.ReadToken()
		for *list = []T{}; err == nil && tokens.PeekKind() != ']'; {
			if len(*list) == limit {
				return past
			}
			var item T
			err = json.UnmarshalDecode(tokens, &item)
			*list = append(*list, item)
		}
		if err == nil {
			_, err = tokens.ReadToken()
		}
		return err
	})
}

// jsonLevelsPerOptional counts the data array, the item, its list and a tensor.
const jsonLevelsPerOptional = 4

// checkNesting refuses the data of a variant, in one pass, before the copies
// that reading it would make add up.
func checkNesting(data jsontext.Value) error {
	if len(data) < longValue {
		return nil
	}
	for tokens := new(decoder).scan(data); ; {
		if _, err := tokens.ReadToken(); err != nil {
			return nil // the end: the line's syntax has been checked already
		}
		switch depth := tokens.StackDepth() / jsonLevelsPerOptional; {
		case depth > tensor.MaxNesting:
			return errNesting
		case depth > maxNestedBytes/len(data):
			return errNestedSize
		}
	}
}

// checkEmptyRows refuses a call that would make many elements out of nothing.
func checkEmptyRows(c *spec.Call) error {
	if c.Op != spec.QueueEnqueueMany && c.Op != spec.TensorSliceDataset {
		return nil
	}
	for i, t := range c.Inputs {
		if t.Len() == 0 && t.Rank() > 0 && t.Dim(0) > maxEmptyRows {
			return fmt.Errorf("input %d has no items but %d rows, past the limit of %d rows for an empty tensor", i, t.Dim(0), maxEmptyRows)
		}
	}
	return nil
}

// batchRows returns what c counts towards maxBatchRows.
func batchRows(c *spec.Call) (rows int64) {
	for _, t := range c.Inputs {
		if c.Op == spec.QueueEnqueueMany && t.Rank() > 0 {
			rows += int64(t.Dim(0))
		}
	}
	return rows
}

// counter counts the bytes read through it.
type counter struct {
	r io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}

// expansionGuard reads unpacked bytes for as long as they stay in proportion to
// the packed ones.
type expansionGuard struct{ packed, unpacked *counter }

func (g expansionGuard) Read(p []byte) (int, error) {
	if g.unpacked.n > gzipSlack+gzipRatio*g.packed.n {
		return 0, fmt.Errorf("past the gzip expansion limit of %d MiB plus %d times the packed size: unpack the file first", gzipSlack>>20, gzipRatio)
	}
	n, err := g.unpacked.Read(p)
	if err != nil && err != io.EOF {
		err = gzipError(err)
	}
	return n, err
}

func gzipError(err error) error {
	return fmt.Errorf("the gzip data is cut off or damaged: %w", err)
}
